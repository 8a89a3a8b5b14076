import { isDeepStrictEqual } from "node:util";
import { hasCode, messageOf } from "../../common/errors.js";
import type { JobStep } from "../../generated/plan.js";
import { changedSincePlan, NOTHING, type Reversal, type StepKind } from "./step.js";

const reverseJob: Reversal<JobStep> = async (step) => {
  const { scheduler, id, before, after } = step;
  const { readJob } = await import("../../host/scheduler/index.js");
  try {
    const actual = await readJob(scheduler, id);
    if (isDeepStrictEqual(actual, before)) return NOTHING;
    if (!isDeepStrictEqual(actual, after)) return { refused: `wopal-${id} has changed since in ${scheduler}` };
  } catch (error) {
    if (!hasCode(error, "SCHEDULER_FAILED", "PROGRAM_FAILED")) throw error;
    return { refused: messageOf(error), remedy: "Make sure that the scheduler works" };
  }
  const summary = before ? `the earlier job is restored in ${scheduler}` : `removed from ${scheduler}`;
  return { steps: [{ ...step, before: after, after: before }], summary };
};

export const jobKind: StepKind<JobStep> = {
  paths: () => [],
  async run({ scheduler, id, before, after }, { exclusively }) {
    const { installJob, readJob, removeJob } = await import("../../host/scheduler/index.js");
    // Two jobs may share one crontab.
    await exclusively(scheduler, async () => {
      const actual = await readJob(scheduler, id);
      if (isDeepStrictEqual(actual, after)) return;
      if (!isDeepStrictEqual(actual, before)) throw changedSincePlan(scheduler, "the job");
      await (after ? installJob({ scheduler, id, ...after }) : removeJob(scheduler, id));
    });
  },
  async verify({ scheduler, id, after }) {
    const { readJob } = await import("../../host/scheduler/index.js");
    return isDeepStrictEqual(await readJob(scheduler, id), after);
  },
  reverse: reverseJob,
};
