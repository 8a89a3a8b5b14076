import type { Dirent } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { hasCode } from "../common/errors.js";
import { compareText } from "../common/text.js";

export interface Found {
  /** From the walked folder, in the spelling `a/b`. */
  path: string;
  kind: "file" | "link" | "folder" | "special";
}

function kindOf(entry: Dirent): Found["kind"] {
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
    const entries = await readdir(join(root, prefix), { withFileTypes: true }).catch((error) =>
      hasCode(error, "ENOENT") ? [] : Promise.reject(error),
    );
    const found = entries
      .filter(({ name }) => !skippedNames.includes(name))
      .map((entry): Found => ({ path: prefix + entry.name, kind: kindOf(entry) }));
    const deeper = found.filter(({ kind }) => kind === "folder").map(({ path }) => below(`${path}/`));
    return found.concat(...(await Promise.all(deeper)));
  };
  return (await below("")).sort((a, b) => compareText(a.path, b.path));
}
