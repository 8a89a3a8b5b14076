// Edits a YAML map that is written by indentation.
import { stringify } from "yaml";
import { indentAt, indented, indentUnit, lineEnd, type Member, type Outline, removeLines, splice } from "./outline.js";

export function blockText(value: unknown, indent = 2): string {
  const options = { indent, lineWidth: 0, blockQuote: false, doubleQuotedAsJSON: true, aliasDuplicateObjects: false };
  return stringify(value, options).trimEnd();
}

export function addInBlock(text: string, map: Outline, key: string, value: unknown): string {
  const lines = blockText({ [key]: value }, indentUnit(text).length);
  const last = map.members.at(-1);
  if (!last) return splice(text, text.length, text.length, `${/(^|\n)$/.test(text) ? "" : "\n"}${lines}\n`);
  const indent = indentAt(text, last.start);
  const end = lineEnd(text, last.end);
  const innerComments = new RegExp(`^(\\r?\\n${indent} +#.*)*`).exec(text.slice(end))?.[0] ?? "";
  const at = end + innerComments.length;
  return splice(text, at, at, indented(`\n${lines}`, indent));
}

/** The key keeps its spelling, and a comment stays on its line. */
export function replaceInBlock(text: string, member: Member, value: unknown): string {
  const written = blockText({ key: value }, indentUnit(text).length).slice("key:".length);
  const lines = indented(written, indentAt(text, member.start));
  const start = member.valueStart ?? member.end;
  const keyLineEnd = lineEnd(text, start);
  const comment = /^\s+#.*/.exec(text.slice(member.end <= keyLineEnd ? member.end : start, keyLineEnd))?.[0] ?? "";
  const commented = lines.replace(/\n|$/, (lineBreak) => comment + lineBreak);
  return splice(text, start, lineEnd(text, member.end), commented);
}

export function removeInBlock(text: string, member: Member): string {
  return removeLines(text, member.start, member.end);
}
