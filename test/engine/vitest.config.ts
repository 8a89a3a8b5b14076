import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/engine/*.test.ts"],
    globalSetup: ["test/engine/install.ts"],
    // The engine takes a core and a few hundred megabytes by itself.
    fileParallelism: false,
    testTimeout: 120_000,
  },
});
