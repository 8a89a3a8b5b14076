// Compares files with git's versions by content. `git status` alone errs both ways: it omits an edit to a file that is
// marked assume-unchanged or skip-worktree, and lists an untouched file whose blob disagrees with `.gitattributes`.

import { createHash } from "node:crypto";
import { lstatSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { fileMode, unlessAbsent } from "../host/files.js";
import { bytesOf, type Content, hashed, readContent } from "../host/large-files.js";
import { git, nulSeparated, runGit } from "./run.js";
import { checkedOutContent, SUBMODULE_MODE, type TreeChange } from "./trees.js";
import { inWorktree, type WorktreePlace } from "./worktrees.js";

/** What git would store for a file or link, before any conversion. Nothing for anything else. */
export function storedBytes(path: string): Content | undefined {
  const stats = unlessAbsent(() => lstatSync(path));
  if (stats?.isSymbolicLink()) return readlinkSync(path, "buffer");
  return stats?.isFile() ? readContent(path) : undefined;
}

export function isBlob(bytes: Content | undefined, id: string): boolean {
  const hash = createHash(id.length === 40 ? "sha1" : "sha256");
  return bytes !== undefined && hashed(hash.update(`blob ${bytes.length}\0`), bytes) === id;
}

/** The object id of each path in the index. */
export async function indexOf(place: WorktreePlace): Promise<Map<string, string>> {
  const records = nulSeparated(await git(place.path, ["ls-files", "--stage", "-z"], { env: inWorktree(place) }));
  return new Map(records.map((record) => [record.slice(record.indexOf("\t") + 1), record.split(" ")[1] ?? ""]));
}

/** Those of these tracked files that differ from the index, whatever its flags and times say. Most need no git process. */
export async function editedByContent(place: WorktreePlace, changes: TreeChange[]): Promise<string[]> {
  const contentOf = (path: string): Content | undefined => storedBytes(join(place.path, path));
  const suspects = changes.filter(({ path, before }) => {
    const bytes = before && contentOf(path);
    return before && bytes && !isBlob(bytes, before.id);
  });
  if (suspects.length === 0) return [];

  const [env, index] = [inWorktree(place), await indexOf(place)];
  const differing = suspects.filter(({ path }) => index.has(path) && !isBlob(contentOf(path), index.get(path) ?? ""));
  const isConvertible = ({ path, before }: TreeChange): boolean =>
    before?.mode !== SUBMODULE_MODE && lstatSync(join(place.path, path)).isFile();
  const files = differing.filter(isConvertible).map(({ path }) => path);
  // Line ends and filters may explain the difference, in either direction.
  const input = files.map((path) => `"${path.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"\n`).join("");
  const options = { env, input, config: ["core.safecrlf=false"] };
  const ids = input ? (await git(place.path, ["hash-object", "--stdin-paths"], options)).split("\n") : [];
  const edited = files.map(async (path, n) => {
    const id = index.get(path) ?? "";
    if (ids[n] === id) return [];
    const { stdout } = await runGit(place.path, ["cat-file", "--filters", `--path=${path}`, id], { env });
    const content = contentOf(path);
    return content && bytesOf(content).equals(stdout) ? [] : [path];
  });
  const others = differing.filter((change) => !isConvertible(change)).map(({ path }) => path);
  return [...others, ...(await Promise.all(edited)).flat()];
}

/**
 * The files among these that hold more than git can write again. Git calls such a file unedited if a clean filter
 * drops the difference, as nbstripout does with a notebook's output.
 */
export async function filteredFiles(worktree: string, changes: TreeChange[]): Promise<string[]> {
  const found = changes.map(async ({ path, before }) => {
    const bytes = fileMode(join(worktree, path)) === undefined ? undefined : storedBytes(join(worktree, path));
    if (!before || !bytes || before.mode === SUBMODULE_MODE || isBlob(bytes, before.id)) return [];
    return bytesOf(bytes).equals(await checkedOutContent(worktree, path, before)) ? [] : [path];
  });
  return (await Promise.all(found)).flat();
}
