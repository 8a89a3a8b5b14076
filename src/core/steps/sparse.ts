import { join } from "node:path";
import type { SparseStep } from "../../generated/plan.js";
import { collision } from "../../git/collision.js";
import { coveredBy, patternFor, readPatterns, samePatterns, setPatterns } from "../../git/sparse.js";
import { worktreeStatus } from "../../git/status.js";
import { changesBetween, EMPTY_TREE, type TreeChange } from "../../git/trees.js";
import { gitFolderOf } from "../../git/worktrees.js";
import { discard } from "../../host/disk.js";
import { exists } from "../../host/files.js";
import { displayPath } from "../../host/paths.js";
import { beginCheckout, checkoutMarker, discardIncoming, refreshIndex, restoreMissing } from "./checkout.js";
import { CLEAR_THE_WAY, changedSincePlan, NOTHING, type Reversal, type StepKind } from "./step.js";
import { statusOf, worktreesOf } from "./worktrees.js";

export const reverseSparse: Reversal<SparseStep> = async (step, { fs }) => {
  const { repo, worktree, after, strays = [] } = step;
  const before = step.before && [...step.before, ...strays.map((file) => patternFor(file))];
  const checkout = worktreesOf(repo, fs).find(({ path }) => path === worktree);
  const status = checkout && (await statusOf(checkout, fs));
  if (!checkout || !status) return { left: `${displayPath(worktree)} is gone` };
  const actual = readPatterns(checkout.admin);
  if (samePatterns(actual, before)) return NOTHING;
  if (!samePatterns(actual, after)) return { left: "its selection has changed since" };
  const back: SparseStep = { kind: "sparse", repo, worktree, before: after, after: before };
  if (await touchesWork({ ...back, worktree: status.path }))
    return { left: "its earlier selection would touch your uncommitted work", remedy: CLEAR_THE_WAY };
  return { steps: [back], summary: "has its earlier selection" };
};

/** The files of the branch that only one of the two sets of patterns checks out. */
async function shiftedFiles({ worktree, before, after }: SparseStep): Promise<TreeChange[]> {
  const [wasCovered, isCovered] = [coveredBy(before), coveredBy(after)];
  const files = await changesBetween(worktree, EMPTY_TREE, "HEAD");
  return files.filter(({ path }) => wasCovered(path) !== isCovered(path));
}

export async function touchesWork(step: SparseStep): Promise<boolean> {
  const [wasCovered, isCovered] = [coveredBy(step.before), coveredBy(step.after)];
  const [status, shifted] = await Promise.all([worktreeStatus(step.worktree), shiftedFiles(step)]);
  if (status.operation || status.edited.some((path) => wasCovered(path) && !isCovered(path))) return true;
  // Git leaves a file that is already there as it is.
  const missing = shifted.filter(({ path }) => isCovered(path) && !exists(join(step.worktree, path)));
  return (await collision({ ...status, edited: [] }, missing)) !== undefined;
}

export const sparseKind: StepKind<SparseStep> = {
  async run(step, context) {
    const { repo, worktree, before, after } = step;
    if (!samePatterns(readPatterns(gitFolderOf(worktree)), before) || (await touchesWork(step)))
      throw changedSincePlan(worktree);
    beginCheckout(worktree, context);
    await refreshIndex(worktree);
    await context.inTurn(repo, () => setPatterns(worktree, after));
    discard(checkoutMarker(worktree, context));
  },
  // Git changes the files, then the index, then the patterns. Wherever it stopped, this goes back to `before`.
  async clear(step, scratch) {
    const { repo, worktree, before } = step;
    if (!exists(checkoutMarker(worktree, scratch))) return;
    discard(join(repo, ".git", "config.lock"));
    for (const lock of ["index.lock", "config.worktree.lock", "info/sparse-checkout.lock"])
      discard(join(gitFolderOf(worktree), lock));
    const discarded = await discardIncoming(worktree, await shiftedFiles(step), scratch);
    await setPatterns(worktree, before);
    await restoreMissing(worktree, discarded);
    discard(checkoutMarker(worktree, scratch));
  },
  reverse: reverseSparse,
};
