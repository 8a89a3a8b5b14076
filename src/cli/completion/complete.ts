import type { Argument, Command, Option } from "commander";
import { isNameKind, knownNames } from "./names.js";

/** The parser state after the words so far. */
interface Line {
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
function optionsOf(command: Command): Option[] {
  const help = command.createHelp();
  help.showGlobalOptions = true;
  return [...help.visibleOptions(command), ...help.visibleGlobalOptions(command)];
}

/** `--space=work` is the flag and its value; any other word stays whole. */
function splitFlag(word: string): [flag: string, value?: string] {
  const [, flag = word, value] = /^(--[^=]+)=(.*)$/s.exec(word) ?? [];
  return [flag, value];
}

function advance(line: Line, word: string): Line {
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

function readLine(program: Command, words: string[]): Line {
  return words.reduce(advance, { command: program, position: 0, flags: {}, isLiteral: false });
}

type Candidate = [word: string, description?: string];
type Offer = "files" | "folders" | Candidate[];

/** A value's kind is read from how the help spells it: `--space <name>`, `[space]`, `--out <file>`. */
async function valuesFor({ flags }: Line, { argChoices }: Option | Argument, labels: string[]): Promise<Offer> {
  if (argChoices) return argChoices.map((choice) => [choice]);
  const kind = labels.find(isNameKind);
  if (kind) return (await knownNames(kind, flags)).map((name) => [name]);
  if (labels.includes("folder")) return "folders";
  return labels.some((label) => ["file", "path", "source"].includes(label)) ? "files" : [];
}

function argumentLabels(command: Command, argument: Argument): string[] {
  // `ontology update [name]` takes one of its group's names; `init` takes a new one.
  const takesGroupName = argument.name() === "name" && command.name() !== "init";
  return takesGroupName ? [command.parent?.name() ?? ""] : argument.name().split("|");
}

function firstSentence(description: string): string {
  return description.replace(/\.( .*)?$/s, "");
}

async function offerFor(line: Line, word: string): Promise<Offer> {
  const { command, position, pending, isLiteral } = line;
  if (pending) return valuesFor(line, pending, pending.flags.split(/\W+/));
  const flags = optionsOf(command).flatMap(({ long, description }): Candidate[] => (long ? [[long, description]] : []));
  if (word.startsWith("-") && !isLiteral) return flags;
  if (command.commands.length > 0) {
    const commands = position === 0 ? command.createHelp().visibleCommands(command) : [];
    return commands.map((member) => [member.name(), firstSentence(member.description())]);
  }
  const last = command.registeredArguments.at(-1);
  const argument = command.registeredArguments[position] ?? (last?.variadic ? last : undefined);
  if (argument) return valuesFor(line, argument, argumentLabels(command, argument));
  return isLiteral ? [] : flags;
}

/** The answer to a completion script, for the words of a command line up to the cursor. */
export async function complete(program: Command, words: string[]): Promise<string> {
  // Bash and fish pass on a quote that is still open.
  const typed = words.at(-1)?.replace(/^["']/, "") ?? "";
  const earlier = readLine(program, words.slice(0, -1));
  const [flag, value] = splitFlag(typed);
  const line = value === undefined ? earlier : advance(earlier, flag);
  const [lead, word] = value === undefined ? ["", line.pending && typed === "=" ? "" : typed] : [`${flag}=`, value];

  const offer = value === undefined || line.pending ? await offerFor(line, word) : [];
  if (typeof offer === "string") return `${offer}\n`;
  const matching = offer.filter(([candidate]) => candidate.startsWith(word));
  return ["words", ...matching.map((candidate) => lead + candidate.join("\t")), ""].join("\n");
}
