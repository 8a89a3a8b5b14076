import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { describe } from "vitest";
import { hasCode } from "../../src/common/errors.js";
import { onBothKinds } from "../support/world.js";
import { prepareTrial, STRIDE } from "./trial.js";

const seed = Number(process.env.SEED ?? 1);
const KILLS = { "a first apply": 50, "an update that renames": 25, "an update that moves": 25 };

describe.each(Object.entries(KILLS))("%s", (story, all) => {
  const kills = Math.ceil(all / STRIDE);
  onBothKinds(`killed at ${kills} random times, seed ${seed}`, async () => {
    const { world, command, duration, reset, recover, report } = await prepareTrial(story);
    const percents = fc.sample(fc.noBias(fc.integer({ min: 15, max: 100 })), { seed, numRuns: kills * 20 });
    let count = 0;
    for (const percent of percents) {
      reset();
      const { child, done } = world.start(command, { detached: true });
      const isAlone = count % 2 === 1;
      await Promise.race([sleep((duration * percent) / 100), done]);
      try {
        if (child.exitCode === null) process.kill(isAlone ? child.pid : -child.pid, "SIGKILL");
      } catch (error) {
        if (!hasCode(error, "ESRCH")) throw error;
      }
      // A run that ended first does not count.
      if ((await done).signal !== "SIGKILL") continue;
      await recover(`${isAlone ? "wopal alone" : "the group"} at ${percent}%`);
      if (++count === kills) break;
    }
    report("kills");
  });
});
