import {
  applyEdits,
  createScanner,
  findNodeAtLocation,
  type JSONPath,
  type Node,
  type ParseError,
  parse,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser";
import { WopalError } from "../common/errors.js";
import { isJsonObject, type JsonObject } from "../common/json.js";
import { indentAt } from "../common/splice.js";
import { lineBreakOf, startOfLine } from "../common/text.js";

/** Parses a settings file. One that does not parse is the user's to mend, and its text is never quoted. */
export function parseSettings(path: string, text: string): JsonObject {
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true }) ?? {};
  const [error] = errors;
  if (!error && isJsonObject(value)) return value;
  throw new WopalError("SETTINGS_INVALID", {
    place: `${path}:${text.slice(0, error?.offset ?? 0).split("\n").length}`,
    cause: error ? `it does not parse (${printParseErrorCode(error.error)})` : "it is not a JSON object",
    next: "Fix the file by hand; wopal never rewrites settings that it cannot read.",
  });
}

// jsonc-parser's `modify` formats the lines around its edit anew and drops comments, so these edits splice the text.

/** A value in the text's style, for a line with this indent. Without one, it takes a single line. */
function printed(text: string, value: unknown, indent?: string): string {
  if (indent === undefined) return JSON.stringify(value);
  return JSON.stringify(value, null, indentUnit(text)).replaceAll("\n", lineBreakOf(text) + indent);
}

function indentUnit(text: string): string {
  return /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
}

/** The offsets of the commas that part the members of an object or a list. */
function commasIn(text: string, { offset, length, children = [] }: Node): number[] {
  const ends = [...children.slice(1).map((child) => child.offset), offset + length - 1];
  return children.flatMap((child, index) => {
    const scanner = createScanner(text, true);
    scanner.setPosition(child.offset + child.length);
    scanner.scan();
    const at = scanner.getTokenOffset();
    return text[at] === "," && at < (ends[index] as number) ? at : [];
  });
}

/** Adds members at the end. A list's have no key. */
function withMembers(text: string, container: Node, members: [key: string | undefined, value: unknown][]): string {
  const { offset, length, children = [] } = container;
  const last = children.at(-1);
  const close = offset + length - 1;
  const end = text.slice(0, close).trimEnd().length;
  const [lineBreak, outer] = [lineBreakOf(text), indentAt(text, offset)];
  const isInline = (last !== undefined || end < close) && !text.slice(end, close).includes("\n");
  const indent =
    last && startOfLine(text, last.offset) > offset ? indentAt(text, last.offset) : outer + indentUnit(text);
  const added = members
    .map(([key, value]) => {
      const label = key === undefined ? "" : `${JSON.stringify(key)}: `;
      return isInline ? ` ${label}${printed(text, value)}` : lineBreak + indent + label + printed(text, value, indent);
    })
    .join(",");
  if (!last) return text.slice(0, end) + added + (end === close ? lineBreak + outer : "") + text.slice(end);
  if (commasIn(text, container).length === children.length) return `${text.slice(0, end)}${added},${text.slice(end)}`;
  const afterLast = last.offset + last.length;
  return `${text.slice(0, afterLast)},${text.slice(afterLast, end)}${added}${text.slice(end)}`;
}

/** Takes a member out, with its comma and the space before it: what `withMembers` added. */
function withoutMember(text: string, container: Node, member: Node): string {
  const { offset, length, children = [] } = container;
  const commas = commasIn(text, container);
  const comma = commas[children.indexOf(member)] ?? commas.at(-1);
  const end = member.offset + member.length;
  // After a line comment, the line break has to stay unless another follows.
  const endsLine = /^[ \t]*,?[ \t]*\r?\n/.test(text.slice(end));
  const start = text.slice(0, member.offset).replace(endsLine ? /(\r?\n)?[ \t]*$/ : /[ \t]*$/, "").length;
  const cuts = [{ offset: start, length: end - start }, ...(comma === undefined ? [] : [{ offset: comma, length: 1 }])];
  const inside = text.slice(offset + 1, start) + text.slice(end, offset + length - 1);
  if (/^\s*\n\s*$/.test(inside)) return text.slice(0, offset + 1) + text.slice(offset + length - 1);
  return applyEdits(
    text,
    cuts.map((cut) => ({ ...cut, content: "" })),
  );
}

/** Sets one value, or removes it with `undefined`. The index -1 appends to a list. Every other byte stays. */
export function withSetting(text: string, keyPath: JSONPath, value: unknown): string {
  const root = parseTree(text, [], { allowTrailingComma: true });
  // A text without a value is empty, or holds only comments.
  if (!root) return value === undefined ? text : withSetting(`${text.replace(/[^\n]$/, "$&\n")}{}\n`, keyPath, value);
  const node = findNodeAtLocation(root, keyPath);
  if (node && value === undefined) {
    const member = node.parent?.type === "property" ? node.parent : node;
    return member.parent ? withoutMember(text, member.parent, member) : text;
  }
  if (node) {
    const content = printed(text, value, indentAt(text, node.offset));
    return applyEdits(text, [{ offset: node.offset, length: node.length, content }]);
  }
  if (value === undefined) return text;
  const [above, key] = [keyPath.slice(0, -1), keyPath.at(-1)];
  const container = findNodeAtLocation(root, above);
  if (container?.type !== (typeof key === "number" ? "array" : "object"))
    return withSetting(text, above, typeof key === "number" ? [value] : { [key as string]: value });
  return withMembers(text, container, [[typeof key === "number" ? undefined : key, value]]);
}

/** `withSetting` for several keys of one object. New keys are added together, since each edit parses the whole text. */
export function withSettings(text: string, above: string[], entries: [key: string, value: unknown][]): string {
  const root = parseTree(text, [], { allowTrailingComma: true });
  const container = root && findNodeAtLocation(root, above);
  const areNew = entries.every(
    ([key, value]) => value !== undefined && !(container && findNodeAtLocation(container, [key])),
  );
  return container?.type === "object" && areNew && entries.length > 0
    ? withMembers(text, container, entries)
    : entries.reduce((sum, [key, value]) => withSetting(sum, [...above, key], value), text);
}
