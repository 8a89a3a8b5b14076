import { createProgram } from "../../src/cli/program.js";

/** Commands are written in backticks, or at the start of a line in a code block. */
export function mentionedCommands(text) {
  const blocks = [...text.matchAll(/```.*?```/gs)].join("\n");
  const found = [...text.matchAll(/`wopal (.+?)\\?`/g), ...blocks.matchAll(/^\s*wopal (.+)$/gm)];
  return found.map(([, words]) => words);
}

/** What the program does not know of a command line. */
export function unknownParts(line) {
  const words = line.split(" ");
  const chain = [createProgram()];
  while (chain[0].commands.length > 0) {
    const word = words.shift();
    const next = chain[0].commands.find((command) => command.name() === word);
    if (!next) return [word ?? "a subcommand"];
    chain.unshift(next);
  }
  const options = chain.flatMap((command) => command.options);
  const unknown = [];
  let operands = 0;
  while (words.length > 0) {
    const word = words.shift();
    const option = options.find(({ long, short }) => word === long || word === short);
    if (option?.required && !words.shift()) unknown.push(`${word} with no value`);
    if (!option && (word.startsWith("-") || ++operands > chain[0].registeredArguments.length)) unknown.push(word);
  }
  return unknown;
}
