import { defineConfig } from "vitest/config";

export default defineConfig({
  test: { include: ["test/kills/*.test.ts"], reporters: ["verbose"], testTimeout: 3_600_000 },
});
