import { type Node, type ParseError, parseTree } from "jsonc-parser";
import { WopalError } from "../common/errors.js";
import {
  blockText,
  indentUnit,
  type Member,
  memberText,
  type Outline,
  type SpliceStyle,
  spliceKey,
} from "../common/splice.js";
import { splitBom } from "../common/text.js";
import { outlineYaml } from "../common/yaml.js";
import { fileLabel } from "../host/paths.js";
import { type Format, formatOf } from "./read/index.js";

export interface ManifestEdit {
  keyPath: string[];
  /** `undefined` removes the key. */
  value: unknown;
}

/** The parser that finds the keys in a manifest's text without running it. */
export async function outlineParser(format: Format): Promise<(text: string) => Outline | undefined> {
  if (format === "ts") return (await import("./read/script-outline.js")).outlineScript;
  return format === "yaml" ? outlineYaml : outlineJson;
}

/** Gives a manifest's text with keys set or removed. Every byte outside those keys stays. */
export async function editManifest(path: string, text: string, edits: ManifestEdit[]): Promise<string> {
  const format = formatOf(path);
  const outlineOf = await outlineParser(format);
  const [bom, body] = splitBom(text);
  let edited: string | undefined = body;
  if (format === "json" && edited.trim() === "") edited = "{}\n";
  let root = outlineOf(edited);
  for (const { keyPath, value } of edits) {
    edited = root && spliceKey(edited, root, keyPath, value, styleOf(format, edited));
    root = edited === undefined ? undefined : outlineOf(edited);
    if (edited === undefined || !root) throw notEditable(path, keyPath, edits);
  }
  return bom + edited;
}

function styleOf(format: Format, text: string): SpliceStyle {
  return {
    json: format === "json",
    singleQuotes: format === "ts" && text.split("'").length > text.split('"').length,
    unit: format === "yaml" ? undefined : indentUnit(text),
  };
}

function notEditable(path: string, keyPath: string[], edits: ManifestEdit[]): WopalError {
  const format = formatOf(path);
  const instruction = ({ keyPath, value }: ManifestEdit): string => {
    if (value === undefined) return `Remove ${keyPath.join(".")}.`;
    const key = keyPath.at(-1) ?? "";
    const lines = format === "yaml" ? blockText({ [key]: value }) : `${memberText(key, value, styleOf(format, ""))},`;
    return `Add ${keyPath.length > 1 ? `under ${keyPath.slice(0, -1).join(".")}` : "at the top level"}:\n${lines.replace(/^/gm, "  ")}`;
  };
  return new WopalError("MANIFEST_NOT_EDITABLE", {
    place: fileLabel(path),
    cause: `${keyPath.join(".")} is not written out plainly, so wopal cannot edit it`,
    next: [...edits.map(instruction), "Then run `wopal apply`."].join("\n"),
  });
}

function outlineJson(text: string): Outline | undefined {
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
