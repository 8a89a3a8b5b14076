import { execFileSync } from "node:child_process";
import { cpSync, readFileSync, statSync } from "node:fs";
import { availableParallelism } from "node:os";
import { dirname, resolve } from "node:path";
import { Script } from "node:vm";
import { expect, test } from "vitest";
import { coalesced } from "../src/common/batch.js";
import { changeQueue } from "../src/core/execute.js";
import { withSetting, withSettings } from "../src/host/jsonc.js";
import { actions, applied, BIN, World } from "./support/world.js";

/** The git commands that a plan runs, those that git starts itself included. */
async function gitCommands(world) {
  world.remove("trace");
  await world.wopal("plan --detailed-exitcode", { env: { GIT_TRACE: world.path("trace") } });
  return [...world.read("trace").matchAll(/built-in: git (\S+)/g)].map(([, command]) => command);
}

function isOlderThanIndex(worktree, file) {
  const second = (path) => Math.floor(statSync(worktree.path(path)).mtimeMs / 1000);
  return second(file) < second(worktree.git("rev-parse", "--git-path", "index"));
}

test("many spaces cost one git process each, and an edit right after the checkout shows in its own space", async () => {
  const names = Array.from({ length: 16 }, (_, n) => `s${n}`);
  const world = await applied({ spaces: Object.fromEntries(names.map((name) => [name, {}])) });
  world.worktree("s15").write({ "rules/tone.md": "be nice\n" });
  world.worktree("s3").write({ "# branch.oid 0": "" });

  expect(isOlderThanIndex(world.worktree("s0"), "rules/tone.md")).toBe(true);
  expect(isOlderThanIndex(world.clone(), "rules/tone.md")).toBe(true);
  const commands = await gitCommands(world);
  expect(commands.filter((command) => command === "status")).toHaveLength(names.length + 1);
  // A shared call that fails is made again for each space, with the same result and the same count.
  const startedByGit = world.read("trace").match(/run_command: .*git -C /g) ?? [];
  expect(startedByGit.length).toBeGreaterThanOrEqual(names.length - availableParallelism());
  expect(commands.filter((command) => !["status", "for-each-repo"].includes(command)).length).toBeLessThanOrEqual(10);
  const expected = [
    { id: "space:s3:.wopal:edits", summary: expect.stringContaining("# branch.oid 0") },
    { id: "space:s15:.wopal:edits", summary: expect.stringContaining("rules/tone.md") },
  ];
  const { data } = await world.json("plan");
  expect(actions(data)).toEqual([]);
  expect(data.notices).toMatchObject(expected);

  const broken = world.worktree("s7");
  broken.write({ [broken.git("rev-parse", "--git-path", "index")]: "damaged" });
  expect((await world.run("plan")).output).toMatch(/spaces\/s7\/\.wopal.*index/s);
});

test("an apply with more spaces than it starts at once still makes their branches in a few git processes", async () => {
  const names = Array.from({ length: 80 }, (_, n) => `s${n}`);
  const world = new World().declare({ spaces: Object.fromEntries(names.map((name) => [name, {}])) });
  await world.wopal("apply --yes", { env: { GIT_TRACE: world.path("trace") } });
  expect(world.read("trace").match(/built-in: git update-ref /g).length).toBeLessThanOrEqual(12);
  expect(actions((await world.json("plan")).data)).toEqual([]);
});

test("changes that never end hold up the others for a moment only", async () => {
  const queue = changeQueue();
  for (let n = 0; n < 25; n++) queue.add(() => new Promise(() => {}));
  const quick = Array.from({ length: 20 }, (_, n) => queue.add(async () => n));
  await quick[14];
  expect(queue.size).toBe(5);
  expect(await Promise.all(quick)).toHaveLength(20);
}, 20_000);

test("the compiled code that a slow machine stores during the build is accepted at the next start", () => {
  const world = new World().write({
    "wopal.config.mjs": "await new Promise((done) => setTimeout(done, 700));\nexport default {};\n",
  });
  cpSync(dirname(BIN), world.path("dist"), { recursive: true });
  world.remove("dist/cli.cache");
  const args = [resolve("scripts/code-cache.mjs"), "plan", "--config", "wopal.config.mjs"];
  execFileSync(process.execPath, args, { cwd: world.path("."), env: world.env });
  const cachedData = readFileSync(world.path("dist/cli.cache"));
  const script = new Script(readFileSync(world.path("dist/cli.cjs"), "latin1"), { cachedData });
  expect(script.cachedDataRejected).toBe(false);
});

test.each([
  "",
  '{"spaces": {}}',
  '{"spaces": { }}',
  '{"spaces": null}',
  '{"spaces": {"a": 1}}',
  '{"spaces": {"c": 1 /* mine */, }}',
  '{\r\n\t"spaces": {\r\n\t\t"a": 1, // mine\r\n\t}\r\n}\r\n',
  '{\n  "spaces": { // none yet\n  }\n}\n',
  '{\n  "spaces": {\n    "a": 1 // mine\n  }\n}\n',
])("keys that are set together in %j give the same text as one by one", (text) => {
  const entries = Object.entries({ b: { path: "~/b" }, c: { path: '"c"' }, d: 1 });
  const oneByOne = entries.reduce((sum, [key, value]) => withSetting(sum, ["spaces", key], value), text);
  expect(withSettings(text, ["spaces"], entries)).toBe(oneByOne);
  expect(withSettings(text, ["spaces"], [])).toBe(text);
});

test("work that is done for many at once fails only for the one at fault", async () => {
  const pieces = [];
  const record = coalesced(async (items) => {
    if (items.includes("bad")) throw new Error("refused");
    pieces.push(items);
  });
  await Promise.all(["a", "b"].map(record));
  const results = await Promise.allSettled(["c", "bad", "d"].map(record));
  expect(results.map(({ status }) => status)).toEqual(["fulfilled", "rejected", "fulfilled"]);
  expect(pieces).toEqual([["a", "b"], ["c"], ["d"]]);
});
