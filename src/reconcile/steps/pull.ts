import { join } from "node:path";
import type { PullStep } from "../../generated/plan.js";
import { discard } from "../../host/disk.js";
import { git } from "../../host/git.js";
import { gitFolderOf } from "../../host/worktrees.js";
import { clearCheckout, moveCheckout } from "./checkout.js";
import type { StepKind } from "./step.js";

export const pull: StepKind<PullStep> = {
  async run(step, context) {
    if (!step.rewinds) await git(step.worktree, ["update-ref", "-m", "wopal apply --pull", step.upstream, step.after]);
    await moveCheckout(step, context);
  },
  clear(step, scratch) {
    const lockOf = (ref: string): string => join(gitFolderOf(step.worktree), `${ref}.lock`);
    discard(lockOf(step.upstream));
    return clearCheckout(step, lockOf(`refs/heads/${step.branch}`), scratch);
  },
};
