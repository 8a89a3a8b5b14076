import { join } from "node:path";
import { shellWord } from "../../common/text.js";
import type { MergeStep } from "../../generated/plan.js";
import { branchBlocker } from "../../git/collision.js";
import { cleanUpMerge, mergeHeadOf, startMerge } from "../../git/merge.js";
import { gitLayout } from "../../git/repositories.js";
import { worktreeStatus } from "../../git/status.js";
import { exists } from "../../host/files.js";
import { receiveObjects } from "./branches.js";
import { changedSincePlan, NOTHING, type Reversal, type StepKind } from "./step.js";

/** Aborting would throw away whatever has been resolved so far. */
const reverseMerge: Reversal<MergeStep> = ({ worktree }, { fs }) =>
  fs.has(mergeHeadOf(worktree))
    ? { refused: "the merge is yours to finish or abort", next: `git -C ${shellWord(worktree)} merge --abort` }
    : NOTHING;

export const mergeKind: StepKind<MergeStep> = {
  paths: ({ repo, branch, worktree }) => [worktree, gitLayout.branch(repo, branch)],
  async run({ repo, cache, worktree, branch, before, incoming, settled, added }, context) {
    await receiveObjects(repo, cache, context);
    const status = await worktreeStatus(worktree);
    const isAsPlanned = status.commit === before && !branchBlocker(status, branch) && status.edited.length === 0;
    // A true merge overwrites ignored files, whatever its flags.
    if (!isAsPlanned || added.some((path) => exists(join(worktree, path)))) throw changedSincePlan(worktree);
    await startMerge(worktree, incoming, settled, context.token);
  },
  verify: async ({ worktree }) => (await worktreeStatus(worktree)).operation === "merge",
  cleanUp: ({ worktree }, { token }) => cleanUpMerge(worktree, token),
  reverse: reverseMerge,
};
