import { isDeepStrictEqual } from "node:util";
import {
  isAlias,
  isCollection,
  isMap,
  isPair,
  type Pair,
  type ParsedNode,
  parse,
  parseDocument,
  type Scalar,
} from "yaml";
import { WopalError } from "./errors.js";
import { isJsonObject } from "./json.js";
import { type Member, type Outline, spliceKey } from "./splice.js";
import { splitBom } from "./text.js";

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
    valueStart: inBlock ? colonEnd(text, pair) : value.start < value.end ? value.start : undefined,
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

/** Whether YAML 1.1 and 1.2 both read this as the same string without quotes, in a block or in braces. */
export function isPlain(text: string): boolean {
  return (
    /^\.?\p{L}[\p{L}\p{N}_./@-]*$/u.test(text) &&
    !/^(y|n|yes|no|on|off|true|false|null|\.inf|\.nan|\.?e-?\d+)$/i.test(text)
  );
}

/** A value in flow style, on one line. */
export function inlineYaml(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inlineYaml).join(", ")}]`;
  if (!isJsonObject(value)) return typeof value === "string" && isPlain(value) ? value : JSON.stringify(value);
  const entries = Object.entries(value).map(([key, inner]) => `${inlineYaml(key)}: ${inlineYaml(inner)}`);
  return `{${entries.join(", ")}}`;
}

/**
 * Sets the value at a key path, with any maps on the way, or removes the key with `undefined`. Every other byte stays:
 * the yaml package keeps comments but not spacing when it prints a document, so the text is spliced instead.
 * The result is parsed again, and YAML_NOT_EDITABLE is thrown unless that key alone has changed.
 * With `inline`, new values are written in flow style.
 */
export function setYaml(text: string, keyPath: readonly string[], value: unknown, { inline = false } = {}): string {
  const [bom, body] = splitBom(text);
  const [root, before] = [outlineYaml(body), dataOf(body)];
  const expected = withKey(before, keyPath, value);
  if (expected && isDeepStrictEqual(before, expected)) return text;
  const style = { json: false, singleQuotes: false, inline: inline ? inlineYaml : undefined };
  const edited = root && spliceKey(body, root, keyPath, value, style);
  if (expected && edited !== undefined && isDeepStrictEqual(dataOf(edited), expected)) return bom + edited;
  const reason = before === undefined ? "the file is not valid YAML" : "a list, an alias or unusual YAML is in the way";
  throw new WopalError("YAML_NOT_EDITABLE", {
    cause: `wopal cannot edit ${keyPath.join(".")}: ${reason}`,
    next: "Write the file as plain maps of keys, then run the command again.",
  });
}

/** Undefined if the text is not valid YAML. */
function dataOf(text: string): unknown {
  try {
    return parse(text, { logLevel: "error" }) ?? {};
  } catch {
    return undefined;
  }
}

/** A copy of the data with the key set or removed. Undefined if that would overwrite a list on the way. */
function withKey(data: unknown, [key = "", ...below]: readonly string[], value: unknown): object | undefined {
  if (data === undefined || (Array.isArray(data) && data.length > 0)) return undefined;
  const map = isJsonObject(data) ? data : {};
  const { [key]: _, ...others } = map;
  if (below.length === 0) return value === undefined ? others : { ...map, [key]: value };
  const child = Object.hasOwn(map, key) ? map[key] : null;
  if (value === undefined && !isJsonObject(child)) return map;
  const inner = withKey(child, below, value);
  return inner && { ...map, [key]: inner };
}
