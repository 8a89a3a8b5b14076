import type { Command, Option } from "commander";

/** How far a command line has got. */
export interface Line {
  command: Command;
  /** How many of its arguments are there. */
  position: number;
  /** The values of the flags so far. */
  flags: Record<string, string>;
  /** The flag whose value comes next. */
  pending?: Option;
  /** A `--` has ended the flags. */
  isLiteral: boolean;
}

/** A command's flags, with those of the commands above it. */
export function optionsOf(command: Command): Option[] {
  const help = command.createHelp();
  help.showGlobalOptions = true;
  return [...help.visibleOptions(command), ...help.visibleGlobalOptions(command)];
}

/** `--space=work` is the flag and its value; any other word stays whole. */
export function splitFlag(word: string): [flag: string, value?: string] {
  const [, flag = word, value] = /^(--[^=]+)=(.*)$/s.exec(word) ?? [];
  return [flag, value];
}

export function advance(line: Line, word: string): Line {
  const { command, position, flags, pending, isLiteral } = line;
  // Bash makes three words of `--space=work`.
  if (pending && word === "=") return line;
  if (pending) return { ...line, pending: undefined, flags: { ...flags, [pending.attributeName()]: word } };
  if (word === "--") return { ...line, isLiteral: true };
  if (word.startsWith("-") && !isLiteral) {
    const [flag, value] = splitFlag(word);
    const option = optionsOf(command).find(({ long, short, required }) => required && [long, short].includes(flag));
    if (!option) return line;
    return value === undefined ? { ...line, pending: option } : advance({ ...line, pending: option }, value);
  }
  if (word === "help" && command.commands.length > 0) return line;
  const subcommand = command.commands.find((candidate) => candidate.name() === word);
  return subcommand && position === 0 ? { ...line, command: subcommand } : { ...line, position: position + 1 };
}

export function readLine(program: Command, words: string[]): Line {
  return words.reduce(advance, { command: program, position: 0, flags: {}, isLiteral: false });
}
