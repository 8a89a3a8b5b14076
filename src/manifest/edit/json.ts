import { type Node, type ParseError, parseTree } from "jsonc-parser";
import type { Member, Outline } from "./outline.js";

export function outlineJson(text: string): Outline | undefined {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true });
  return root && errors.length === 0 ? outline(root) : undefined;
}

function outline({ type, offset, length, children = [] }: Node): Outline {
  const range = { start: offset, end: offset + length };
  if (type !== "object") return { kind: "literal", ...range, members: [] };
  return { kind: "braces", ...range, members: children.map(member) };
}

function member({ offset, children }: Node): Member {
  const [key, valueNode] = children as [Node, Node];
  const value = outline(valueNode);
  return { key: key.value, start: offset, end: value.end, valueStart: value.start, value };
}
