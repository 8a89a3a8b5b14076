import { dirname, join } from "node:path";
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
import type { Entry } from "../generated/plan.js";
import { ABSENT, exists, fileEntry, isVacant, readBytes, readText, statOf } from "../host/files.js";
import { displayPath, fileLabel, realPath } from "../host/paths.js";
import { BLANK_YAML } from "./create.js";
import { type ManifestFlags, presumedHome } from "./flags.js";
import { loadManifestAt, notFound } from "./load.js";
import { findLocal, LOCAL_OVERLAYS, localToEdit } from "./local.js";
import type { Additions, DeclaredOverlay, Manifest, Space } from "./model.js";
import { type Format, formatOf, readManifestFile } from "./read/index.js";
import { treeAt } from "./read/tree.js";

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

/** A new text for the manifest, to be written as the first change of a plan. */
export interface PendingEdit {
  /** The manifest, which is the default, or its local file. */
  path?: string;
  summary: string;
  text: string;
  /** The file as it was read. The edit is refused once the file differs from that. */
  before: Entry;
}

export interface Revision {
  /** As it will be after the edit. */
  manifest: Manifest;
  /** For the plan's request. Absent when the file already says the same. */
  manifestEdit?: PendingEdit;
}

/** Refuses an edit that is meant for the other one of the manifest and its local file. */
async function requireRightFile(path: string, edits: ManifestEdit[], flags: ManifestFlags): Promise<void> {
  const localPath = findLocal(path);
  if (!flags.local && !localPath) return;
  const [shared, local] = await Promise.all(
    [path, localPath].map((file) => (file && exists(file) ? readManifestFile(file, presumedHome(flags)) : undefined)),
  );
  const refuse = (keyPath: string[], file = path): never => {
    throw new WopalError("USAGE", {
      place: fileLabel(file),
      cause: `${keyPath.join(".")} is declared in this file`,
      next: flags.local ? "Leave out --local to change it for everyone." : "Add --local.",
    });
  };
  for (const { keyPath, value } of edits) {
    const isRemoval = value === undefined;
    if (flags.local) {
      if (isRemoval && treeAt(shared, keyPath) && !treeAt(local, keyPath)) refuse(keyPath);
      continue;
    }
    const owner = isRemoval ? keyPath : keyPath.length > 2 ? keyPath.slice(0, 2) : undefined;
    if (owner && treeAt(local, owner) && !treeAt(shared, owner)) refuse(owner, localPath);
    // The local entry would win, and so keep the shared one from being pinned.
    if (!isRemoval && keyPath[2] === "skills" && treeAt(local, keyPath)) refuse(keyPath, localPath);
  }
}

/**
 * Edits a manifest in memory, or with `--local` its local file, and checks the result. Nothing is written. Only a YAML
 * file may not exist yet.
 */
export async function reviseManifest(
  path: string,
  summary: string,
  edits: ManifestEdit[],
  flags: ManifestFlags,
): Promise<Revision> {
  if (edits.length === 0 && exists(path)) return { manifest: await loadManifestAt(path, flags) };
  if (flags.local && !exists(path)) throw notFound(presumedHome(flags));
  await requireRightFile(path, edits, flags);
  const edited = flags.local ? localToEdit(path) : path;
  const saved = readBytes(edited);
  const former = saved?.toString();
  const text = await editManifest(edited, former ?? (flags.local ? BLANK_LOCAL : BLANK_YAML), edits);
  const manifest = await loadManifestAt(path, flags, { path: edited, text });
  if (text === former) return { manifest };
  return { manifest, manifestEdit: { path: edited, summary, text, before: saved ? fileEntry(saved) : ABSENT } };
}

const BLANK_LOCAL = "# Your own additions to the manifest beside this file. Keep it out of git.\n\n";

/** Of a layer's overlays, those of the file that the command edits. `layerPath` is where the manifest declares the layer. */
export function editableOverlays(
  manifest: Manifest,
  { overlays }: Additions,
  ...layerPath: string[]
): DeclaredOverlay[] {
  return overlays.filter(({ key }) => !manifest.local?.declares(...layerPath, ...key) === !manifest.editsLocal);
}

export function spaceOverlays(manifest: Manifest, space: Space): DeclaredOverlay[] {
  return editableOverlays(manifest, space, "spaces", space.name);
}

/** The overlay that a command gives a layer which has none. */
export function defaultOverlay({ editsLocal }: Manifest, name: string): string {
  return `${editsLocal ? LOCAL_OVERLAYS : "./layers"}/${name}`;
}

/** The overlay folder that commands write to: a space's last, else the one that it would get beside the manifest. */
export function overlayFolder(manifest: Manifest, space: Space): string {
  const last = spaceOverlays(manifest, space).at(-1);
  return last?.folder ?? realPath(join(dirname(manifest.path), defaultOverlay(manifest, space.name)));
}

/** The edit that gives a space an overlay, unless it has one. `purpose` goes into the error if the folder is taken. */
export function overlayDeclaration(manifest: Manifest, space: Space, purpose = ""): ManifestEdit[] {
  if (spaceOverlays(manifest, space).length > 0) return [];
  const folder = overlayFolder(manifest, space);
  if (isVacant(folder))
    return [{ keyPath: ["spaces", space.name, "overlay"], value: defaultOverlay(manifest, space.name) }];
  throw new WopalError("OVERLAY_INVALID", {
    place: manifest.placeOf("spaces", space.name),
    cause: `the space has no overlay${purpose && ` ${purpose}`}, and ${displayPath(folder)} is taken`,
    next: "Declare that folder or another as its `overlay`, then run the command again.",
  });
}

/** Shell completion must be quick, so it does not parse a larger manifest. */
const MAX_BYTES = 1024 * 1024;

/** The keys and literal values in a manifest's text. Values that a script computes are missing. */
export interface ManifestLiterals {
  keys(...keyPath: string[]): string[];
  text(...keyPath: string[]): string | undefined;
}

export const NO_LITERALS: ManifestLiterals = { keys: () => [], text: () => undefined };

/** Reads a manifest without running or checking it, so it is safe on anybody's. */
export async function readLiterals(path: string): Promise<ManifestLiterals> {
  const text = (statOf(path)?.size ?? 0) > MAX_BYTES ? "" : (readText(path) ?? "");
  const root = (await outlineParser(formatOf(path)))(text);
  const at = (keyPath: string[]): Outline | undefined =>
    keyPath.reduce((map, key) => map?.members.findLast((member) => member.key === key)?.value, root);
  return {
    keys: (...keyPath) => at(keyPath)?.members.flatMap(({ key }) => key ?? []) ?? [],
    text: (...keyPath) => {
      const value = at(keyPath);
      return value?.kind === "literal" ? text.slice(value.start, value.end).replace(/^["']|["']$/g, "") : undefined;
    },
  };
}
