import { join } from "node:path";
import { WopalError } from "../common/errors.js";
import { removeTree } from "../host/disk.js";
import { exists, listFolder, statOf, writeNewFile } from "../host/files.js";
import { walk } from "../host/walk.js";
import { gitFolderOf } from "./worktrees.js";

// A killed git leaves lock files that stop every later one. Only remove those that wopal's own call can have left.

/** A running git holds a lock of a reftable for far less than this. */
const STALE_MILLISECONDS = 2000;
const POLL_MILLISECONDS = 20;

/** All refs of a reftable share its locks, so one may be that of a running git. It goes only once it is stale. */
function removeReftableLocks(gitFolder: string): void {
  const folder = join(gitFolder, "reftable");
  for (const name of listFolder(folder).filter((file) => file.endsWith(".lock"))) {
    const lock = join(folder, name);
    const since = statOf(lock)?.mtimeMs;
    if (since === undefined) continue;
    const staleAt = Math.min(since, Date.now()) + STALE_MILLISECONDS;
    const isHeld = (): boolean => statOf(lock)?.mtimeMs === since;
    while (isHeld() && Date.now() < staleAt)
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, POLL_MILLISECONDS);
    if (isHeld()) removeTree(lock);
  }
}

/** Removes the locks of these files or refs of a git folder, such as `config` or `refs/heads/main`. */
export function removeLocksIn(gitFolder: string, ...names: string[]): void {
  for (const name of names) removeTree(join(gitFolder, `${name}.lock`));
  if (names.some((name) => /^(refs\/|[A-Z_]+$)/.test(name))) removeReftableLocks(gitFolder);
}

/** The same, for a repository or linked worktree. */
export function removeLocks(worktree: string, ...names: string[]): void {
  removeLocksIn(gitFolderOf(worktree), ...names);
}

export async function removeLocksBelow(folder: string): Promise<void> {
  for (const { path } of await walk(folder)) if (path.endsWith(".lock")) removeTree(join(folder, path));
}

/** Git takes the lock of the packed refs to delete any ref, and that of a reftable to change any. */
export function removePackedRefsLock(gitFolder: string): void {
  for (const name of ["packed-refs.new", "packed-refs.lock"]) removeTree(join(gitFolder, name));
  removeReftableLocks(gitFolder);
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

export function hasMarker(worktree: string, token: string): boolean {
  return exists(join(gitFolderOf(worktree), token));
}

/** Runs `cleanUp` only if `withMarker` began with this token and did not finish. */
export async function ifInterrupted(worktree: string, token: string, cleanUp: () => unknown): Promise<void> {
  if (!hasMarker(worktree, token)) return;
  await cleanUp();
  removeTree(join(gitFolderOf(worktree), token));
}
