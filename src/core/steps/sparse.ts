import { join } from "node:path";
import type { SparseStep } from "../../generated/plan.js";
import { refreshIndex } from "../../git/checkout.js";
import { collision, makeRoom } from "../../git/collision.js";
import { requireIndexUnlocked, withMarker } from "../../git/locks.js";
import { gitLayout } from "../../git/repositories.js";
import {
  cleanUpPatterns,
  coveredBy,
  filesAffected,
  patternFor,
  readPatterns,
  samePatterns,
  setPatterns,
} from "../../git/sparse.js";
import { type WorktreeStatus, worktreeStatus } from "../../git/status.js";
import type { TreeChange } from "../../git/trees.js";
import { requireRemoved } from "../../git/verify.js";
import { gitFolderOf, worktreesOf } from "../../git/worktrees.js";
import { exists } from "../../host/files.js";
import { displayPath } from "../../host/paths.js";
import { changedSincePlan, NOTHING, type Reversal, STASH_ADVICE, type StepKind } from "./step.js";
import { statusOf } from "./worktrees.js";

/** What the new patterns do to the files. Git leaves a file that is already there as it is. */
async function changesOf({ worktree, before, after }: SparseStep): Promise<TreeChange[]> {
  const isCovered = coveredBy(after);
  return (await filesAffected(worktree, before, after)).flatMap((file): TreeChange[] => {
    if (!isCovered(file.path)) return [{ path: file.path, before: file.after }];
    return exists(join(worktree, file.path)) ? [] : [file];
  });
}

async function touchesWork(step: SparseStep, status: WorktreeStatus, changes: TreeChange[]): Promise<boolean> {
  const [wasCovered, isCovered] = [coveredBy(step.before), coveredBy(step.after)];
  if (status.operation || status.edited.some((path) => wasCovered(path) && !isCovered(path))) return true;
  return (await collision({ ...status, edited: [] }, changes)) !== undefined;
}

const reverseSparse: Reversal<SparseStep> = async (step, { fs }) => {
  const { repo, worktree, after, strays = [] } = step;
  const before = step.before && [...step.before, ...strays.map((file) => patternFor(file))];
  const checkout = worktreesOf(repo, fs).find(({ path }) => path === worktree);
  const status = checkout && (await statusOf(checkout, fs));
  if (!checkout || !status) return { refused: `${displayPath(worktree)} is gone` };
  const actual = readPatterns(checkout.admin);
  if (samePatterns(actual, before)) return NOTHING;
  if (!samePatterns(actual, after)) return { refused: "the set of files that it checks out has changed since" };
  const back: SparseStep = { kind: "sparse", repo, worktree, before: after, after: before };
  if (await touchesWork(back, status, await changesOf({ ...back, worktree: status.path })))
    return {
      refused: "checking out its earlier capabilities would change your uncommitted work",
      remedy: STASH_ADVICE,
    };
  return { steps: [back], summary: "checks out its earlier capabilities again" };
};

export const sparseKind: StepKind<SparseStep> = {
  paths: ({ repo, worktree }) => [worktree, gitLayout.config(repo)],
  async run(step, context) {
    const { repo, worktree, before, after } = step;
    const [status, changes] = await Promise.all([worktreeStatus(worktree), changesOf(step)]);
    if (!samePatterns(readPatterns(gitFolderOf(worktree)), before) || (await touchesWork(step, status, changes)))
      throw changedSincePlan(worktree);
    requireIndexUnlocked(worktree);
    await withMarker(worktree, context.token, async () => {
      await makeRoom(status, changes, context);
      await refreshIndex(worktree);
      await context.exclusively(repo, () => setPatterns(worktree, after));
    });
  },
  async verify(step) {
    if (!samePatterns(readPatterns(gitFolderOf(step.worktree)), step.after)) return false;
    await requireRemoved(step.worktree, await changesOf(step), "deselected");
    return true;
  },
  cleanUp: cleanUpPatterns,
  reverse: reverseSparse,
};
