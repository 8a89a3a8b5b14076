import { isAlias, isMap, isScalar, isSeq, type Pair, type ParsedNode, type YAMLMap } from "yaml";
import { startOfLine } from "../common/text.js";
import { lineBreakOf, splice, startOfNextLine } from "./text.js";

// The yaml package keeps comments but not spacing when it prints a document, so these edits cut the source instead.

type Value = string | { [key: string]: Value };
type Entry = Pair<ParsedNode, ParsedNode | null>;
type YamlMap = YAMLMap.Parsed;

/** Whether YAML 1.1 and 1.2 both read this as the same string without quotes, in a block or in braces. */
export function isPlain(text: string): boolean {
  return (
    /^\.?\p{L}[\p{L}\p{N}_./@-]*$/u.test(text) &&
    !/^(y|n|yes|no|on|off|true|false|null|\.inf|\.nan|\.?e-?\d+)$/i.test(text)
  );
}

export function inlineYaml(value: Value): string {
  if (typeof value === "string") return isPlain(value) ? value : JSON.stringify(value);
  return `{${inlineEntries(value).join(", ")}}`;
}

function inlineEntries(map: Record<string, Value>): string[] {
  return Object.entries(map).map(([key, value]) => `${inlineYaml(key)}: ${inlineYaml(value)}`);
}

function entryOf(map: YamlMap, key: string): Entry | undefined {
  return map.items.find((entry) => isScalar(entry.key) && String(entry.key.value) === key);
}

/** Where an entry's last word ends: a block's range goes on over line breaks and comments. */
function endOf(source: string, { key, value }: Entry): number {
  const last = isMap(value) && !value.flow ? value.items.at(-1) : undefined;
  if (last) return endOf(source, last as Entry);
  return source.slice(0, (value ?? key).range[1]).trimEnd().length;
}

function afterColon(source: string, { key }: Entry): number {
  return key.range[1] + (/^[ \t]*:/.exec(source.slice(key.range[1]))?.[0].length ?? 0);
}

function indentOf(source: string, { key }: Entry): string {
  return /^ */.exec(source.slice(startOfLine(source, key.range[0])))?.[0] ?? "";
}

function withLineAfter(source: string, offset: number, line: string): string {
  const at = startOfNextLine(source, offset);
  return splice(source, at, at, line + lineBreakOf(source));
}

function withNewEntry(source: string, map: YamlMap, entry: string): string {
  const last = map.items.at(-1);
  if (!last) return splice(source, map.range[0] + 1, map.range[0] + 1, entry);
  const end = endOf(source, last);
  return map.flow ? splice(source, end, end, `, ${entry}`) : withLineAfter(source, end, indentOf(source, last) + entry);
}

function withNewValue(source: string, entry: Entry, value: Value): string {
  const end = endOf(source, entry);
  const start = entry.value?.range[0] ?? end;
  if (start < end) return splice(source, start, end, inlineYaml(value));
  return splice(source, entry.key.range[1], afterColon(source, entry), `: ${inlineYaml(value)}`);
}

/** `repos: {}` grows into a block, a line for each entry. */
function withFirstLine(source: string, entry: Entry, line: string): string {
  const colon = afterColon(source, entry);
  const emptied = splice(source, colon, Math.max(colon, endOf(source, entry)));
  return withLineAfter(emptied, colon, `${indentOf(source, entry)}  ${line}`);
}

function nested(keys: string[], value: string): Value {
  return keys.reduceRight<Value>((inner, key) => ({ [key]: inner }), value);
}

/** Sets the value at a key path, with any maps on the way. A list, map or alias that is in the way is left as it is. */
export function withValue(source: string, map: YamlMap, [key = "", ...rest]: string[], value: string): string {
  const entry = entryOf(map, key);
  const wanted = nested(rest, value);
  if (!entry) return withNewEntry(source, map, inlineEntries({ [key]: wanted }).join());
  const node = entry.value;
  if (isAlias(node) && rest.length > 0) return source;
  if ((isMap(node) || isSeq(node)) && node.items.length > 0) {
    return isMap(node) && rest.length > 0 ? withValue(source, node, rest, value) : source;
  }
  if (typeof wanted === "string" || map.flow) return withNewValue(source, entry, wanted);
  return withFirstLine(source, entry, inlineEntries(wanted).join());
}

/** Removes a key from the map that is the value of `parentKey`. */
export function withoutKey(source: string, root: YamlMap, parentKey: string, key: string): string {
  const parent = entryOf(root, parentKey);
  const map = parent?.value;
  const entry = isMap(map) ? entryOf(map, key) : undefined;
  if (!parent || !isMap(map) || !entry) return source;
  const [start, end] = [entry.key.range[0], endOf(source, entry)];
  if (map.flow) {
    const commaAfter = /^\s*,[ \t]*/.exec(source.slice(end))?.[0] ?? "";
    const before = commaAfter ? source.slice(0, start) : source.slice(0, start).replace(/,[ \t]*$/, "");
    return before + source.slice(end + commaAfter.length);
  }
  const shorter = splice(source, startOfLine(source, start), startOfNextLine(source, end));
  const colon = afterColon(source, parent);
  return map.items.length > 1 ? shorter : splice(shorter, colon, colon, " {}");
}
