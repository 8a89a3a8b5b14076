import { basename, dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { DetachStep, RestoreStep, RetireStep } from "../../generated/plan.js";
import { copyTree, discard, rename } from "../../host/disk.js";
import { exists } from "../../host/files.js";
import { worktreeStatus } from "../../host/status.js";
import { hasLinkedWorktrees, looseIn, ownRefs, uncommittedIn } from "../../host/work.js";
import { worktreeOf } from "../../host/worktrees.js";
import { unsettled } from "../../ontology/hindrance.js";
import { requireAbsent, requireDirectPath } from "./files.js";
import { changedSincePlan, type StepKind } from "./step.js";

/** `git worktree remove` would delete the ignored files. */
export const detach: StepKind<DetachStep> = {
  async run({ repo, path, admin, branch, commit, spared }, context) {
    requireDirectPath(path);
    if (worktreeOf(admin) !== path) throw changedSincePlan(path);
    const status = await worktreeStatus(path, admin);
    const hasNewWork = (await uncommittedIn(status)).some((file) => !spared.includes(file));
    if (hasNewWork || status.commit !== commit || unsettled(status, branch)) throw changedSincePlan(path);
    await context.inTurn(repo, async () => {
      context.setAside(path);
      context.setAside(admin);
    });
  },
  clear({ path, admin }, scratch) {
    for (const moved of [path, admin]) discard(scratch.stagingFor(moved));
    // With the worktree gone, no later plan would take git's record of it away.
    if (!exists(path) && worktreeOf(admin) === path) scratch.setAside(admin);
  },
};

export const retire: StepKind<RetireStep> = {
  async run({ path, refs }, context) {
    requireDirectPath(path);
    const keepsFiles = basename(path) === ".git";
    const repo = keepsFiles ? dirname(path) : path;
    const hasWork = hasLinkedWorktrees(repo) || (!keepsFiles && (await looseIn(repo)).length > 0);
    if (hasWork || !isDeepStrictEqual(await ownRefs(repo), refs)) throw changedSincePlan(path);
    context.setAside(path);
  },
  clear: ({ path }, { stagingFor }) => discard(stagingFor(path)),
};

/** A copy, since a backup is never emptied. */
export const restore: StepKind<RestoreStep> = {
  run({ from, path }, context) {
    requireAbsent(path);
    context.makeParents(path);
    const staging = context.stagingFor(path);
    copyTree(from, staging);
    rename(staging, path);
  },
  clear: ({ path }, { stagingFor }) => discard(stagingFor(path)),
};
