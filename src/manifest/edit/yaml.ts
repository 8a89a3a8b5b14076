import { isAlias, isCollection, isMap, isPair, type Pair, type ParsedNode, parseDocument, type Scalar } from "yaml";
import type { Member, Outline } from "./outline.js";

type ParsedPair = Pair<ParsedNode, ParsedNode | null>;

export function outlineYaml(text: string): Outline | undefined {
  const { contents, errors } = parseDocument(text, { stringKeys: true, uniqueKeys: false });
  if (errors.length > 0) return undefined;
  const isBlank = !contents || contents.range[0] === contents.range[1];
  return isBlank ? { kind: "block", start: 0, end: 0, members: [] } : outline(text, contents, false);
}

function outline(text: string, node: ParsedNode, inBlock: boolean): Outline {
  const range = { start: node.range[0], end: contentEnd(text, node) };
  // An edit under an anchor would also change every place that repeats it.
  if (isAlias(node) || (node.anchor && text.includes(`*${node.anchor}`)))
    return { kind: "computed", ...range, members: [] };
  if (!isMap(node) || (inBlock && node.items.length === 0)) return { kind: "literal", ...range, members: [] };
  const members = (node.items as ParsedPair[]).map((pair) => member(text, pair, !node.flow));
  return { kind: node.flow ? "braces" : "block", ...range, members };
}

function member(text: string, pair: ParsedPair, inBlock: boolean): Member {
  const key = String((pair.key as Scalar).value);
  const end = pairEnd(text, pair);
  const value: Outline = pair.value
    ? outline(text, pair.value, inBlock)
    : { kind: "literal", start: end, end, members: [] };
  return {
    key: key === "<<" ? undefined : key,
    start: pair.key.range[0],
    end,
    valueStart: inBlock ? colonEnd(text, pair) : undefined,
    value,
  };
}

function colonEnd(text: string, { key }: ParsedPair): number {
  return key.range[1] + (/^\s*:/.exec(text.slice(key.range[1]))?.[0].length ?? 0);
}

function pairEnd(text: string, pair: ParsedPair): number {
  const { value } = pair;
  return value && value.range[0] < value.range[1] ? contentEnd(text, value) : colonEnd(text, pair);
}

/** The parser's range of an indented value also takes in the comments and blank lines after it. */
function contentEnd(text: string, node: ParsedNode): number {
  const last = isCollection(node) && !node.flow ? node.items.at(-1) : undefined;
  if (last) return isPair(last) ? pairEnd(text, last as ParsedPair) : contentEnd(text, last as ParsedNode);
  return node.range[0] + text.slice(node.range[0], node.range[1]).trimEnd().length;
}
