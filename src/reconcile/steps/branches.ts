import { join } from "node:path";
import { coalesced } from "../../common/batch.js";
import { memoized } from "../../common/memo.js";
import type { BranchStep, RenameBranchStep } from "../../generated/plan.js";
import { discard } from "../../host/disk.js";
import { exists, readText, writeNewFile } from "../../host/files.js";
import { git } from "../../host/git.js";
import { discardPackedRefsLock } from "../../host/ref-locks.js";
import { adminFolders } from "../../host/worktrees.js";
import { type CheckoutMove, checkoutMarker, clearCheckout, moveCheckout } from "./checkout.js";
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

export const branch: StepKind<BranchStep> = {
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
};

/** The git folders of the worktrees that have a branch checked out. */
function checkoutsOf(repo: string, branch: string): string[] {
  const folders = [join(repo, ".git"), ...adminFolders(repo)];
  return folders.filter((folder) => readText(join(folder, "HEAD"))?.trim() === `ref: refs/heads/${branch}`);
}

/** `git branch --move` deletes the old branch before it makes the new one, so a kill could lose both. */
export const renameBranch: StepKind<RenameBranchStep> = {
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
};
