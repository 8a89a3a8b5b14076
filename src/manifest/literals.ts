import type { Outline } from "../common/splice.js";
import { readText, statOf } from "../host/files.js";
import { outlineParser } from "./edit.js";
import { formatOf } from "./read/index.js";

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
