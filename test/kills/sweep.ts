import { spawnSync } from "node:child_process";
import { describe, expect } from "vitest";
import { Crashes } from "../support/crashes.js";
import { onBothKinds } from "../support/world.js";
import { prepareTrial, STRIDE } from "./trial.js";

const canTrace = spawnSync("strace", ["-o", "/dev/null", "true"]).status === 0;

/** Interrupts a story at each point in turn, each time from its start. */
export async function sweep(story, points, by) {
  const { world, command, reset, recover, report } = await prepareTrial(story);
  const crashes = new Crashes(world, points, by);
  for (let skipped = 0; ; ) {
    reset();
    const { point, code, output } = await crashes.run(command, { CRASH_SKIP: skipped });
    skipped = STRIDE - 1;
    if (point === undefined) {
      expect(code, output).toBe(0);
      return report("points");
    }
    await recover(point);
  }
}

const AT_STEPS = /^(after|staged|empty|journal) /;
const INSIDE_GIT = /: (refs|files)$/;

export function sweepEverywhere(story) {
  describe(story, () => {
    onBothKinds("killed at every step", () => sweep(story, AT_STEPS));
    onBothKinds("killed inside git", () => sweep(story, INSIDE_GIT));
    onBothKinds("killed while its git goes on", () => sweep(story, INSIDE_GIT, "alone"));
    onBothKinds("stopped by Ctrl-C inside git", () => sweep(story, INSIDE_GIT, "ctrl-c"));
    describe.runIf(canTrace)("with strace", () => {
      onBothKinds("killed before each rename by git", () => sweep(story, /: rename/));
    });
  });
}
