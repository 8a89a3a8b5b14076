import { defineConfig } from "vitest/config";

export default defineConfig({
  test: { include: ["test/kills/*.test.ts"], reporters: ["verbose"], maxWorkers: 3, testTimeout: 3_600_000 },
});
