// Takes uncommitted changes to some paths out of a worktree and its index, and puts them back.

import { dirname, join } from "node:path";
import { ancestorsOf, isAtOrBelow, liesIn } from "../common/paths.js";
import type { DiscardStep } from "../generated/plan.js";
import { ABSENT, exists, readEntry } from "../host/files.js";
import { realPath } from "../host/paths.js";
import { restoreMissing, unstage } from "./checkout.js";
import { isBlob, storedBytes } from "./contents.js";
import { git, nulSeparated } from "./run.js";
import { uncommittedIn, type WorktreeStatus } from "./status.js";
import { parseRawDiff } from "./trees.js";
import { inWorktree } from "./worktrees.js";

export type Uncommitted = Pick<DiscardStep, "files" | "staged">;

/** The edited and untracked paths that `isChosen` accepts. An untracked folder stays one path, unless it holds one of `kept`. */
export async function uncommittedPaths(
  status: WorktreeStatus,
  isChosen: (path: string) => boolean,
  kept: string[],
): Promise<string[]> {
  const isWhole = (item: string): boolean =>
    item.endsWith("/") && isChosen(item.slice(0, -1)) && !kept.some((path) => path.startsWith(item));
  const files = await uncommittedIn({ ...status, untracked: status.untracked.filter((item) => !isWhole(item)) });
  const folders = status.untracked.filter(isWhole).map((item) => item.slice(0, -1));
  return [...folders, ...files.filter(isChosen)].filter((path) => !kept.includes(path));
}

/** What the disk and the index have at these paths. A path behind a link that stays is not the worktree's, and is left out. */
export async function observeUncommitted(status: WorktreeStatus, paths: string[]): Promise<Uncommitted> {
  const chosen = new Set(paths);
  const files = [...chosen].sort().flatMap((path) => {
    if (ancestorsOf(path).some((folder) => chosen.has(folder))) return [{ path, entry: ABSENT }];
    const absolute = join(status.path, path);
    return realPath(dirname(absolute)) === dirname(absolute) ? [{ path, entry: readEntry(absolute) }] : [];
  });
  const args = ["diff-index", "--cached", "-z", "--no-renames", "--ignore-submodules", "HEAD"];
  const env = inWorktree(status);
  const isTaken = liesIn(files.map(({ path }) => path));
  const staged = parseRawDiff(await git(status.path, args, { env })).filter(({ path }) => isTaken(path));
  return { files, staged: staged.map(({ path, after }) => ({ path, ...after })) };
}

/** A worktree's status once these paths are as its commit has them. */
export function statusWithout(status: WorktreeStatus, paths: string[]): WorktreeStatus {
  const isGone = liesIn(paths);
  const stays = (item: string): boolean => !isGone(item.replace(/\/$/, ""));
  return { ...status, edited: status.edited.filter(stays), untracked: status.untracked.filter(stays) };
}

/** Whether the status lists anything at or below these paths. */
export function hasUncommitted({ edited, untracked }: WorktreeStatus, paths: string[]): boolean {
  return [...edited, ...untracked].some((item) => paths.some((path) => isAtOrBelow(path, item)));
}

/** Clears skip-worktree on those of these files that are on disk, or git would not write them again. */
async function clearSkipWorktree(worktree: string, files: Uncommitted["files"]): Promise<void> {
  const present = new Set(files.filter(({ entry }) => entry.kind !== "absent").map(({ path }) => `S ${path}`));
  const marked = nulSeparated(await git(worktree, ["ls-files", "-t", "-z"])).filter((entry) => present.has(entry));
  const input = marked.map((entry) => `${entry.slice(2)}\0`).join("");
  if (input) await git(worktree, ["update-index", "--no-skip-worktree", "-z", "--stdin"], { input });
}

/** Gives the paths the versions of HEAD. What was on disk goes to `setAside`, and then a staged version that differs from it. */
export async function discard(
  worktree: string,
  { files, staged }: Uncommitted,
  setAside: (path: string) => void,
): Promise<void> {
  const onlyStaged = staged.filter(({ path, id }) => id && !isBlob(storedBytes(join(worktree, path)), id));
  await clearSkipWorktree(worktree, files);
  for (const { path, entry } of files) if (entry.kind !== "absent") setAside(join(worktree, path));
  await restoreMissing(worktree, onlyStaged);
  for (const path of onlyStaged.map((file) => join(worktree, file.path))) if (exists(path)) setAside(path);
  await unstage(worktree, staged);
  await restoreMissing(worktree, files);
}

/** Puts these versions in the index. One without an id is a staged deletion. */
export async function restage(worktree: string, staged: Uncommitted["staged"]): Promise<void> {
  if (staged.length === 0) return;
  const input = staged.map(({ path, mode = "0", id = "0".repeat(40) }) => `${mode} ${id}\t${path}\0`).join("");
  await git(worktree, ["update-index", "-z", "--index-info"], { input });
}
