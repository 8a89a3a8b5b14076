import { join } from "node:path";
import type { BranchStep, RenameBranchStep } from "../../generated/plan.js";
import { discard } from "../../host/disk.js";
import { git } from "../../host/git.js";
import { type CheckoutMove, clearCheckout, moveCheckout } from "./checkout.js";
import { receiveObjects } from "./objects.js";
import { changedSincePlan, type StepKind } from "./step.js";

async function tipOf(repo: string, branch: string): Promise<string | null> {
  return (await git(repo, ["rev-parse", "--verify", "--quiet", `refs/heads/${branch}`], { answers: [1] })) || null;
}

function refLock(repo: string, branch: string): string {
  return join(repo, ".git", "refs", "heads", `${branch}.lock`);
}

function checkoutMove({ worktree, branch, before, after, rewinds }: BranchStep): CheckoutMove | undefined {
  return worktree && before && after ? { worktree, branch, before, after, rewinds } : undefined;
}

async function moveRef({ repo, branch, before, after }: BranchStep): Promise<void> {
  const ref = `refs/heads/${branch}`;
  try {
    // Git compares and sets in one move.
    await git(repo, [
      "update-ref",
      "-m",
      "wopal apply",
      ...(after === null ? ["-d", ref] : [ref, after]),
      before ?? "",
    ]);
  } catch (error) {
    throw (await tipOf(repo, branch)) === before ? error : changedSincePlan(repo, branch);
  }
}

export const branch: StepKind<BranchStep> = {
  async run(step, context) {
    if (step.after !== null) await receiveObjects(step.repo, step.cache, context);
    const move = checkoutMove(step);
    await (move ? moveCheckout(move, context) : moveRef(step));
  },
  clear(step, scratch) {
    const move = checkoutMove(step);
    const lock = refLock(step.repo, step.branch);
    return move ? clearCheckout(move, lock, scratch) : discard(lock);
  },
};

export const renameBranch: StepKind<RenameBranchStep> = {
  run: ({ repo, from, to }, { inTurn }) =>
    inTurn(repo, async () => {
      await git(repo, ["branch", "--move", "--", from, to]);
    }),
  clear({ repo, from, to }) {
    for (const name of [from, to]) discard(refLock(repo, name));
    for (const lock of ["config.lock", "packed-refs.lock"]) discard(join(repo, ".git", lock));
  },
};
