import type { Step } from "../../generated/plan.js";
import { attach } from "./attach.js";
import { branch, renameBranch } from "./branches.js";
import { move, put, setAside } from "./files.js";
import { job } from "./job.js";
import { merge } from "./merge.js";
import { pullRequest, push } from "./publish.js";
import { pull } from "./pull.js";
import { detach, restore, retire } from "./removal.js";
import { clone, init, install, remote, track } from "./repositories.js";
import { setting } from "./setting.js";
import { sparse } from "./sparse.js";
import type { StepKind } from "./step.js";

const KINDS: { [Kind in Step["kind"]]: StepKind<Extract<Step, { kind: Kind }>> } = {
  put,
  move,
  "set-aside": setAside,
  detach,
  retire,
  restore,
  setting,
  job,
  pull,
  init,
  clone,
  install,
  remote,
  track,
  push,
  "pull-request": pullRequest,
  branch,
  "rename-branch": renameBranch,
  attach,
  sparse,
  merge,
};

export function kindOf(step: Step): StepKind<Step> {
  return KINDS[step.kind] as StepKind<Step>;
}

/** A step as it may be saved or journaled: without file contents and credentials. */
export function withoutPayload(step: Step): Step {
  return "payload" in step ? { ...step, payload: undefined } : step;
}
