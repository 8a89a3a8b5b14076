import { WopalError } from "../common/errors.js";

/** STRUCTURE_INVALID has no place: the caller knows which space's file it read. */
export function invalid(cause: string, next: string): WopalError {
  return new WopalError("STRUCTURE_INVALID", { cause, next });
}

export function replaceRange(text: string, start: number, end: number, replacement = ""): string {
  return text.slice(0, start) + replacement + text.slice(end);
}

export function lineNumberAt(text: string, offset: number): number {
  return text.slice(0, offset).split("\n").length;
}

export function startOfNextLine(text: string, offset: number): number {
  return text.indexOf("\n", offset) + 1 || text.length;
}

/** Where the YAML between a Markdown file's opening `---` lines lies. `end` is missing when it is never closed. */
export function findFrontMatter(text: string): { start: number; end?: number } | undefined {
  const start = /^\s*---[ \t]*\r?\n/.exec(text)?.[0].length;
  if (start === undefined) return undefined;
  const length = text.slice(start).search(/^(---|\.\.\.)[ \t]*$/m);
  return { start, end: length < 0 ? undefined : start + length };
}
