import { join } from "node:path";
import { listed, shellWord, shortId } from "../../common/text.js";
import type { BranchStep, MergeStep, RemoteStep, RenameBranchStep } from "../../generated/plan.js";
import { displayPath } from "../../host/paths.js";
import { plannedAddress, readRemotes } from "../../host/remotes.js";
import type { WorktreeStatus } from "../../host/status.js";
import type { TreeChange } from "../../host/trees.js";
import { gitFolderOf } from "../../host/worktrees.js";
import { capabilityChanges } from "../../ontology/capabilities.js";
import { collision } from "../../ontology/hindrance.js";
import { Store } from "../../ontology/store.js";
import { CLEAR_THE_WAY, type Left, NOTHING, type Reversal, type ReversalContext, type Verdict } from "./reversal.js";
import { type Checkout, checkoutsOf, statusOf } from "./worktrees.js";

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
  checkout: Checkout | undefined,
  { outlook, cache }: ReversalContext,
): Promise<Verdict> {
  const { repo, before, after } = step;
  const store = new Store(cache, outlook.locate(repo));
  const status = checkout && (await statusOf(checkout, outlook));
  const refused = status && (await refusedRewind(status, await store.changes(before, after)));
  if (refused) return refused;
  return {
    steps: [{ ...step, rewinds: true, worktree: checkout && outlook.has(checkout.path) ? checkout.path : undefined }],
    summary: `back to ${shortId(after)}`,
    capabilities: await capabilityChanges(store, before, after),
  };
}

function movedOn(branch: string, tip: string | null): Left {
  if (tip === null) return { left: `the branch ${branch} is gone` };
  return { left: `${branch} has newer commits`, next: "Put the manifest as you want it: `wopal apply` keeps them." };
}

export const reverseBranch: Reversal<BranchStep> = async (step, context) => {
  const { outlook, cache } = context;
  const { repo, branch, before: wanted, after: left } = step;
  const tip = await outlook.tip(repo, branch);
  if (tip === wanted) return NOTHING;
  if (tip !== left) return movedOn(branch, tip);
  if (!outlook.has(repo)) return { left: `${displayPath(repo)} is gone` };

  const checkout = checkoutsOf(repo, outlook).find((found) => found.branch === branch);
  if (checkout && wanted === null) return { left: `it is checked out in ${displayPath(checkout.path)}` };
  outlook.setTip(repo, branch, wanted);
  const back: BranchStep = { kind: "branch", repo, cache: cache.path, branch, before: tip, after: wanted };
  if (tip !== null && wanted !== null) return rewound({ ...back, before: tip, after: wanted }, checkout, context);
  return { steps: [back], summary: wanted ? `${branch} is at ${shortId(wanted)} again` : `drops the branch ${branch}` };
};

export const reverseRenameBranch: Reversal<RenameBranchStep> = async ({ repo, from, to }, { outlook }) => {
  const [former, tip] = [await outlook.tip(repo, from), await outlook.tip(repo, to)];
  if (tip === null) return former === null ? movedOn(to, tip) : NOTHING;
  if (former !== null) return { left: `there is another branch ${from} now` };
  outlook.setTip(repo, from, tip);
  outlook.setTip(repo, to, null);
  for (const { admin } of checkoutsOf(repo, outlook).filter(({ branch }) => branch === to))
    outlook.write(join(admin, "HEAD"), `ref: refs/heads/${from}\n`);
  return { steps: [{ kind: "rename-branch", repo, from: to, to: from }], summary: `renamed back to ${from}` };
};

export const reverseRemote: Reversal<RemoteStep> = async ({ repo, name, before, after }, { outlook }) => {
  const now = outlook.has(join(repo, ".git")) && outlook.locate(repo);
  if (!now) return { left: `${displayPath(repo)} is gone` };
  const actual = plannedAddress(await readRemotes(now), name);
  if (actual === before) return NOTHING;
  if (actual !== after) return { left: `the remote ${name} has changed since` };
  const summary = before ? `${name} → ${before}` : `drops ${name}`;
  return { steps: [{ kind: "remote", repo, name, before: after, after: before }], summary };
};

/** Aborting would throw away whatever has been resolved so far. */
export const reverseMerge: Reversal<MergeStep> = ({ worktree }, { outlook }) =>
  outlook.has(join(gitFolderOf(worktree), "MERGE_HEAD"))
    ? { left: "the merge is yours to finish or abort", next: `git -C ${shellWord(worktree)} merge --abort` }
    : NOTHING;
