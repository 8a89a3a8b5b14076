import { execFileSync } from "node:child_process";
import { chmodSync } from "node:fs";
import { delimiter } from "node:path";
import { expect, test } from "vitest";
import { asOrdinaryUser } from "./support/users.js";
import { applied, World } from "./support/world.js";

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
});

test("a file that git cannot delete fails the step: an ignored one, a link, one that is deselected", async () => {
  const world = new World().declare({ spaces: { work: {} } });
  world.source.commit({ ".gitignore": "*.log\n", "rules/old.log": "old\n", "rules/link": { link: "tone.md" } });
  await world.wopal("apply --yes");
  const folders = ["rules", "agents"].map((name) => world.worktree("work").path(name));
  world.source.commit({ "rules/old.log": null, "rules/link": null });
  const user = asOrdinaryUser(world);
  for (const folder of folders) chmodSync(folder, 0o555);
  const updated = await world.run("ontology update --yes", user);
  const selected = await world.declare({ spaces: { work: { exclude: ["agent:lead"] } } }).run("apply --yes", user);
  for (const folder of folders) chmodSync(folder, 0o755);
  expect([updated.code, selected.code]).toEqual([1, 1]);
  expect(updated.output).toContain("git could not delete rules/link, rules/old.log");
  expect(selected.output).toContain("git could not delete agents/lead.md");
});

test("a repo without its default branch or its HEAD, and a branch that git cannot read, are errors", async () => {
  const world = await applied({ spaces: { work: {} } });
  const api = world.repository("api", { "a.txt": "a\n" });
  api.git("symbolic-ref", "HEAD", "refs/heads/gone");
  const { code, output } = await world.declare({ spaces: { work: { repos: { api: api.root } } } }).run("apply --yes");
  expect([code, world.space("work").exists("api")]).toEqual([1, false]);
  expect(output).toContain("has no default branch");
  world.space("work").write({ "api/.git/description": "" });
  expect((await world.run("check")).output).toContain("is not a git repository");

  if (world.clone().exists(".git/reftable")) return;
  world.clone().write({ ".git/refs/heads/space/work": "" });
  expect((await world.run("plan")).output).toContain("git cannot read refs/heads/space/work");
});
