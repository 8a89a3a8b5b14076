import { join } from "node:path";
import { ancestorsOf } from "../common/paths.js";
import { removeEntry, removeTree } from "../host/disk.js";
import { exists, isVacant, readEntry } from "../host/files.js";
import { bytesOf } from "../host/large-files.js";
import { isDirect } from "../host/paths.js";
import { isBlob, storedBytes } from "./contents.js";
import { ifInterrupted, removeLocks, requireIndexUnlocked, withMarker } from "./locks.js";
import { git } from "./run.js";
import type { TreeChange } from "./trees.js";
import { changesBetween, checkedOutContent, parseRawDiff, SUBMODULE_MODE, sameVersion } from "./trees.js";

/** What cleaning up after an interrupted call needs. */
export interface Recovery {
  /** The name of the call's marker file. */
  token: string;
  backUp(path: string): void;
}

/** A move of a branch that is checked out. */
export interface CheckoutMove {
  worktree: string;
  branch: string;
  before: string;
  after: string;
  /** `after` need not contain `before`. */
  rewinds?: boolean;
}

/** Without this, `read-tree` and `sparse-checkout` take a file that was only touched for an edited one. */
export async function refreshIndex(worktree: string): Promise<void> {
  await git(worktree, ["update-index", "-q", "--refresh"], { okExitCodes: [1] });
}

async function fastForward({ worktree, after }: CheckoutMove): Promise<void> {
  const flags = ["--ff-only", "--no-overwrite-ignore", "--no-autostash", "--no-verify-signatures", "--no-stat"];
  await git(worktree, ["merge", ...flags, after], { env: { GIT_REFLOG_ACTION: "wopal apply" } });
}

/** Files first and the branch last, as in a fast-forward, so that one way of backing out serves both. */
async function rewind({ worktree, branch, before, after }: CheckoutMove): Promise<void> {
  await refreshIndex(worktree);
  await git(worktree, ["read-tree", "-m", "-u", before, after]);
  await git(worktree, ["update-ref", "-m", "wopal undo", `refs/heads/${branch}`, after, before]);
}

/** Moves the branch, the index and the files, after `prepare`. The caller has checked that this overwrites no work. */
export function moveCheckout(move: CheckoutMove, token: string, prepare: () => Promise<void>): Promise<void> {
  requireIndexUnlocked(move.worktree);
  return withMarker(move.worktree, token, async () => {
    await prepare();
    await (move.rewinds ? rewind(move) : fastForward(move));
  });
}

/** Whether a path is absent, or has all or the first part of what a checkout of `after` writes there. */
async function holdsOnlyIncoming(
  worktree: string,
  { path, after }: TreeChange,
  { backUp }: Recovery,
): Promise<boolean> {
  const absolute = join(worktree, path);
  const entry = readEntry(absolute);
  if (entry.kind === "absent" || entry.kind === "folder" || !isDirect(absolute)) return true;
  const present = storedBytes(absolute);
  if (!after || !present || after.mode === SUBMODULE_MODE) return false;
  if (isBlob(present, after.id)) return true;
  // Git makes a link in one move.
  if (entry.kind === "link") return false;
  const incoming = await checkedOutContent(worktree, path, after);
  const isStart = incoming.subarray(0, present.length).equals(bytesOf(present));
  // A file that git did not finish looks like one whose end a person has cut off since.
  if (isStart && present.length > 0 && present.length < incoming.length) backUp(absolute);
  return isStart;
}

/** Deletes what a checkout of these changes may have written, and gives the changes that nobody has edited since. */
export async function removeIncoming(
  worktree: string,
  changes: TreeChange[],
  recovery: Recovery,
): Promise<TreeChange[]> {
  const isUnedited = await Promise.all(changes.map((change) => holdsOnlyIncoming(worktree, change, recovery)));
  const ours = changes.filter((_, index) => isUnedited[index]);
  for (const { path } of ours.filter((change) => change.after)) {
    const absolute = join(worktree, path);
    if (!isDirect(absolute)) continue;
    if (readEntry(absolute).kind !== "folder") removeTree(absolute);
    for (const folder of [path, ...ancestorsOf(path).reverse()].map((name) => join(worktree, name))) {
      if (exists(folder) && isVacant(folder)) removeEntry(folder);
    }
  }
  return ours;
}

function pathList(changes: TreeChange[]): string {
  return changes.map(({ path }) => `${path}\0`).join("");
}

/** Gives these paths of the index the version of HEAD. No file changes. */
export async function unstage(worktree: string, changes: TreeChange[]): Promise<void> {
  if (changes.length === 0) return;
  await git(worktree, ["reset", "--quiet", "HEAD", "--pathspec-from-file=-", "--pathspec-file-nul"], {
    input: pathList(changes),
  });
}

/** Unstages before a move with the same token, whose clean-up then covers this too. */
export async function unstageBeforeMove(worktree: string, paths: string[], token: string): Promise<void> {
  if (paths.length === 0) return;
  requireIndexUnlocked(worktree);
  const changes = paths.map((path) => ({ path }));
  await withMarker(worktree, token, () => unstage(worktree, changes));
}

export async function restoreMissing(worktree: string, changes: TreeChange[]): Promise<void> {
  if (changes.length === 0) return;
  // Without --force, this writes only where nothing is; it exits with 1 for a file that is there or is not checked out.
  await git(worktree, ["checkout-index", "--index", "--quiet", "-z", "--stdin"], {
    input: pathList(changes),
    okExitCodes: [1],
  });
}

/**
 * Takes a half-made checkout of the tree `after`, begun at the commit `before`, back to HEAD. A path that someone has
 * committed, staged or edited since stays as it is, and so does all of a checkout that reached its commit.
 */
export async function backOut(
  { worktree, before, after }: Omit<CheckoutMove, "branch">,
  recovery: Recovery,
): Promise<void> {
  const [incoming, committed, staged] = await Promise.all([
    changesBetween(worktree, before, after),
    changesBetween(worktree, before, "HEAD"),
    git(worktree, ["diff-index", "--cached", "-z", "--no-renames", "--ignore-submodules=none", "HEAD"]).then(
      parseRawDiff,
    ),
  ]);
  const written = new Map(incoming.map((change) => [change.path, change.after]));
  // A conflicting entry has no version here.
  const stagedSince = staged.filter((entry) => entry.after && !sameVersion(entry.after, written.get(entry.path)));
  const taken = new Set([...committed, ...stagedSince].map(({ path }) => path));
  const changes = incoming.filter(({ path }) => !taken.has(path));
  const ours = await removeIncoming(worktree, changes, recovery);
  await unstage(worktree, changes);
  await restoreMissing(
    worktree,
    ours.filter((change) => change.before),
  );
}

/** Cleans up after an interrupted `moveCheckout`. */
export function cleanUpCheckout(repo: string, move: CheckoutMove, recovery: Recovery): Promise<void> {
  const { worktree, branch } = move;
  return ifInterrupted(worktree, recovery.token, async () => {
    removeLocks(repo, `refs/heads/${branch}`);
    removeLocks(worktree, "index", "HEAD", "ORIG_HEAD", "AUTO_MERGE");
    await backOut(move, recovery);
  });
}

/** With `start`, the branch is created there. */
export async function switchBranch(worktree: string, branch: string, start?: string): Promise<void> {
  await git(worktree, ["switch", ...(start ? ["--create", branch, start] : [branch])]);
}
