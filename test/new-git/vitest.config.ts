import { availableParallelism } from "node:os";
import { delimiter } from "node:path";
import { defineConfig } from "vitest/config";

if (!process.env.WOPAL_TEST_GIT) throw new Error("Set WOPAL_TEST_GIT to the folder that holds a git 2.45 or later.");

/** The stories that lean most on git. `World` runs them on that git, with reftable as the default. */
const STORIES = ["git-settings", "undo", "pull", "recovery", "many-spaces"];

export default defineConfig({
  test: {
    include: STORIES.map((name) => `test/${name}.test.ts`),
    // For the tests that call the source directly.
    env: { PATH: process.env.WOPAL_TEST_GIT + delimiter + process.env.PATH },
    maxWorkers: availableParallelism(),
    testTimeout: 300_000,
  },
});
