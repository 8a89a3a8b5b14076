import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/upgrade/*.test.ts"],
    globalSetup: "test/upgrade/releases.ts",
    maxWorkers: availableParallelism(),
    testTimeout: 600_000,
  },
});
