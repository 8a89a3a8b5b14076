import type { Step } from "../../generated/plan.js";
import { reverseBranch, reverseMerge, reverseRemote, reverseRenameBranch } from "./branches.js";
import { reverseMove, reversePut, reverseSetAside } from "./files.js";
import { reverseJob, reversePull, reversePullRequest, reversePush } from "./outside.js";
import { reverseClone, reverseInit, reverseInstall } from "./repositories.js";
import { reverseRestore } from "./restored.js";
import { NOTHING, type Reversal } from "./reversal.js";
import { reverseSetting } from "./setting.js";
import { reverseAttach, reverseDetach, reverseSparse } from "./worktrees.js";

/** Every kind of step says how it is taken back, or with `lasting` that it cannot be. */
const REVERSALS: { [Kind in Step["kind"]]: Reversal<Extract<Step, { kind: Kind }>> } = {
  put: reversePut,
  move: reverseMove,
  "set-aside": reverseSetAside,
  detach: reverseDetach,
  retire: reverseSetAside,
  restore: reverseRestore,
  setting: reverseSetting,
  job: reverseJob,
  pull: reversePull,
  init: reverseInit,
  clone: reverseClone,
  install: reverseInstall,
  remote: reverseRemote,
  // What a clone knows of its source stays true.
  track: () => NOTHING,
  push: reversePush,
  "pull-request": reversePullRequest,
  branch: reverseBranch,
  "rename-branch": reverseRenameBranch,
  attach: reverseAttach,
  sparse: reverseSparse,
  merge: reverseMerge,
};

export function reversalOf(step: Step): Reversal<Step> {
  return REVERSALS[step.kind] as Reversal<Step>;
}
