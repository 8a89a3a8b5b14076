import { listed, shortId } from "../../common/text.js";
import type { BranchStep, RenameBranchStep } from "../../generated/plan.js";
import type { CheckoutMove } from "../../git/checkout.js";
import { cleanUpCheckout, moveCheckout } from "../../git/checkout.js";
import { branchBlocker, collision, makeRoom } from "../../git/collision.js";
import { branchTip, cleanUpBranchUpdate, cleanUpRename, renameBranch, updateBranch } from "../../git/refs.js";
import { copyObjects, gitLayout } from "../../git/repositories.js";
import type { WorktreeStatus } from "../../git/status.js";
import { worktreeStatus } from "../../git/status.js";
import { Store } from "../../git/store.js";
import type { TreeChange } from "../../git/trees.js";
import { changesBetween } from "../../git/trees.js";
import { hasMoved } from "../../git/verify.js";
import type { Worktree } from "../../git/worktrees.js";
import { checkoutsOf } from "../../git/worktrees.js";
import { exists } from "../../host/files.js";
import { displayPath } from "../../host/paths.js";
import type { StepContext } from "./step.js";
import {
  changedSincePlan,
  NOTHING,
  type Refusal,
  type Reversal,
  type ReversalContext,
  type ReversalResult,
  STASH_ADVICE,
  type StepKind,
} from "./step.js";
import { statusOf } from "./worktrees.js";

/** Copies the commits of every step of the plan into a repository in one pack, not one pack for each branch. */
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

function checkoutMove({ worktree, branch, before, after, rewinds }: BranchStep): CheckoutMove | undefined {
  return worktree && before && after ? { worktree, branch, before, after, rewinds } : undefined;
}

async function moveRef(step: BranchStep): Promise<void> {
  const { repo, branch, before, after } = step;
  try {
    await updateBranch(repo, step);
  } catch (error) {
    const tip = await branchTip(repo, branch);
    if (tip !== after) throw tip === before ? error : changedSincePlan(repo, branch);
  }
}

/** Moves a branch that is checked out, if its worktree is as the plan saw it. */
export async function moveWorktree(move: CheckoutMove, context: StepContext): Promise<void> {
  const { worktree, branch, before, after } = move;
  const [status, changes] = await Promise.all([worktreeStatus(worktree), changesBetween(worktree, before, after)]);
  if (status.commit !== before || branchBlocker(status, branch) || (await collision(status, changes)))
    throw changedSincePlan(worktree);
  await moveCheckout(move, context.token, () => makeRoom(status, changes, context));
}

/** Why a worktree cannot take these changes, if it cannot. */
export async function rewindRefusal(status: WorktreeStatus, changes: TreeChange[]): Promise<Refusal | undefined> {
  if (status.operation) return { refused: `${displayPath(status.path)} is in the middle of a ${status.operation}` };
  const touched = await collision(status, changes);
  if (!touched || !("files" in touched)) return undefined;
  return { refused: `going back would overwrite your ${listed(touched.files, 10)}`, remedy: STASH_ADVICE };
}

/** Takes a branch from one commit to another, and with it the worktree that has it checked out. */
async function planRewind(
  step: BranchStep & { before: string; after: string },
  checkout: Worktree | undefined,
  { fs, cache }: ReversalContext,
): Promise<ReversalResult> {
  const { repo, before, after } = step;
  const store = new Store(cache, fs.locate(repo));
  const status = checkout && (await statusOf(checkout, fs));
  const refused = status && (await rewindRefusal(status, await store.changes(before, after)));
  if (refused) return refused;
  return {
    steps: [{ ...step, rewinds: true, worktree: checkout && fs.has(checkout.path) ? checkout.path : undefined }],
    summary: `back to ${shortId(after)}`,
    rewind: { store, from: before, to: after },
  };
}

function branchHasMoved(branch: string, tip: string | null): Refusal {
  if (tip === null) return { refused: `the branch ${branch} is gone` };
  return {
    refused: `${branch} has newer commits`,
    next: "Edit the manifest instead, and run `wopal apply`, which keeps those commits.",
  };
}

const reverseBranch: Reversal<BranchStep> = async (step, context) => {
  const { fs, cache } = context;
  const { repo, branch, before: wanted, after: expected } = step;
  const tip = await fs.tip(repo, branch);
  if (tip === wanted) return NOTHING;
  if (tip !== expected) return branchHasMoved(branch, tip);
  if (!fs.has(repo)) return { refused: `${displayPath(repo)} is gone` };

  const [checkout] = await fs.checkoutsOf(repo, branch);
  if (checkout && wanted === null) return { refused: `it is checked out in ${displayPath(checkout.path)}` };
  fs.setTip(repo, branch, wanted);
  const back: BranchStep = { kind: "branch", repo, cache: cache.path, branch, before: tip, after: wanted };
  if (tip !== null && wanted !== null) return planRewind({ ...back, before: tip, after: wanted }, checkout, context);
  return {
    steps: [back],
    summary: wanted ? `${branch} is at ${shortId(wanted)} again` : `deletes the branch ${branch}`,
  };
};

export const branchKind: StepKind<BranchStep> = {
  paths: ({ repo, branch, worktree }) => [gitLayout.branch(repo, branch), ...(worktree ? [worktree] : [])],
  async run(step, context) {
    if (step.after !== null) await receiveObjects(step.repo, step.cache, context);
    const move = checkoutMove(step);
    await (move ? moveWorktree(move, context) : moveRef(step));
  },
  async verify(step) {
    const move = checkoutMove(step);
    return move ? hasMoved(move) : (await branchTip(step.repo, step.branch)) === step.after;
  },
  cleanUp(step, context) {
    const move = checkoutMove(step);
    if (move && exists(move.worktree)) return cleanUpCheckout(step.repo, move, context);
    return cleanUpBranchUpdate(step.repo, step);
  },
  reverse: reverseBranch,
};

const reverseRenameBranch: Reversal<RenameBranchStep> = async ({ repo, from, to }, { fs }) => {
  const [former, tip] = [await fs.tip(repo, from), await fs.tip(repo, to)];
  if (tip === null) return former === null ? branchHasMoved(to, tip) : NOTHING;
  if (former !== null) return { refused: `there is another branch ${from} now` };
  fs.setTip(repo, from, tip);
  fs.setTip(repo, to, null);
  for (const checkout of await fs.checkoutsOf(repo, to)) fs.setHead(checkout, from);
  return { steps: [{ kind: "rename-branch", repo, from: to, to: from }], summary: `renamed back to ${from}` };
};

export const renameBranchKind: StepKind<RenameBranchStep> = {
  paths: ({ repo, from, to }) => [gitLayout.branch(repo, from), gitLayout.branch(repo, to)],
  run: ({ repo, from, to }, { exclusively, token }) =>
    exclusively(repo, async () => {
      if (await branchTip(repo, to)) throw changedSincePlan(repo, to);
      await renameBranch(repo, from, to, token);
    }),
  async verify({ repo, from, to }) {
    const [former, tip] = await Promise.all([branchTip(repo, from), branchTip(repo, to)]);
    return former === null && tip !== null && (await checkoutsOf(repo, from)).length === 0;
  },
  cleanUp: ({ repo, from, to }, { token }) => cleanUpRename(repo, from, to, token),
  reverse: reverseRenameBranch,
};
