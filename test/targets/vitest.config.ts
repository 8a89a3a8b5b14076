import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/targets/*.test.ts"],
    // An agent takes a core and a few hundred megabytes by itself.
    fileParallelism: false,
    testTimeout: 600_000,
  },
});
