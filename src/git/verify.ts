import { join } from "node:path";
import { WopalError } from "../common/errors.js";
import { listed } from "../common/text.js";
import { exists, readEntry } from "../host/files.js";
import { displayPath } from "../host/paths.js";
import type { CheckoutMove } from "./checkout.js";
import { hasCommit } from "./commits.js";
import { refsBelow } from "./repositories.js";
import { git, nulSeparated } from "./run.js";
import { worktreeStatus } from "./status.js";
import { changesBetween, type TreeChange } from "./trees.js";

// Git exits with 0 in some cases where it has not done all that was asked, such as a file that it could not delete.

/** Whether a new checkout is on a branch, at a commit if one is given, with no file missing. */
export async function isCheckedOut(worktree: string, branch: string, commit?: string): Promise<boolean> {
  const status = await worktreeStatus(worktree);
  const isAtCommit = commit ? status.commit === commit : status.commit !== undefined;
  return status.branch === branch && isAtCommit && status.edited.every((file) => exists(join(worktree, file)));
}

/** Git lists a file that it failed to delete as untracked, or as skipped if the branch still has it. */
const LEFTOVERS = { deleted: { flag: "--others", tag: "? " }, deselected: { flag: "--cached", tag: "S " } };

/** Throws if a file that these changes remove is still there. No later plan would name one that git ignores. */
export async function requireRemoved(
  worktree: string,
  changes: TreeChange[],
  how: keyof typeof LEFTOVERS,
): Promise<void> {
  const isThere = (path: string): boolean => ["file", "link"].includes(readEntry(join(worktree, path)).kind);
  const suspects = changes.filter(({ path, after }) => !after && isThere(path)).map(({ path }) => path);
  if (suspects.length === 0) return;
  // The path may now lead to another file, through a link or by its case. Git can tell.
  const { flag, tag } = LEFTOVERS[how];
  const config = ["sparse.expectFilesOutsideOfPatterns=true"];
  const records = new Set(nulSeparated(await git(worktree, ["ls-files", "-t", "-z", flag], { config })));
  const left = suspects.filter((path) => records.has(tag + path));
  if (left.length === 0) return;
  throw new WopalError("APPLY_FAILED", {
    place: displayPath(worktree),
    cause: `git could not delete ${listed(left, 10)}`,
    next: "Its folder may be read-only, or a program may have it open. Delete that yourself, then run `wopal plan`.",
  });
}

/** Whether the branch, the index and the files have all moved. */
export async function hasMoved({ worktree, branch, before, after }: CheckoutMove): Promise<boolean> {
  const [status, changes] = await Promise.all([worktreeStatus(worktree), changesBetween(worktree, before, after)]);
  if (status.branch !== branch || status.commit !== after || status.operation) return false;
  await requireRemoved(worktree, changes, "deleted");
  const isMissing = (path: string): boolean => status.edited.includes(path) && !exists(join(worktree, path));
  return !changes.some((change) => change.after && isMissing(change.path));
}

/** Git clones a repository whose HEAD names a missing branch, and checks nothing out. An empty one has no branch to miss. */
export async function lacksDefaultBranch(clone: string): Promise<boolean> {
  if (await hasCommit(clone, "HEAD")) return false;
  return Object.keys(await refsBelow(clone, ["refs/remotes"])).length > 0;
}
