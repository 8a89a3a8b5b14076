import { stripVTControlCharacters } from "node:util";
import type stringWidth from "string-width";
import type wrapAnsi from "wrap-ansi";
import { memoized } from "../common/memo.js";
import { printable, withoutCredentials } from "../common/text.js";
import type { Plan } from "../generated/plan.js";

// These two libraries take about 100 ms to set up their Unicode tables, and most output needs neither.
// `require` lets the bundle put that off until the first call.

/** ASCII and wopal's own symbols. */
const ONE_COLUMN_EACH = /^[ -~→…·✗›▸▾]*$/;

/** The columns that a text takes on screen. */
export function widthOf(text: string): number {
  const plain = stripVTControlCharacters(text);
  if (ONE_COLUMN_EACH.test(plain)) return plain.length;
  return (require("string-width").default as typeof stringWidth)(plain);
}

/** The lines of a text, none wider than `width`. Colours carry over from line to line. */
function wrapped(text: string, width: number): string[] {
  if (!Number.isFinite(width) || widthOf(text) <= width) return [text];
  const wrap = require("wrap-ansi").default as typeof wrapAnsi;
  return wrap(text, Math.max(2, width), { hard: true }).split("\n");
}

/** The columns to fit text into. Piped text is never wrapped. */
export function screenWidth(stream: NodeJS.WriteStream = process.stdout): number {
  return (stream.isTTY && stream.columns) || Number.POSITIVE_INFINITY;
}

/** Other people's text, on one line and safe to print. */
export function safeLine(text: string): string {
  return printable(withoutCredentials(text).replaceAll("\t", "  "));
}

/** `lead` and then the text, whose further lines start under its first. */
export function hangingIndent(lead: string, text: string, width: number): string[] {
  const indent = widthOf(lead);
  return wrapped(text, width - indent).map((line, index) =>
    ((index === 0 ? lead : " ".repeat(indent)) + line).trimEnd(),
  );
}

/** A character with its accents, a flag, or emoji that are joined into one. */
const CHARACTER = /\p{RI}{2}|.(?:\p{M}|\p{Emoji_Modifier}|\u200d\p{Extended_Pictographic})*/gsu;
const widthOfCharacter = memoized(widthOf);

/** Cuts a text with no colours into full lines and keeps every space, as code needs. wrap-ansi is too slow to scroll with. */
export function sliced(text: string, width: number): string[] {
  if (text.length * 2 <= width) return [text];
  const lines: string[] = [];
  let [start, used] = [0, 0];
  for (const { 0: character, index } of text.matchAll(CHARACTER)) {
    const columns = widthOfCharacter(character);
    if (used > 0 && used + columns > width) {
      lines.push(text.slice(start, index));
      [start, used] = [index, 0];
    }
    used += columns;
  }
  return [...lines, text.slice(start)];
}

export function truncated(text: string, width: number): string {
  return sliced(text, width).length === 1 ? text : `${sliced(text, width - 1)[0]}…`;
}

/** Like `hangingIndent`, but a command stays on one line for the terminal to wrap, so that it can be pasted. */
export function advice(lead: string, text: string, width: number): string[] {
  return /^(wopal|git|npm|cd) /.test(text) ? [lead + text] : hangingIndent(lead, text, width);
}

/** Joins blocks of lines, with an empty line between them. */
export function paragraphs(blocks: string[][]): string {
  return blocks
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n");
}

/** Labels a plan's changes by id, for output without headings: `work: projects/api`. */
export function changeLabels({ groups, changes }: Plan): (id: string) => string {
  const owners = new Map(
    groups.filter(({ kind }) => kind === "space" || kind === "ontology").map(({ id, name }) => [id, `${name}: `]),
  );
  const labels = new Map(changes.map(({ id, group, target }) => [id, `${owners.get(group) ?? ""}${target}`]));
  return (id) => labels.get(id) ?? id;
}
