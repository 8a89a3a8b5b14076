import { execFileSync, spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { readHistory } from "../src/core/history.js";
import { beforeFirstApply, beforeUpdate, Crashes, outcomeOf } from "./support/crashes.js";
import { asOrdinaryUser } from "./support/users.js";
import { BIN, World } from "./support/world.js";

test("a read-only folder stops only what is in it, and `plan` and `check` need not write beside the manifest", async () => {
  const world = beforeFirstApply(new World());
  await world.wopal("apply --yes");
  beforeUpdate(world).dotfiles.write({
    "wopal.config.ts": `export default ${JSON.stringify(parse(world.dotfiles.read("wopal.config.yaml")))};`,
    "wopal.config.yaml": null,
  });
  const user = asOrdinaryUser(world);
  const chmod = (...args) => execFileSync("chmod", args, { cwd: world.root });
  onTestFinished(() => void chmod("-R", "u+w", "."));
  const worktree = world.worktree("work");

  chmod("a-w", "spaces/work/.wopal/rules", "spaces/work");
  const { data, code } = await world.json("ontology update --yes", user);
  const failed = data.changes.filter(({ status }) => status === "failed");
  expect([code, failed.map(({ id }) => id)]).toEqual([1, ["space:work:.wopal", "space:work:AGENTS.md"]]);
  expect(JSON.stringify(failed)).toContain("Fix the permissions");
  expect(world.home.read("rules/tone.md")).toBe("be brief\n");

  chmod("u+w", "spaces/work/.wopal/rules", "spaces/work");
  chmod("-R", "a-w", "dotfiles");
  expect((await world.json("plan", user)).data.changes).not.toEqual([]);
  await world.wopal("apply --yes", user);
  expect(await world.wopal("check", user)).toContain("In sync");
  expect([worktree.list("rules"), worktree.git("status", "--short")]).toEqual([
    ["code.md", "mine.md", "new.md", "tone.md"],
    " M rules/mine.md",
  ]);
});

// A limit on the size of files fails a write halfway, as a full disk does. `npm run test:kills` fills a real one.
test("writes that find no room are backed out, and the next apply converges", async () => {
  const world = beforeFirstApply(new World());
  await world.wopal("apply --yes");
  const large = "a line\n".repeat(100_000);
  world.source.publish("main", { "rules/large.md": large });
  world.dotfiles.write({ large });
  beforeUpdate(world, { dirs: ["labs"], files: { "large.md": "./large" } });

  const { env } = new Crashes(world, /^no room for put .*labs/);
  const limited = ["-c", 'ulimit -f 256 && exec "$@"', "sh", process.execPath, BIN];
  const { status, stdout } = spawnSync("sh", [...limited, "ontology", "update", "--yes"], {
    cwd: world.dotfiles.root,
    env: { ...world.env, ...env },
    encoding: "utf8",
  });
  expect([status, stdout]).toEqual([1, expect.stringMatching(/✗ team: main.*Free some disk space.*ulimit -f/s)]);
  expect(world.clone().git("status", "--short")).toBe("");
  const { files, leftInGit } = outcomeOf(world);
  expect([leftInGit, Object.keys(files).filter((path) => /large\.md|wopal-\w+-\d/.test(path))]).toEqual([[], []]);

  await world.wopal("apply --yes");
  expect([".wopal/rules/large.md", "large.md"].map((path) => world.space("work").read(path) === large)).toEqual([
    true,
    true,
  ]);
  expect(readHistory(world.home.root).map(({ isComplete }) => isComplete)).toEqual([true, false, true]);
});

test.skipIf(process.platform === "win32")("a file of which only a part fits keeps its old content", () => {
  const world = new World().write({ "data/state.json": "old" });
  const load = `require("jiti").createJiti(process.cwd() + "/", { fsCache: false })("./src/host/files.ts")`;
  const program = `${load}.writeOwnFile(process.argv[1], "x".repeat(100000))`;
  const args = ["-c", 'ulimit -f 8; exec "$@"', "sh", process.execPath, "-e", program, world.path("data/state.json")];
  const { status, stderr } = spawnSync("sh", args, { encoding: "utf8" });
  expect([status, stderr]).toEqual([1, expect.stringContaining("EFBIG")]);
  expect([readdirSync(world.path("data")), world.read("data/state.json")]).toEqual([["state.json"], "old"]);
});
