import { textField } from "../../capabilities/front-matter.js";
import type { Capability } from "../../capabilities/load.js";
import { perObject } from "../../common/memo.js";

/** All that the user typed after the command, or one word of it, counted from 1. */
export type Argument = "all" | number;

/** A command, whichever of OpenCode, Claude Code and Copilot it was written for. */
export interface Command {
  /** `/wopal:memo` is `["wopal", "memo"]`. */
  segments: string[];
  description: string;
  /** The prompt: its text, and the places of the arguments. */
  parts: (string | { argument: Argument })[];
  /** The highest position that it uses, or 0. */
  positions: number;
  hasArguments: boolean;
  /** It is written for OpenCode, where the highest position also takes the words after it. */
  lastTakesRest: boolean;
  /** It has a !`command`, whose output the agent puts into the prompt. */
  runsShell: boolean;
}

const PLACEHOLDER = /\$ARGUMENTS\[(\d+)\]|\$ARGUMENTS|\$(\d)(?![.,]?\d)|\$\{input:([^}:]+)[^}]*\}/g;

/**
 * OpenCode counts arguments from `$1`, as Claude Code once did; Claude Code now counts from `$0`. So a command counts
 * from 0 if it uses `$0`. Copilot's named inputs are numbered in the order of their first use.
 */
export const readCommand = perObject(({ name, frontMatter, body }: Capability): Command => {
  const found = [...body.matchAll(PLACEHOLDER)];
  const countsFromZero = found.some(([, , digit]) => digit === "0");
  const inputs = [...new Set(found.flatMap(([, , , input]) => input ?? []))];
  const argumentOf = ([, index, digit, input]: RegExpMatchArray): Argument => {
    if (input) return inputs.length === 1 ? "all" : inputs.indexOf(input) + 1;
    if (index) return Number(index) + 1;
    return digit ? Number(digit) + Number(countsFromZero) : "all";
  };
  const ends = [0, ...found.map((match) => match.index + match[0].length)];
  const parts = found.flatMap((match, at) => [body.slice(ends[at], match.index), { argument: argumentOf(match) }]);
  const segments = (textField(frontMatter, "name") ?? name.replace(/\.prompt$/, "")).split(/[:/]/);
  return {
    segments,
    description: textField(frontMatter, "description") ?? `The command ${segments.join(":")}`,
    parts: [...parts, body.slice(ends.at(-1))],
    positions: Math.max(0, ...found.map(argumentOf).filter((argument) => argument !== "all")),
    hasArguments: found.length > 0,
    lastTakesRest: !countsFromZero && found.some(([, , digit]) => digit),
    runsShell: /(^|\s)!`[^`]+`/.test(body),
  };
});

/** The prompt in a target's spelling. `$1` alone takes every word in OpenCode, and so stands for all arguments. */
export function promptOf(
  command: Command,
  spell: (argument: Argument) => string,
  quote = (text: string) => text,
): string {
  const isAll = command.lastTakesRest && command.positions === 1;
  return command.parts
    .map((part) => (typeof part === "string" ? quote(part) : spell(isAll ? "all" : part.argument)))
    .join("");
}

/** Whether it needs its arguments one by one. */
export function isPositional({ positions, lastTakesRest }: Command): boolean {
  return positions > Number(lastTakesRest);
}
