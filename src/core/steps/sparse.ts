import { join } from "node:path";
import type { SparseStep } from "../../generated/plan.js";
import { refreshIndex } from "../../git/checkout.js";
import { collision } from "../../git/collision.js";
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
import { worktreeStatus } from "../../git/status.js";
import { gitFolderOf, worktreesOf } from "../../git/worktrees.js";
import { exists } from "../../host/files.js";
import { displayPath } from "../../host/paths.js";
import { changedSincePlan, NOTHING, type Reversal, STASH_ADVICE, type StepKind } from "./step.js";
import { statusOf } from "./worktrees.js";

export async function touchesWork(step: SparseStep): Promise<boolean> {
  const [wasCovered, isCovered] = [coveredBy(step.before), coveredBy(step.after)];
  const [status, affected] = await Promise.all([
    worktreeStatus(step.worktree),
    filesAffected(step.worktree, step.before, step.after),
  ]);
  if (status.operation || status.edited.some((path) => wasCovered(path) && !isCovered(path))) return true;
  // Git leaves a file that is already there as it is.
  const missing = affected.filter(({ path }) => isCovered(path) && !exists(join(step.worktree, path)));
  return (await collision({ ...status, edited: [] }, missing)) !== undefined;
}

const reverseSparse: Reversal<SparseStep> = async (step, { fs }) => {
  const { repo, worktree, after, strays = [] } = step;
  const before = step.before && [...step.before, ...strays.map((file) => patternFor(file))];
  const checkout = worktreesOf(repo, fs).find(({ path }) => path === worktree);
  const status = checkout && (await statusOf(checkout, fs));
  if (!checkout || !status) return { refused: `${displayPath(worktree)} is gone` };
  const actual = readPatterns(checkout.admin);
  if (samePatterns(actual, before)) return NOTHING;
  if (!samePatterns(actual, after)) return { refused: "its selection has changed since" };
  const back: SparseStep = { kind: "sparse", repo, worktree, before: after, after: before };
  if (await touchesWork({ ...back, worktree: status.path }))
    return { refused: "its earlier selection would touch your uncommitted work", remedy: STASH_ADVICE };
  return { steps: [back], summary: "has its earlier selection" };
};

export const sparseKind: StepKind<SparseStep> = {
  paths: ({ repo, worktree }) => [worktree, gitLayout.config(repo)],
  async run(step, context) {
    const { repo, worktree, before, after } = step;
    if (!samePatterns(readPatterns(gitFolderOf(worktree)), before) || (await touchesWork(step)))
      throw changedSincePlan(worktree);
    requireIndexUnlocked(worktree);
    await withMarker(worktree, context.token, async () => {
      await refreshIndex(worktree);
      await context.exclusively(repo, () => setPatterns(worktree, after));
    });
  },
  verify: ({ worktree, after }) => samePatterns(readPatterns(gitFolderOf(worktree)), after),
  cleanUp: cleanUpPatterns,
  reverse: reverseSparse,
};
