import { isDeepStrictEqual } from "node:util";
import type { JobStep } from "../../generated/plan.js";
import { changedSincePlan, type StepKind } from "./step.js";

export const job: StepKind<JobStep> = {
  async run({ scheduler, id, before, after }, { inTurn }) {
    const { installJob, readJob, removeJob } = await import("../../host/scheduler/index.js");
    // Two jobs may share one crontab.
    await inTurn(scheduler, async () => {
      const actual = await readJob(scheduler, id);
      if (isDeepStrictEqual(actual, after)) return;
      if (!isDeepStrictEqual(actual, before)) throw changedSincePlan(scheduler, "the job");
      await (after ? installJob({ scheduler, id, ...after }) : removeJob(scheduler, id));
    });
  },
};
