import { startOfLine } from "../../common/text.js";

/** Where a value lies in a manifest's text. Edits splice the text at these offsets, so every other byte stays. */
export interface Outline {
  /** `braces` and `block` are maps. What a `computed` value holds cannot be told from its text. */
  kind: "braces" | "block" | "literal" | "computed";
  start: number;
  end: number;
  members: Member[];
}

export interface Member {
  /** Nothing for a spread or a merge, which may bring any key. */
  key?: string;
  start: number;
  end: number;
  /** Where the value lies, if it follows the key. */
  valueStart?: number;
  value: Outline;
}

/** The text with one range replaced. New lines end as the text's own do. */
export function splice(text: string, start: number, end: number, inserted = ""): string {
  return text.slice(0, start) + inserted.replaceAll("\n", text.includes("\r\n") ? "\r\n" : "\n") + text.slice(end);
}

export function lineEnd(text: string, offset: number): number {
  return offset + text.slice(offset).search(/\r?\n|$/);
}

export function indentAt(text: string, offset: number): string {
  return /^[ \t]*/.exec(text.slice(startOfLine(text, offset), offset))?.[0] ?? "";
}

export function startsLine(text: string, offset: number): boolean {
  return startOfLine(text, offset) + indentAt(text, offset).length === offset;
}

/** One step of the text's indentation. */
export function indentUnit(text: string): string {
  return /^[ \t]+(?=[^\s#*/])/m.exec(text)?.[0] ?? "  ";
}

export function indented(lines: string, indent: string): string {
  return lines.replaceAll("\n", `\n${indent}`);
}

/** Removes the lines from one offset's to another's. */
export function removeLines(text: string, start: number, end: number): string {
  const next = text.indexOf("\n", end);
  return splice(text, startOfLine(text, start), next < 0 ? text.length : next + 1);
}
