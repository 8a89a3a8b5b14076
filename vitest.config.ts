import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.{ts,tsx}"],
    exclude: [
      "test/engine/**",
      "test/kills/**",
      "test/model/**",
      "test/install/**",
      "test/upgrade/**",
      "test/targets/**",
    ],
    // Scenarios spend their time in child processes, so a worker per core would leave the cores idle between them.
    maxWorkers: availableParallelism() * 2,
    isolate: false,
    globalSetup: "test/support/sandbox.ts",
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
