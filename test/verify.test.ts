import { execFileSync } from "node:child_process";
import { chmodSync } from "node:fs";
import { delimiter } from "node:path";
import { expect, test } from "vitest";
import { applied } from "./support/world.js";

/** The environment with a git that does `instead` for some commands, and exits with 0. */
function withFaultyGit(world, commands, instead = ":") {
  const real = execFileSync("sh", ["-c", "command -v git"], { env: world.env, encoding: "utf8" }).trim();
  const pattern = commands.map((command) => `*" ${command} "*`).join("|");
  const script = `#!/bin/sh\nreal() { ${real} "$@"; }\ncase "$*" in ${pattern}) ${instead}; exit 0 ;; esac\nexec ${real} "$@"\n`;
  chmodSync(world.write({ "faulty/git": script }).path("faulty/git"), 0o755);
  return { env: { PATH: world.path("faulty") + delimiter + world.env.PATH } };
}

test("a step whose git reports success and leaves something else fails", async () => {
  const world = await applied({ spaces: { work: {} } });
  const failures = async (words, options) => {
    const { code, data } = await world.json(words, options);
    expect(code).toBe(1);
    return JSON.stringify(data).match(/the step \\"[\w-]+\\" reported no error/g);
  };
  const failed = (kind) => expect.arrayContaining([`the step \\"${kind}\\" reported no error`]);

  world.declare({ spaces: { work: {}, more: {} } });
  const noRefs = withFaultyGit(world, ["update-ref"], "cat >/dev/null");
  expect(await failures("apply --yes", noRefs)).toEqual(failed("branch"));

  world.declare({ spaces: { work: {} } });
  world.source.publish("main", { "agents/lead.md": null });
  // As when a folder is read-only: git warns, and goes on.
  const keepsFile = withFaultyGit(
    world,
    ["merge", "read-tree -m"],
    'real "$@"; mkdir -p agents; echo lead > agents/lead.md',
  );
  expect(await failures("ontology update --yes", keepsFile)).toEqual(failed("branch"));
});

test("a repo without its default branch, and a branch that git cannot read, are errors", async () => {
  const world = await applied({ spaces: { work: {} } });
  const api = world.repository("api", { "a.txt": "a\n" });
  api.git("symbolic-ref", "HEAD", "refs/heads/gone");
  const { code, output } = await world.declare({ spaces: { work: { repos: { api: api.root } } } }).run("apply --yes");
  expect([code, world.space("work").exists("api")]).toEqual([1, false]);
  expect(output).toContain("has no default branch");

  if (world.clone().exists(".git/reftable")) return;
  world.clone().write({ ".git/refs/heads/space/work": "" });
  expect((await world.run("plan")).output).toContain("git cannot read refs/heads/space/work");
});
