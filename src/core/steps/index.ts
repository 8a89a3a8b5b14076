import type { Step } from "../../generated/plan.js";
import type { SimulatedFs } from "../simulated-fs.js";
import { branchKind, renameBranchKind } from "./branches.js";
import { discardKind } from "./discard.js";
import { moveKind, putKind, setAsideKind } from "./files.js";
import { jobKind } from "./job.js";
import { mergeKind } from "./merge.js";
import { pullKind, pullRequestKind, pushKind, remoteKind, trackKind } from "./remotes.js";
import { cloneKind, initKind, installKind, retireKind } from "./repositories.js";
import { restoreKind } from "./restore.js";
import { settingKind } from "./setting.js";
import { sparseKind } from "./sparse.js";
import type { StepKind } from "./step.js";
import { attachKind, detachKind } from "./worktrees.js";

const KINDS: { [Kind in Step["kind"]]: StepKind<Extract<Step, { kind: Kind }>> } = {
  put: putKind,
  move: moveKind,
  "set-aside": setAsideKind,
  detach: detachKind,
  retire: retireKind,
  restore: restoreKind,
  setting: settingKind,
  job: jobKind,
  pull: pullKind,
  init: initKind,
  clone: cloneKind,
  install: installKind,
  remote: remoteKind,
  track: trackKind,
  push: pushKind,
  "pull-request": pullRequestKind,
  branch: branchKind,
  "rename-branch": renameBranchKind,
  attach: attachKind,
  sparse: sparseKind,
  merge: mergeKind,
  discard: discardKind,
};

export function kindOf(step: Step): StepKind<Step> {
  return KINDS[step.kind] as StepKind<Step>;
}

/** A step as it may be saved or journaled: without file contents and credentials. */
export function withoutPayload(step: Step): Step {
  return "payload" in step ? { ...step, payload: undefined } : step;
}

export function simulate(steps: Step[], fs: SimulatedFs): void {
  for (const step of steps) kindOf(step).simulate?.(step, fs);
}
