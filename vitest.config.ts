import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

/** These folders have their own configuration. */
const OTHER_SUITES = "test/{engine,install,kills,model,targets,upgrade}/**";

/** The stories that take the most time. `npm test` leaves them to `npm run test:long`. */
const LONG = [
  // Random histories, kills and large inputs.
  "{layers-property,structure-properties,recovery,packs,skills/scan-time}",
  // The manual's guides and examples.
  "{guide,examples,team}",
  // Several machines.
  "{local-manifest,machines,release,publish,pull,drift-job,sync,protect}",
  // Unusual machines and input.
  "{surroundings,unwritable,unreadable-names,git-settings,input,data,shared-files}",
  // Skills from others.
  "skills/{declared,by-hand,use,sources,input}",
  // Many runs in a row.
  "{undo,prune,combining,one-space,many-spaces,scope,hand-down,agreement}",
].map((names) => `test/${names}.test.ts`);

export default defineConfig({
  test: {
    projects: [
      { extends: true, test: { name: "core", include: ["test/**/*.test.{ts,tsx}"], exclude: [OTHER_SUITES, ...LONG] } },
      { extends: true, test: { name: "long", include: LONG } },
    ],
    // Scenarios spend their time in child processes, so a worker per core would leave the cores idle between them.
    maxWorkers: availableParallelism() * 2,
    isolate: false,
    globalSetup: "test/support/sandbox.ts",
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
