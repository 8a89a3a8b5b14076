import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/model/*.test.ts"],
    fileParallelism: false,
    // The first run downloads the packages and the model.
    testTimeout: 900_000,
  },
});
