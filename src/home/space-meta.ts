import { join } from "node:path";
import { WopalError } from "../common/errors.js";
import type { JsonObject } from "../common/json.js";
import { readText } from "../host/files.js";
import { parseSettings } from "../host/jsonc.js";
import { META_FILE } from "./layout.js";

export const META_VERSION = 3;

/** `.wopal-space/space-meta.json`: a space's type and selection, as the ecosystem's tools record them. */
export interface SpaceMeta {
  type?: string;
  include: string[];
  exclude: string[];
  /** All of it, with the keys that wopal does not know. */
  document: JsonObject;
}

export function parseSpaceMeta(path: string, text: string): SpaceMeta {
  const document = parseSettings(path, text);
  const { version, type, include, exclude } = document;
  if (typeof version === "number" && version > META_VERSION) {
    const cause = `it is of format ${version}, and this wopal reads ${META_VERSION}`;
    throw new WopalError("SETTINGS_INVALID", { place: path, cause, next: "Upgrade wopal." });
  }
  const items = (list: unknown): string[] => (Array.isArray(list) ? list.map(String) : []);
  return {
    type: typeof type === "string" ? type : undefined,
    include: items(include),
    exclude: items(exclude),
    document,
  };
}

/** What a space's root has on record, if anything. */
export function readSpaceMeta(root: string): SpaceMeta | undefined {
  const path = join(root, META_FILE);
  const text = readText(path);
  return text === undefined ? undefined : parseSpaceMeta(path, text);
}
