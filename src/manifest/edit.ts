import { WopalError } from "../common/errors.js";
import { splitBom } from "../common/text.js";
import { fileLabel } from "../host/paths.js";
import { addInBlock, blockText, removeInBlock, replaceInBlock } from "./edit/block.js";
import { addInBraces, removeInBraces, replaceInBraces } from "./edit/braces.js";
import { outlineJson } from "./edit/json.js";
import { type LiteralStyle, memberText } from "./edit/literal.js";
import { indentUnit, type Member, type Outline } from "./edit/outline.js";
import { outlineYaml } from "./edit/yaml.js";
import { type Format, formatOf } from "./format.js";

export interface ManifestEdit {
  keyPath: string[];
  /** `undefined` removes the key. */
  value: unknown;
}

/** What reads the keys of a manifest's text, without running it. */
export async function outlinerFor(format: Format): Promise<(text: string) => Outline | undefined> {
  if (format === "ts") return (await import("./edit/script.js")).outlineScript;
  return format === "yaml" ? outlineYaml : outlineJson;
}

/** Gives a manifest's text with keys set or removed. Every byte outside those keys stays. */
export async function editManifest(path: string, text: string, edits: ManifestEdit[]): Promise<string> {
  const format = formatOf(path);
  const outlineOf = await outlinerFor(format);
  const [bom, body] = splitBom(text);
  let edited: string | undefined = body;
  if (format === "json" && edited.trim() === "") edited = "{}\n";
  let root = outlineOf(edited);
  for (const { keyPath, value } of edits) {
    edited = root && editMap(edited, root, keyPath, value, styleOf(format, edited));
    root = edited === undefined ? undefined : outlineOf(edited);
    if (edited === undefined || !root) throw notEditable(path, keyPath, edits);
  }
  return bom + edited;
}

function styleOf(format: Format, text: string): LiteralStyle {
  return {
    json: format === "json",
    singleQuotes: format === "ts" && text.split("'").length > text.split('"').length,
    unit: format === "yaml" ? undefined : indentUnit(text),
  };
}

/** Gives nothing where the text does not tell what the edit would do. */
function editMap(
  text: string,
  map: Outline,
  [key = "", ...below]: string[],
  value: unknown,
  style: LiteralStyle,
  owner?: Member,
): string | undefined {
  if (map.kind !== "braces" && map.kind !== "block") return undefined;
  const index = map.members.findLastIndex((member) => member.key === key);
  const member = map.members[index];
  const lastSpread = map.members.findLastIndex((member) => member.key === undefined);
  const overridesSpread = !member && below.length === 0 && value !== undefined;
  const removes = value === undefined && below.length === 0;
  if ((lastSpread > index && !overridesSpread) || (lastSpread >= 0 && removes && member)) return undefined;

  if (member && below.length > 0 && member.value.kind !== "literal") {
    return editMap(text, member.value, below, value, style, member);
  }
  if (value === undefined) return member && removes ? remove(text, map, member, owner) : text;
  const whole = nested(below, value);
  if (map.kind === "block") return member ? replaceInBlock(text, member, whole) : addInBlock(text, map, key, whole);
  return member ? replaceInBraces(text, member, whole, style) : addInBraces(text, map, key, whole, style);
}

function remove(text: string, map: Outline, member: Member, owner?: Member): string {
  if (map.kind === "braces") return removeInBraces(text, map, member);
  const without = removeInBlock(text, member);
  // With nothing under it, the owner's key would count as absent.
  return owner && map.members.length === 1
    ? replaceInBlock(without, { ...owner, end: owner.valueStart ?? owner.end }, {})
    : without;
}

function nested(keyPath: string[], value: unknown): unknown {
  return keyPath.reduceRight((inner, key) => ({ [key]: inner }), value);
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
