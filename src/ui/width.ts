import { stripVTControlCharacters } from "node:util";
import type stringWidth from "string-width";
import type wrapAnsi from "wrap-ansi";

// These two libraries take about 100 ms to set up their Unicode tables, and most output needs neither.
// `require` lets the bundle put that off until the first call.

/** ASCII and wopal's own symbols. */
const ONE_COLUMN_EACH = /^[ -~→…·✗]*$/;

/** The columns that a text takes on screen. */
export function widthOf(text: string): number {
  const plain = stripVTControlCharacters(text);
  if (ONE_COLUMN_EACH.test(plain)) return plain.length;
  return (require("string-width").default as typeof stringWidth)(plain);
}

/** The lines of a text, none wider than `width`. Colours carry over from line to line. */
export function wrapped(text: string, width: number, options: Parameters<typeof wrapAnsi>[2] = {}): string[] {
  if (!Number.isFinite(width) || widthOf(text) <= width) return [text];
  const wrap = require("wrap-ansi").default as typeof wrapAnsi;
  return wrap(text, Math.max(2, width), { hard: true, ...options }).split("\n");
}
