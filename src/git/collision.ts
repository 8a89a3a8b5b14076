// The one check of what a change to a worktree's files would cost. A plan makes it, and the step makes it again.

import { lstatSync } from "node:fs";
import { join } from "node:path";
import { isDisposable } from "../common/disposable.js";
import { ancestorsOf, liesIn } from "../common/paths.js";
import { removeEntry } from "../host/disk.js";
import { exists, listFolder, unlessAbsent } from "../host/files.js";
import { walkEntries } from "../host/walk.js";
import { editedByContent, filteredFiles, indexOf } from "./contents.js";
import type { Operation, WorktreeStatus } from "./status.js";
import { SUBMODULE_MODE, type TreeChange } from "./trees.js";

/** Why a worktree cannot take a change. */
export type WorktreeBlocker =
  | { kind: "operation"; operation: Operation }
  | { kind: "other-branch"; branch?: string }
  | { kind: "uncommitted" | "unmerged" | "in-the-way"; files: string[] };

/** The blocker for a worktree that is on another branch, in the middle of a merge or the like, or has conflicts. */
export function branchBlocker(status: WorktreeStatus, branch: string): WorktreeBlocker | undefined {
  if (status.operation) return { kind: "operation", operation: status.operation };
  // `git stash pop` leaves conflicts with no operation under way.
  if (status.unmerged.length > 0) return { kind: "unmerged", files: status.unmerged };
  return status.branch === branch ? undefined : { kind: "other-branch", branch: status.branch };
}

function isFolder(worktree: string, path: string): boolean {
  return unlessAbsent(() => lstatSync(join(worktree, path)))?.isDirectory() ?? false;
}

function isRemoval({ before, after }: TreeChange): boolean {
  return before !== undefined && !after;
}

/**
 * What git does not track, at, above or below the paths where changes put something. Git itself would overwrite an
 * ignored file, and delete a submodule's folder with all that is in it. A repository or a cache counts as one item.
 */
function inTheWay(worktree: string, changes: TreeChange[]): string[] {
  const tracked = new Set(changes.filter(({ before }) => before).map(({ path }) => path));
  const trackedFolders = new Set([...tracked].flatMap(ancestorsOf));
  const isOneItem = (folder: string): boolean =>
    exists(join(worktree, folder, ".git")) || (isDisposable(folder) && !trackedFolders.has(folder));
  const below = (folder: string): string[] => {
    if (isOneItem(folder)) return [folder];
    return [...walkEntries(worktree, (path) => !isOneItem(path), `${folder}/`)]
      .filter(({ path, kind }) => (kind === "folder" ? isOneItem(path) : !tracked.has(path)))
      .map(({ path }) => path);
  };

  const found = changes.flatMap((change) => {
    const { path, before, after } = change;
    // Git leaves a folder alone when it removes the path, or only records another commit of a submodule.
    if (isRemoval(change) || (before?.mode === SUBMODULE_MODE && after?.mode === SUBMODULE_MODE)) return [];
    const first = [...ancestorsOf(path), path].find((step) => !isFolder(worktree, step));
    if (first === undefined) return below(path);
    return !tracked.has(first) && exists(join(worktree, first)) ? [first] : [];
  });
  return [...new Set(found)].sort();
}

/** What no commit has, and these changes to a worktree would remove or replace. */
export async function collision(status: WorktreeStatus, changes: TreeChange[]): Promise<WorktreeBlocker | undefined> {
  const paths = changes.map(({ path }) => path);
  const [isChanged, folders] = [liesIn(paths), new Set(paths.flatMap(ancestorsOf))];
  const reported = status.edited.filter((path) => isChanged(path) || folders.has(path));
  const edited = reported.length > 0 ? reported : await editedByContent(status, changes);
  if (edited.length > 0) return { kind: "uncommitted", files: edited };
  const files = inTheWay(status.path, changes).filter((path) => !isDisposable(path));
  return files.length > 0 ? { kind: "in-the-way", files } : undefined;
}

/** The caches that would be all that is left of a folder which these changes remove. */
async function leftoverCaches(status: WorktreeStatus, changes: TreeChange[]): Promise<string[]> {
  const removed = new Set(changes.filter(isRemoval).map(({ path }) => path));
  const filled = new Set(changes.filter((change) => !isRemoval(change)).flatMap(({ path }) => ancestorsOf(path)));
  const folders = [...new Set([...removed].flatMap(ancestorsOf))].filter((folder) => !filled.has(folder));
  const caches: string[] = [];
  // Innermost first, since a folder goes only if those in it do.
  for (const folder of folders.sort((a, b) => b.length - a.length)) {
    if (![...ancestorsOf(folder), folder].every((step) => isFolder(status.path, step))) continue;
    const left = listFolder(join(status.path, folder))
      .map((name) => `${folder}/${name}`)
      .filter((path) => !removed.has(path));
    if (!left.every(isDisposable)) continue;
    caches.push(...left);
    removed.add(folder);
  }
  if (caches.length === 0) return [];
  const tracked = new Set([...(await indexOf(status)).keys()].flatMap((path) => [path, ...ancestorsOf(path)]));
  return caches.filter((path) => !tracked.has(path));
}

/**
 * Takes away what is nobody's work, yet would stop git or outlast its folder, and backs up what a filter hides from git.
 * Call it once `collision` finds nothing.
 */
export async function makeRoom(
  status: WorktreeStatus,
  changes: TreeChange[],
  { setAside, backUp }: Record<"setAside" | "backUp", (path: string) => void>,
): Promise<void> {
  for (const path of await filteredFiles(status.path, changes)) backUp(join(status.path, path));
  const caches = [...inTheWay(status.path, changes).filter(isDisposable), ...(await leftoverCaches(status, changes))];
  for (const path of caches.map((cache) => join(status.path, cache))) if (exists(path)) setAside(path);
  // Git refuses to replace a file that it takes for edited, but not a missing one. HEAD has every byte of these.
  const changed = new Set(changes.map(({ path }) => path));
  for (const path of status.unnormalized) if (changed.has(path)) removeEntry(join(status.path, path));
}
