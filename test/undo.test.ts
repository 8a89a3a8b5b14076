import * as fs from "node:fs";
import { expect, test } from "vitest";
import { Machine } from "./support/machines.js";
import { actions, applied, onBothKinds, onEitherKind, World } from "./support/world.js";

const SETTINGS = "config/settings.jsonc";

/** What a person sees of the machine: the clone's branches, and every file but git's own and the registry, which a plan checks. */
function seen(world) {
  const branches = world.clone().exists(".git") ? world.clone().git("branch", "--verbose", "--no-abbrev") : "";
  return {
    ...world.snapshot(/^\.wopal(\/reconcile)?$|\.git\/.|^sources$/),
    ...world.home.snapshot(/^reconcile$|^config\/|\.git\/./),
    branches,
  };
}

function blocked({ changes }) {
  return Object.fromEntries(
    changes.filter(({ action }) => action === "blocked").map(({ id, summary }) => [id, summary]),
  );
}

onEitherKind("a first apply is undone to the last file, and so is that undo", async () => {
  const world = new World();
  const api = world.repository("api", { "index.js": "" }).root;
  world.declare({ spaces: { work: { type: "coding", repos: { "projects/api": api }, memory: "./memory" } } });
  world.write({ ".wopal/config/settings.jsonc": '{\n  // mine\n  "theme": "dark"\n}\n' });
  expect(await world.json("undo --yes")).toMatchObject({ code: 1, error: { code: "RUN_NOT_FOUND" } });
  const before = seen(world);
  await world.wopal("apply --yes");
  const after = seen(world);

  expect(await world.json("undo")).toMatchObject({ code: 1, error: { code: "NOT_CONFIRMED" } });
  expect(seen(world)).toEqual(after);
  await world.wopal("undo --yes");
  expect(seen(world)).toEqual(before);
  expect(world.home.read(SETTINGS)).toMatch(/^\{\n {2}\/\/ mine\n {2}"theme": "dark"(,\s*"\w+": \{\s*\})*\s*\}\n$/);

  await world.wopal("undo 2 --yes");
  expect(seen(world)).toEqual(after);
  expect((await world.plan()).changes).toEqual([]);
  expect((await world.json("history")).data.items).toMatchObject([
    { id: "3", command: "undo", undoes: "2", status: "done" },
    { id: "2", status: "undone", undoneBy: "3", backup: world.home.path("reconcile/runs/2/backup") },
    { id: "1", command: "apply", status: "done" },
  ]);
});

onBothKinds("undoing an update restores the lock, the branches and the selection, around the user's work", async () => {
  const world = await applied({ spaces: { work: { type: "coding" }, blog: {} } });
  world.worktree("work").commit({ "rules/mine.md": "mine\n" });
  world.worktree("work").write({ "agents/lead.md": "uncommitted\n" });
  const before = seen(world);
  world.source.publish("main", { "rules/new.md": "new\n", "rules/tone.md": "be brief\n" });
  await world
    .declare({ spaces: { work: { type: "coding", exclude: ["command:help.md"] }, blog: {} } })
    .wopal("ontology update --yes");
  expect(world.worktree("work").exists("commands/help.md")).toBe(false);

  world.worktree("blog").write({ "rules/new.md": "edited\n" });
  const { data, code } = await world.json("undo --yes");
  expect([code, blocked(data)]).toEqual([1, { "space:blog:.wopal": expect.stringContaining("your rules/new.md") }]);
  expect(world.worktree("blog").read("rules/new.md")).toBe("edited\n");

  world.worktree("blog").git("restore", "rules/new.md");
  await world.wopal("undo 2 --yes");
  world.declare({ spaces: { work: { type: "coding" }, blog: {} } });
  expect(seen(world)).toEqual(before);
  expect((await world.plan()).changes).toEqual([]);
});

test("a first space that holds work keeps its ontology and the base through an undo", async () => {
  const world = await applied({ spaces: { work: {} } });
  world.worktree("work").commit({ "rules/mine.md": "mine\n" });
  expect((await world.run("undo --yes")).stdout).toContain("the base stays with its ontology");
  expect(actions(await world.plan())).toEqual(["create manifest:lock"]);
});

test("what changed after a run is left and named, and the rest is restored with its mode", async () => {
  const world = await applied({ spaces: { work: {} } });
  const work = world.space("work").write({ "a.md": "mine a\n", "b.md": "mine b\n", keys: "KEY=hunter2\n" });
  fs.chmodSync(work.path("a.md"), 0o750);
  world.dotfiles.write({ "team.md": "team\n", "team.env": "TEAM=hunter2\n" });
  const files = { "a.md": "./team.md", "b.md": "./team.md", keys: "./team.env" };
  await world.declare({ spaces: { work: { files }, busy: {} } }).wopal("apply --yes");
  work.write({ "b.md": "later\n" });
  const busy = world.space("busy").write({ ".wopal/.env": "API_KEY=mine\n" }).snapshot();

  const { code, output } = await world.run("undo --yes --diff");
  expect([code, output]).toEqual([1, expect.stringMatching(/b\.md has changed since.*holds your \.env/s)]);
  expect(output).not.toContain("hunter2");
  expect(Object.keys(files).map((file) => work.read(file))).toEqual(["mine a\n", "later\n", "KEY=hunter2\n"]);
  expect(fs.statSync(work.path("a.md")).mode & 0o777).toBe(0o750);
  expect(world.space("busy").snapshot()).toEqual(busy);

  const { backups, status } = (await world.json("history")).data.items[1];
  expect(status).toBe("partly-undone");
  expect(world.read(backups.find(({ path }) => path === work.path("b.md")).copy)).toBe("mine b\n");
});

test("a move and a rename go back, and so does a run that was killed in a clone", async () => {
  const world = await applied({ spaces: { work: {} } });
  const before = seen(world);
  await world.declare({ spaces: { work: { path: "~/elsewhere/work" } } }).wopal("apply --yes");
  await world.declare({ spaces: { job: { path: "~/elsewhere/work" } } }).wopal("apply --yes");
  await world.wopal("undo --yes");
  await world.wopal("undo --yes");

  // The user's ssh command stands in for a slow remote, and says when the clone has begun.
  const slow = world.declare({ spaces: { work: {}, more: { repos: { api: "ssh://example.invalid/api" } } } });
  const env = { GIT_SSH_COMMAND: `touch '${world.path("sources/begun")}'; sleep 30; :` };
  const { child, done } = slow.start("apply --yes", { env, detached: true });
  await expect.poll(() => world.exists("sources/begun"), { timeout: 20_000 }).toBe(true);
  process.kill(-child.pid, "SIGKILL");
  await done;
  expect(await world.wopal("history")).toMatch(/^6 .*apply.*incomplete/m);

  await world.declare({ spaces: { work: {} } }).wopal("undo --yes");
  expect(seen(world)).toEqual(before);
  expect(await world.plan()).toMatchObject({ changes: [], notices: [] });
});

test("a scheduled job and a pull go back", async () => {
  const first = new Machine().declare({ ontologies: {} });
  const second = new Machine().cloneDotfiles(first.shareDotfiles());
  second.scheduler.write({ crontab: "0 3 * * * backup\n" });
  for (const machine of [first, second]) machine.dotfiles.write({ "seed.md": "the same on both\n" });
  first.declare({ ontologies: {}, drift: { every: "1h" } }).pushDotfiles();
  const before = second.dotfiles.snapshot(/^\.git$/);
  await second.wopal("apply --pull --yes");
  expect(second.crontab).toContain("run-job");

  await second.wopal("undo --yes");
  expect(second.crontab).toBe("0 3 * * * backup\n");
  await second.wopal("undo --yes");
  expect(second.dotfiles.snapshot(/^\.git$/)).toEqual(before);
  expect(second.dotfiles.git("status", "--short", "--branch")).toBe("## main...origin/main [behind 1]\n?? seed.md");
});
