// Sets or removes one key in YAML, JSON or JavaScript by replacing a range of the text, so every other byte stays.
// A map is either a block (YAML, by indentation) or in braces (JSON, JavaScript, YAML's flow style).

import { stringify } from "yaml";
import { isJsonObject } from "./json.js";
import { startOfLine } from "./text.js";

/** The offsets of a value in a text, and of its members if it is a map. */
export interface Outline {
  /** `braces` and `block` are maps. What a `computed` value holds cannot be told from its text. */
  kind: "braces" | "block" | "literal" | "computed";
  start: number;
  end: number;
  members: Member[];
}

export interface Member {
  /** Undefined for a spread or a merge, which may bring any key. */
  key?: string;
  start: number;
  end: number;
  /** Where the value lies, if it follows the key. */
  valueStart?: number;
  value: Outline;
}

/** The text with one range replaced. New lines end as the text's own do. */
function splice(text: string, start: number, end: number, inserted = ""): string {
  return text.slice(0, start) + inserted.replaceAll("\n", text.includes("\r\n") ? "\r\n" : "\n") + text.slice(end);
}

function lineEnd(text: string, offset: number): number {
  return offset + text.slice(offset).search(/\r?\n|$/);
}

export function indentAt(text: string, offset: number): string {
  return /^[ \t]*/.exec(text.slice(startOfLine(text, offset), offset))?.[0] ?? "";
}

function startsLine(text: string, offset: number): boolean {
  return startOfLine(text, offset) + indentAt(text, offset).length === offset;
}

/** One step of the text's indentation. */
export function indentUnit(text: string): string {
  return /^[ \t]+(?=[^\s#*/])/m.exec(text)?.[0] ?? "  ";
}

function indented(lines: string, indent: string): string {
  return lines.replaceAll("\n", `\n${indent}`);
}

/** Removes the lines from one offset's to another's. */
function removeLines(text: string, start: number, end: number): string {
  const next = text.indexOf("\n", end);
  return splice(text, startOfLine(text, start), next < 0 ? text.length : next + 1);
}

export interface SpliceStyle {
  /** JSON quotes every key, and has no comma after the last member. */
  json: boolean;
  singleQuotes: boolean;
  /** One step of indentation. Without it, everything goes on one line. */
  unit?: string;
  /** Prints a key or a value on one line, in place of the default layout. */
  inline?: (value: unknown) => string;
}

const MAX_INLINE = 80;

function quoted(text: string, { singleQuotes }: SpliceStyle): string {
  const double = JSON.stringify(text);
  return singleQuotes && !/['\\]/.test(double) ? `'${text}'` : double;
}

/** `key: value`, as JavaScript, JSON and YAML's flow style all read it. */
export function memberText(key: string, value: unknown, style: SpliceStyle): string {
  if (style.inline) return `${style.inline(key)}: ${style.inline(value)}`;
  const bare = !style.json && /^(?!(y|n|yes|no|on|off|true|false|null)$)[a-z]\w*$/i.test(key);
  return `${bare ? key : quoted(key, style)}: ${literalText(value, style)}`;
}

export function literalText(value: unknown, style: SpliceStyle): string {
  if (style.inline) return style.inline(value);
  if (Array.isArray(value)) return `[${value.map((item) => literalText(item, style)).join(", ")}]`;
  if (!isJsonObject(value)) return typeof value === "string" ? quoted(value, style) : JSON.stringify(value);

  const entries = Object.entries(value).filter(([, inner]) => inner !== undefined);
  if (entries.length === 0) return "{}";
  const members = entries.map(([key, inner]) => memberText(key, inner, style));
  const inline = `{ ${members.join(", ")} }`;
  const fits = inline.length <= MAX_INLINE && !style.json && !entries.some(([, inner]) => isJsonObject(inner));
  if (fits || style.unit === undefined) return inline;
  return `{${`\n${members.join(",\n")}`.replaceAll("\n", `\n${style.unit}`)}${style.json ? "" : ","}\n}`;
}

/** Blanks and comments, then a comma. */
const NEXT_COMMA = /^(?:\s|\/\*(?:[^*]|\*(?!\/))*\*\/|(?:\/\/|#).*\r?\n)*,/;
const REST_IS_COMMENT = /^[ \t]*((\/\/|#).*|\/\*(?:[^*\n]|\*(?!\/))*\*\/[ \t]*)?(\r?\n|$)/;

/** The offset just past the comma that follows a member. */
function commaEnd(text: string, map: Outline, member: Member): number | undefined {
  const found = NEXT_COMMA.exec(text.slice(member.end, map.end));
  return found ? member.end + found[0].length : undefined;
}

function addInBraces(text: string, map: Outline, key: string, value: unknown, style: SpliceStyle): string {
  const last = map.members.at(-1);
  if (!last) return addFirst(text, map, key, value, style);
  const comma = commaEnd(text, map, last);
  if (!startsLine(text, last.start) || !REST_IS_COMMENT.test(text.slice(comma ?? last.end))) {
    return splice(text, last.end, last.end, `, ${memberText(key, value, { ...style, unit: undefined })}`);
  }
  const at = lineEnd(text, comma ?? last.end);
  const line = indented(`\n${memberText(key, value, style)}`, indentAt(text, last.start));
  return comma ? splice(text, at, at, `${line},`) : splice(splice(text, at, at, line), last.end, last.end, ",");
}

function addFirst(text: string, map: Outline, key: string, value: unknown, style: SpliceStyle): string {
  const member = memberText(key, value, style);
  const indent = indentAt(text, map.start);
  const comments = text.slice(map.start + 1, map.end - 1).trimEnd();
  if (style.unit === undefined && !comments) return splice(text, map.start, map.end, `{ ${member} }`);
  const lines = `${indented(`\n${member}`, indent + (style.unit ?? "  "))}${style.json ? "" : ","}\n${indent}`;
  return splice(text, map.start + 1 + comments.length, map.end - 1, lines);
}

function replaceInBraces(text: string, member: Member, value: unknown, style: SpliceStyle): string {
  const fitting = startsLine(text, member.start) ? style : { ...style, unit: undefined };
  const written = member.valueStart ? literalText(value, fitting) : memberText(member.key ?? "", value, fitting);
  return splice(text, member.valueStart ?? member.start, member.end, indented(written, indentAt(text, member.start)));
}

function removeInBraces(text: string, map: Outline, member: Member): string {
  const comma = commaEnd(text, map, member);
  const end = comma ?? member.end;
  const hasOwnLines = startsLine(text, member.start) && REST_IS_COMMENT.test(text.slice(end));
  const blanksAfter = /^[ \t]*/.exec(text.slice(end))?.[0].length ?? 0;
  const without = hasOwnLines ? removeLines(text, member.start, end) : splice(text, member.start, end + blanksAfter);
  const previous = map.members.at(-2);
  const danglingComma = !comma && previous && commaEnd(text, map, previous);
  return danglingComma ? splice(without, danglingComma - 1, danglingComma) : without;
}

export function blockText(value: unknown, indent = 2): string {
  const options = { indent, lineWidth: 0, blockQuote: false, doubleQuotedAsJSON: true, aliasDuplicateObjects: false };
  return stringify(value, { ...options, compat: "yaml-1.1" }).trimEnd();
}

function addInBlock(text: string, map: Outline, key: string, value: unknown, style: SpliceStyle): string {
  const lines = style.inline ? memberText(key, value, style) : blockText({ [key]: value }, indentUnit(text).length);
  const last = map.members.at(-1);
  if (!last) return splice(text, text.length, text.length, `${/(^|\n)$/.test(text) ? "" : "\n"}${lines}\n`);
  const indent = indentAt(text, last.start);
  const end = lineEnd(text, last.end);
  const innerComments = new RegExp(`^(\\r?\\n${indent} +#.*)*`).exec(text.slice(end))?.[0] ?? "";
  const at = end + innerComments.length;
  return splice(text, at, at, indented(`\n${lines}`, indent));
}

/** What follows a key's colon in a block. With `inline`, a map gets one line for each of its entries. */
function afterColon(text: string, value: unknown, style: SpliceStyle): string {
  if (!style.inline) return blockText({ key: value }, indentUnit(text).length).slice("key:".length);
  const entries = isJsonObject(value) ? Object.entries(value) : [];
  return entries.map(([key, inner]) => `\n  ${memberText(key, inner, style)}`).join("") || ` ${style.inline(value)}`;
}

/** The key keeps its spelling, and a comment stays on its line. */
function replaceInBlock(text: string, member: Member, value: unknown, style: SpliceStyle): string {
  const start = member.valueStart ?? member.end;
  const gap = /^[ \t]+(?=[^\s#])/.exec(text.slice(start, member.end))?.[0] ?? " ";
  const lines = indented(afterColon(text, value, style), indentAt(text, member.start)).replace(/^ /, gap);
  const keyLineEnd = lineEnd(text, start);
  const comment = /^\s+(#.*)?$/.exec(text.slice(member.end <= keyLineEnd ? member.end : start, keyLineEnd))?.[0] ?? "";
  // A one-line value below its key may have a comment too.
  const isBelow = member.end > keyLineEnd && lineEnd(text, member.value.start) >= member.end;
  const second = isBelow ? text.slice(member.end, lineEnd(text, member.end)) : "";
  const comments = comment + (second.includes("#") ? `${comment.includes("#") ? "\n" : ""}${second}` : "");
  const commented = lines.replace(/\n|$/, (lineBreak) => comments + lineBreak);
  return splice(text, start, lineEnd(text, member.end), commented);
}

/** Sets a key, or removes it with `undefined`. Returns undefined if an alias, a spread or code hides the edit's effect. */
export function spliceKey(
  text: string,
  map: Outline,
  [key = "", ...below]: readonly string[],
  value: unknown,
  style: SpliceStyle,
  parent?: Member,
): string | undefined {
  if (map.kind !== "braces" && map.kind !== "block") return undefined;
  const index = map.members.findLastIndex((member) => member.key === key);
  const member = map.members[index];
  const lastSpread = map.members.findLastIndex((member) => member.key === undefined);
  const overridesSpread = !member && below.length === 0 && value !== undefined;
  const removes = value === undefined && below.length === 0;
  if ((lastSpread > index && !overridesSpread) || (lastSpread >= 0 && removes && member)) return undefined;

  if (member && below.length > 0 && member.value.kind !== "literal") {
    return spliceKey(text, member.value, below, value, style, member);
  }
  if (value === undefined) return member && removes ? remove(text, map, member, style, parent) : text;
  const whole = nested(below, value);
  if (map.kind === "block")
    return member ? replaceInBlock(text, member, whole, style) : addInBlock(text, map, key, whole, style);
  return member ? replaceInBraces(text, member, whole, style) : addInBraces(text, map, key, whole, style);
}

function remove(text: string, map: Outline, member: Member, style: SpliceStyle, parent?: Member): string {
  if (map.kind === "braces") return removeInBraces(text, map, member);
  const without = removeLines(text, member.start, member.end);
  // With nothing under it, the parent key would count as absent.
  return parent && map.members.length === 1
    ? replaceInBlock(without, { ...parent, end: parent.valueStart ?? parent.end }, {}, style)
    : without;
}

function nested(keyPath: string[], value: unknown): unknown {
  return keyPath.reduceRight((inner, key) => ({ [key]: inner }), value);
}
