// Edits a map in braces: an object of JSON or JavaScript, or a flow map of YAML.
import { type LiteralStyle, literalText, memberText } from "./literal.js";
import { indentAt, indented, lineEnd, type Member, type Outline, removeLines, splice, startsLine } from "./outline.js";

/** Blanks and comments, then a comma. */
const NEXT_COMMA = /^(?:\s|\/\*(?:[^*]|\*(?!\/))*\*\/|(?:\/\/|#).*\r?\n)*,/;
const REST_IS_COMMENT = /^[ \t]*((\/\/|#).*|\/\*(?:[^*\n]|\*(?!\/))*\*\/[ \t]*)?(\r?\n|$)/;

/** The offset just past the comma that follows a member. */
function commaEnd(text: string, map: Outline, member: Member): number | undefined {
  const found = NEXT_COMMA.exec(text.slice(member.end, map.end));
  return found ? member.end + found[0].length : undefined;
}

export function addInBraces(text: string, map: Outline, key: string, value: unknown, style: LiteralStyle): string {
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

function addFirst(text: string, map: Outline, key: string, value: unknown, style: LiteralStyle): string {
  const member = memberText(key, value, style);
  const indent = indentAt(text, map.start);
  const comments = text.slice(map.start + 1, map.end - 1).trimEnd();
  if (style.unit === undefined && !comments) return splice(text, map.start, map.end, `{ ${member} }`);
  const lines = `${indented(`\n${member}`, indent + (style.unit ?? "  "))}${style.json ? "" : ","}\n${indent}`;
  return splice(text, map.start + 1 + comments.length, map.end - 1, lines);
}

export function replaceInBraces(text: string, member: Member, value: unknown, style: LiteralStyle): string {
  const fitting = startsLine(text, member.start) ? style : { ...style, unit: undefined };
  const written = member.valueStart ? literalText(value, fitting) : memberText(member.key ?? "", value, fitting);
  return splice(text, member.valueStart ?? member.start, member.end, indented(written, indentAt(text, member.start)));
}

export function removeInBraces(text: string, map: Outline, member: Member): string {
  const comma = commaEnd(text, map, member);
  const end = comma ?? member.end;
  const hasOwnLines = startsLine(text, member.start) && REST_IS_COMMENT.test(text.slice(end));
  const blanksAfter = /^[ \t]*/.exec(text.slice(end))?.[0].length ?? 0;
  const without = hasOwnLines ? removeLines(text, member.start, end) : splice(text, member.start, end + blanksAfter);
  const previous = map.members.at(-2);
  const danglingComma = !comma && previous && commaEnd(text, map, previous);
  return danglingComma ? splice(without, danglingComma - 1, danglingComma) : without;
}
