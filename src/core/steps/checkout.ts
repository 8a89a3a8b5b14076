import { dirname, join } from "node:path";
import { WopalError } from "../../common/errors.js";
import { ancestorsOf } from "../../common/paths.js";
import { collision, unsettled } from "../../git/collision.js";
import { git, objectsFrom } from "../../git/run.js";
import { worktreeStatus } from "../../git/status.js";
import { changesBetween, checkedOutContent, type TreeChange } from "../../git/trees.js";
import { gitFolderOf } from "../../git/worktrees.js";
import { discard, removeEntry } from "../../host/disk.js";
import { exists, isVacant, readBytes, readEntry, writeNewFile } from "../../host/files.js";
import { realPath } from "../../host/paths.js";
import { changedSincePlan, type Scratch, type StepContext } from "./step.js";

/** A move of a branch that is checked out. */
export interface CheckoutMove {
  worktree: string;
  branch: string;
  before: string;
  after: string;
  /** `after` need not contain `before`. */
  rewinds?: boolean;
}

function changesOf({ worktree, before, after }: CheckoutMove): Promise<TreeChange[]> {
  return changesBetween(worktree, before, after);
}

/** Whether a path holds nothing but what a checkout of `after` puts there: nothing yet, its start, or all of it. */
async function holdsOnlyIncoming(worktree: string, { path, after }: TreeChange, { backUp }: Scratch): Promise<boolean> {
  const absolute = join(worktree, path);
  const entry = readEntry(absolute);
  if (entry.kind === "absent" || entry.kind === "folder" || realPath(dirname(absolute)) !== dirname(absolute))
    return true;
  if (!after) return false;
  const incoming = await checkedOutContent(worktree, path, after);
  const present = entry.kind === "link" ? Buffer.from(entry.target) : (readBytes(absolute) ?? Buffer.alloc(0));
  const isStart = incoming.subarray(0, present.length).equals(present);
  // A file that git did not finish looks like one whose end a person has cut off since.
  if (isStart && entry.kind === "file" && present.length > 0 && present.length < incoming.length) backUp(absolute);
  return isStart;
}

/** Deletes what a checkout of these changes may have written, and gives the changes that nobody has edited since. */
export async function discardIncoming(
  worktree: string,
  changes: TreeChange[],
  scratch: Scratch,
): Promise<TreeChange[]> {
  const verdicts = await Promise.all(changes.map((change) => holdsOnlyIncoming(worktree, change, scratch)));
  const ours = changes.filter((_, index) => verdicts[index]);
  for (const { path } of ours.filter((change) => change.after)) {
    const absolute = join(worktree, path);
    if (realPath(dirname(absolute)) !== dirname(absolute)) continue;
    if (readEntry(absolute).kind !== "folder") discard(absolute);
    for (const folder of ancestorsOf(path)
      .reverse()
      .map((name) => join(worktree, name))) {
      if (exists(folder) && isVacant(folder)) removeEntry(folder);
    }
  }
  return ours;
}

function names(changes: TreeChange[]): string {
  return changes.map(({ path }) => `${path}\0`).join("");
}

export async function restoreMissing(worktree: string, changes: TreeChange[]): Promise<void> {
  if (changes.length === 0) return;
  // Without --force, this writes only where nothing is; it exits with 1 for a file that is there or is not checked out.
  await git(worktree, ["checkout-index", "--index", "--quiet", "-z", "--stdin"], {
    input: names(changes),
    answers: [1],
  });
}

/** Takes a half-made checkout of `after` back to `before`. A file that someone has edited since stays. */
async function backOut(move: CheckoutMove, scratch: Scratch): Promise<void> {
  const { worktree, before } = move;
  const changes = await changesOf(move);
  const ours = await discardIncoming(worktree, changes, scratch);
  if (changes.length > 0)
    await git(worktree, ["reset", "--quiet", before, "--pathspec-from-file=-", "--pathspec-file-nul"], {
      input: names(changes),
    });
  await restoreMissing(
    worktree,
    ours.filter((change) => change.before),
  );
}

/** Exists from just before git touches a worktree until it is done: only then can half-written files be wopal's. */
export function checkoutMarker(worktree: string, { token }: Scratch): string {
  return join(gitFolderOf(worktree), token);
}

export function beginCheckout(worktree: string, scratch: Scratch): void {
  const indexLock = join(gitFolderOf(worktree), "index.lock");
  if (exists(indexLock)) {
    throw new WopalError("BUSY", {
      place: indexLock,
      cause: "another git is at work in this worktree",
      next: "If none is running, delete the file.",
    });
  }
  writeNewFile(checkoutMarker(worktree, scratch), "");
}

/** Without this, `read-tree` and `sparse-checkout` take a file that was only touched for an edited one. */
export async function refreshIndex(worktree: string): Promise<void> {
  await git(worktree, ["update-index", "-q", "--refresh"], { answers: [1] });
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

export async function moveCheckout(move: CheckoutMove, scratch: Scratch): Promise<void> {
  const { worktree, branch, before } = move;
  const [status, changes] = await Promise.all([worktreeStatus(worktree), changesOf(move)]);
  if (status.commit !== before || unsettled(status, branch) || (await collision(status, changes)))
    throw changedSincePlan(worktree);
  beginCheckout(worktree, scratch);
  await (move.rewinds ? rewind(move) : fastForward(move));
  discard(checkoutMarker(worktree, scratch));
}

/** Clears what an interrupted `moveCheckout` left. `refLock` is git's lock on the branch. */
export async function clearCheckout(move: CheckoutMove, refLock: string, scratch: Scratch): Promise<void> {
  const { worktree, before } = move;
  if (!exists(checkoutMarker(worktree, scratch))) return;
  discard(refLock);
  for (const lock of ["index.lock", "HEAD.lock", "ORIG_HEAD.lock", "AUTO_MERGE.lock"])
    discard(join(gitFolderOf(worktree), lock));
  if ((await git(worktree, ["rev-parse", "HEAD"])) === before) await backOut(move, scratch);
  discard(checkoutMarker(worktree, scratch));
}

/** Copies into a clone, as one pack, all that it lacks of these commits. No ref changes. */
export async function copyObjects(repo: string, cache: string, commits: string[]): Promise<void> {
  const env = objectsFrom(cache);
  const objects = await git(repo, ["rev-list", "--objects", "--stdin", "--not", "--branches", "--remotes"], {
    env,
    input: `${commits.join("\n")}\n`,
  });
  if (objects === "") return;
  await git(repo, ["pack-objects", "--quiet", join(repo, ".git", "objects", "pack", "pack")], {
    env,
    input: `${objects}\n`,
  });
}

/** Gives a clone the commits of every step of the plan at once, in place of a pack for each space. */
export function receiveObjects(repo: string, cache: string, { steps, once }: StepContext): Promise<void> {
  return once(`objects of ${repo}`, () => {
    const commits = steps.flatMap((step) => {
      if (step.kind === "branch" && step.repo === repo) return step.after ?? [];
      if (step.kind === "merge" && step.repo === repo) return step.incoming;
      return step.kind === "track" && step.repo === repo ? Object.values(step.branches) : [];
    });
    return copyObjects(repo, cache, commits);
  });
}
