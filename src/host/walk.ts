import type { Dirent } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { hasCode } from "../common/errors.js";
import { compareText } from "../common/text.js";
import { exists } from "./files.js";

export interface Found {
  /** From the walked folder, in the spelling `a/b`. */
  path: string;
  /** `unreadable`: its name is not UTF-8, so `path` does not lead to it. */
  kind: "file" | "link" | "folder" | "special" | "unreadable";
}

/** Node puts U+FFFD for the bytes of a name that are not UTF-8, and then finds nothing under that name. */
export function isUnreadableName(path: string): boolean {
  return path.includes("\ufffd") && !exists(path);
}

function kindOf(entry: Dirent, folder: string): Found["kind"] {
  if (isUnreadableName(`${folder}/${entry.name}`)) return "unreadable";
  if (entry.isSymbolicLink()) return "link";
  if (entry.isDirectory()) return "folder";
  return entry.isFile() ? "file" : "special";
}

/**
 * Everything below a folder, sorted, so that a folder comes before what it holds. Links are not followed. A glob would
 * pass over names with a line break, and this listing decides what counts as someone's work.
 */
export async function walk(root: string, skippedNames: string[] = []): Promise<Found[]> {
  const below = async (prefix: string): Promise<Found[]> => {
    const folder = join(root, prefix);
    const entries = await readdir(folder, { withFileTypes: true }).catch((error) =>
      hasCode(error, "ENOENT") ? [] : Promise.reject(error),
    );
    const found = entries
      .filter(({ name }) => !skippedNames.includes(name))
      .map((entry): Found => ({ path: prefix + entry.name, kind: kindOf(entry, folder) }));
    const deeper = found.filter(({ kind }) => kind === "folder").map(({ path }) => below(`${path}/`));
    return found.concat(...(await Promise.all(deeper)));
  };
  return (await below("")).sort((a, b) => compareText(a.path, b.path));
}
