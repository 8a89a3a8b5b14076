import { join } from "node:path";
import { WopalError } from "../common/errors.js";
import { removeTree } from "../host/disk.js";
import { exists, writeNewFile } from "../host/files.js";
import { walk } from "../host/walk.js";
import { gitFolderOf } from "./worktrees.js";

// A killed git leaves lock files that stop every later one. Only remove those that wopal's own call can have left.

/** Removes the locks of these files of a repository or linked worktree, such as `config` or `refs/heads/main`. */
export function removeLocks(worktree: string, ...names: string[]): void {
  for (const name of names) removeTree(join(gitFolderOf(worktree), `${name}.lock`));
}

export async function removeLocksBelow(folder: string): Promise<void> {
  for (const { path } of await walk(folder)) if (path.endsWith(".lock")) removeTree(join(folder, path));
}

/** Git takes this lock to delete any ref. */
export function removePackedRefsLock(gitFolder: string): void {
  for (const name of ["packed-refs.new", "packed-refs.lock"]) removeTree(join(gitFolder, name));
}

export function requireIndexUnlocked(worktree: string): void {
  const place = join(gitFolderOf(worktree), "index.lock");
  if (!exists(place)) return;
  const next = "If none is running, delete the file.";
  throw new WopalError("BUSY", { place, cause: "another git is at work in this worktree", next });
}

/** Keeps a marker file, named `token`, until `work` succeeds. It proves that locks and half-written files are wopal's. */
export async function withMarker(worktree: string, token: string, work: () => Promise<void>): Promise<void> {
  writeNewFile(join(gitFolderOf(worktree), token), "");
  await work();
  removeTree(join(gitFolderOf(worktree), token));
}

/** Runs `cleanUp` only if `withMarker` began with this token and did not finish. */
export async function ifInterrupted(worktree: string, token: string, cleanUp: () => unknown): Promise<void> {
  const marker = join(gitFolderOf(worktree), token);
  if (!exists(marker)) return;
  await cleanUp();
  removeTree(marker);
}
