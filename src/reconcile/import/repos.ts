import { join } from "node:path";
import { hasCode } from "../../common/errors.js";
import { readEntry, readText } from "../../host/files.js";
import { STRUCTURE_FILE, WORKTREE } from "../../host/home.js";
import { containedPath } from "../../host/paths.js";
import { readRemotes } from "../../host/remotes.js";
import { listedPaths } from "../../structure/edit.js";
import { declaredAddress } from "./address.js";

function listedIn(root: string): string[] {
  try {
    return listedPaths(readText(join(root, STRUCTURE_FILE)) ?? "").flatMap((path) => containedPath(path) ?? []);
  } catch (error) {
    // The plan says what is wrong with the file.
    if (hasCode(error, "STRUCTURE_INVALID")) return [];
    throw error;
  }
}

/** The clones that a space's STRUCTURE.md lists, with their addresses. One with no `origin` cannot be cloned again. */
export async function findRepos(root: string, folder: string): Promise<[path: string, url: string][]> {
  const clones = listedIn(root).filter(
    (path) => !path.startsWith(`${WORKTREE}/`) && readEntry(join(root, path, ".git")).kind === "folder",
  );
  const found = clones.map(async (path): Promise<[string, string][]> => {
    // A damaged repository is its owner's business.
    const url = (await readRemotes(join(root, path)).catch(() => undefined))?.get("origin");
    return url ? [[path, declaredAddress(url, join(root, path), folder)]] : [];
  });
  return (await Promise.all(found)).flat();
}
