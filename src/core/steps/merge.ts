import { shellWord } from "../../common/text.js";
import type { MergeStep } from "../../generated/plan.js";
import { branchBlocker, collision, makeRoom } from "../../git/collision.js";
import { cleanUpMerge, mergedTree, mergeHeadOf, startMerge } from "../../git/merge.js";
import { gitLayout } from "../../git/repositories.js";
import { worktreeStatus } from "../../git/status.js";
import { changesBetween } from "../../git/trees.js";
import { receiveObjects } from "./branches.js";
import { changedSincePlan, NOTHING, type Reversal, type StepKind } from "./step.js";

/** Aborting would throw away whatever has been resolved so far. */
const reverseMerge: Reversal<MergeStep> = ({ worktree }, { fs }) =>
  fs.has(mergeHeadOf(worktree))
    ? {
        refused: "undo cannot reverse a merge in progress: finish or abort it",
        next: `git -C ${shellWord(worktree)} merge --abort`,
      }
    : NOTHING;

export const mergeKind: StepKind<MergeStep> = {
  paths: ({ repo, branch, worktree }) => [worktree, gitLayout.branch(repo, branch)],
  async run(step, context) {
    const { repo, cache, worktree, branch, before } = step;
    await receiveObjects(repo, cache, context);
    const status = await worktreeStatus(worktree);
    const isAsPlanned = status.commit === before && !branchBlocker(status, branch) && status.edited.length === 0;
    if (!isAsPlanned) throw changedSincePlan(worktree);
    // A true merge overwrites ignored files, whatever its flags.
    const changes = await changesBetween(worktree, before, await mergedTree(step));
    if (await collision(status, changes)) throw changedSincePlan(worktree);
    await startMerge(step, context.token, () => makeRoom(status, changes, context));
  },
  verify: async ({ worktree }) => (await worktreeStatus(worktree)).operation === "merge",
  cleanUp: cleanUpMerge,
  reverse: reverseMerge,
};
