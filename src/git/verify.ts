import { join } from "node:path";
import { exists, readEntry } from "../host/files.js";
import type { CheckoutMove } from "./checkout.js";
import { hasCommit } from "./commits.js";
import { listRefs } from "./repositories.js";
import { worktreeStatus } from "./status.js";
import { changesBetween } from "./trees.js";

// Git exits with 0 in some cases where it has not done all that was asked, such as a file that it could not delete.

/** Whether a new checkout is on a branch, at a commit if one is given, with no file missing. */
export async function isCheckedOut(worktree: string, branch: string, commit?: string): Promise<boolean> {
  const status = await worktreeStatus(worktree);
  const isAtCommit = commit ? status.commit === commit : status.commit !== undefined;
  return status.branch === branch && isAtCommit && status.edited.every((file) => exists(join(worktree, file)));
}

/** Whether the branch, the index and the files have all moved. */
export async function hasMoved({ worktree, branch, before, after }: CheckoutMove): Promise<boolean> {
  const status = await worktreeStatus(worktree);
  if (status.branch !== branch || status.commit !== after || status.operation) return false;
  if (status.edited.length === 0 && status.untracked.length === 0) return true;
  const isLeft = (path: string): boolean =>
    status.untracked.some((name) => name === path || (name.endsWith("/") && path.startsWith(name))) &&
    readEntry(join(worktree, path)).kind === "file";
  const isMissing = (path: string): boolean => status.edited.includes(path) && !exists(join(worktree, path));
  const changes = await changesBetween(worktree, before, after);
  return !changes.some((change) => (change.after ? isMissing : isLeft)(change.path));
}

/** Git clones a repository whose HEAD names a missing branch, and checks nothing out. An empty one has no branch to miss. */
export async function lacksDefaultBranch(clone: string): Promise<boolean> {
  if (await hasCommit(clone, "HEAD")) return false;
  return Object.keys(await listRefs(clone, ["refs/remotes"])).length > 0;
}
