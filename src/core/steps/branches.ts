import { join } from "node:path";
import { coalesced } from "../../common/batch.js";
import { memoized } from "../../common/memo.js";
import { listed, shortId } from "../../common/text.js";
import type { BranchStep, RenameBranchStep } from "../../generated/plan.js";
import { collision } from "../../git/collision.js";
import { discardPackedRefsLock } from "../../git/locks.js";
import { git } from "../../git/run.js";
import type { WorktreeStatus } from "../../git/status.js";
import { Store } from "../../git/store.js";
import type { TreeChange } from "../../git/trees.js";
import { adminFolders } from "../../git/worktrees.js";
import { discard } from "../../host/disk.js";
import { exists, readText, writeNewFile } from "../../host/files.js";
import { displayPath } from "../../host/paths.js";
import { type CheckoutMove, checkoutMarker, clearCheckout, moveCheckout, receiveObjects } from "./checkout.js";
import {
  CLEAR_THE_WAY,
  changedSincePlan,
  type Left,
  NOTHING,
  type Reversal,
  type ReversalContext,
  type ReversalResult,
  type StepKind,
} from "./step.js";
import { statusOf, type Worktree, worktreesOf } from "./worktrees.js";

/** Why a worktree cannot take these changes, if it cannot. */
export async function refusedRewind(status: WorktreeStatus, changes: TreeChange[]): Promise<Left | undefined> {
  if (status.operation) return { left: `${displayPath(status.path)} is in the middle of a ${status.operation}` };
  const touched = await collision(status, changes);
  if (!touched || !("files" in touched)) return undefined;
  return { left: `going back would overwrite your ${listed(touched.files, 10)}`, remedy: CLEAR_THE_WAY };
}

/** Takes a branch from one commit to another, and with it the worktree that has it checked out. */
async function rewound(
  step: BranchStep & { before: string; after: string },
  checkout: Worktree | undefined,
  { fs, cache }: ReversalContext,
): Promise<ReversalResult> {
  const { repo, before, after } = step;
  const store = new Store(cache, fs.locate(repo));
  const status = checkout && (await statusOf(checkout, fs));
  const refused = status && (await refusedRewind(status, await store.changes(before, after)));
  if (refused) return refused;
  return {
    steps: [{ ...step, rewinds: true, worktree: checkout && fs.has(checkout.path) ? checkout.path : undefined }],
    summary: `back to ${shortId(after)}`,
    rewind: { store, from: before, to: after },
  };
}

function movedOn(branch: string, tip: string | null): Left {
  if (tip === null) return { left: `the branch ${branch} is gone` };
  return { left: `${branch} has newer commits`, next: "Put the manifest as you want it: `wopal apply` keeps them." };
}

export const reverseBranch: Reversal<BranchStep> = async (step, context) => {
  const { fs, cache } = context;
  const { repo, branch, before: wanted, after: left } = step;
  const tip = await fs.tip(repo, branch);
  if (tip === wanted) return NOTHING;
  if (tip !== left) return movedOn(branch, tip);
  if (!fs.has(repo)) return { left: `${displayPath(repo)} is gone` };

  const checkout = worktreesOf(repo, fs).find((found) => found.branch === branch);
  if (checkout && wanted === null) return { left: `it is checked out in ${displayPath(checkout.path)}` };
  fs.setTip(repo, branch, wanted);
  const back: BranchStep = { kind: "branch", repo, cache: cache.path, branch, before: tip, after: wanted };
  if (tip !== null && wanted !== null) return rewound({ ...back, before: tip, after: wanted }, checkout, context);
  return { steps: [back], summary: wanted ? `${branch} is at ${shortId(wanted)} again` : `drops the branch ${branch}` };
};

export const reverseRenameBranch: Reversal<RenameBranchStep> = async ({ repo, from, to }, { fs }) => {
  const [former, tip] = [await fs.tip(repo, from), await fs.tip(repo, to)];
  if (tip === null) return former === null ? movedOn(to, tip) : NOTHING;
  if (former !== null) return { left: `there is another branch ${from} now` };
  fs.setTip(repo, from, tip);
  fs.setTip(repo, to, null);
  for (const { admin } of worktreesOf(repo, fs).filter(({ branch }) => branch === to))
    fs.write(join(admin, "HEAD"), `ref: refs/heads/${from}\n`);
  return { steps: [{ kind: "rename-branch", repo, from: to, to: from }], summary: `renamed back to ${from}` };
};

async function tipOf(repo: string, branch: string): Promise<string | null> {
  return (await git(repo, ["rev-parse", "--verify", "--quiet", `refs/heads/${branch}`], { answers: [1] })) || null;
}

function refLock(repo: string, branch: string): string {
  return join(repo, ".git", "refs", "heads", `${branch}.lock`);
}

function checkoutMove({ worktree, branch, before, after, rewinds }: BranchStep): CheckoutMove | undefined {
  return worktree && before && after ? { worktree, branch, before, after, rewinds } : undefined;
}

function refCommand({ branch, before, after }: BranchStep): string {
  const verb = before === null ? "create" : after === null ? "delete" : "update";
  return `${[verb, `refs/heads/${branch}`, after, before].filter((word) => word !== null).join(" ")}\n`;
}

/** Git compares and sets in one move, for any number of branches. */
const refMoverOf = memoized((repo: string) =>
  coalesced(async (steps: BranchStep[]) => {
    await git(repo, ["update-ref", "-m", "wopal apply", "--stdin"], { input: steps.map(refCommand).join("") });
  }),
);

async function moveRef(step: BranchStep): Promise<void> {
  const { repo, branch, before, after } = step;
  try {
    await refMoverOf(repo)(step);
  } catch (error) {
    const tip = await tipOf(repo, branch);
    if (tip !== after) throw tip === before ? error : changedSincePlan(repo, branch);
  }
}

export const branchKind: StepKind<BranchStep> = {
  async run(step, context) {
    if (step.after !== null) await receiveObjects(step.repo, step.cache, context);
    const move = checkoutMove(step);
    await (move ? moveCheckout(move, context) : moveRef(step));
  },
  clear(step, scratch) {
    const move = checkoutMove(step);
    const lock = refLock(step.repo, step.branch);
    if (step.after === null) discardPackedRefsLock(join(step.repo, ".git"));
    return move && exists(move.worktree) ? clearCheckout(move, lock, scratch) : discard(lock);
  },
  reverse: reverseBranch,
};

/** The git folders of the worktrees that have a branch checked out. */
function checkoutsOf(repo: string, branch: string): string[] {
  const folders = [join(repo, ".git"), ...adminFolders(repo)];
  return folders.filter((folder) => readText(join(folder, "HEAD"))?.trim() === `ref: refs/heads/${branch}`);
}

/** `git branch --move` deletes the old branch before it makes the new one, so a kill could lose both. */
export const renameBranchKind: StepKind<RenameBranchStep> = {
  run: ({ repo, from, to }, context) =>
    context.inTurn(repo, async () => {
      if (await tipOf(repo, to)) throw changedSincePlan(repo, to);
      const checkouts = checkoutsOf(repo, from);
      writeNewFile(checkoutMarker(repo, context), "");
      await git(repo, ["branch", "--copy", "--", from, to]);
      for (const folder of checkouts)
        await git(repo, ["symbolic-ref", "HEAD", `refs/heads/${to}`], { env: { GIT_DIR: folder } });
      await git(repo, ["branch", "--delete", "--force", "--", from]);
      discard(checkoutMarker(repo, context));
    }),
  async clear({ repo, from, to }, scratch) {
    if (!exists(checkoutMarker(repo, scratch))) return;
    for (const name of [from, to]) discard(refLock(repo, name));
    for (const folder of checkoutsOf(repo, from)) discard(join(folder, "HEAD.lock"));
    for (const name of ["config.lock", "logs/refs/.tmp-renamed-log"]) discard(join(repo, ".git", name));
    discardPackedRefsLock(join(repo, ".git"));
    // Where both branches exist, the one that is checked out stays. The other goes if it has no commit of its own.
    const [kept, spare] = checkoutsOf(repo, to).length > 0 ? [to, from] : [from, to];
    const [keptTip, spareTip] = [await tipOf(repo, kept), await tipOf(repo, spare)];
    if (keptTip && spareTip && (await git(repo, ["rev-list", `${keptTip}..${spareTip}`])) === "")
      await git(repo, ["branch", "--delete", "--force", "--", spare]);
    discard(checkoutMarker(repo, scratch));
  },
  reverse: reverseRenameBranch,
};
