import { chmodSync, cpSync, lstatSync, statSync } from "node:fs";
import { expect } from "vitest";
import { readState } from "../src/home/state.js";
import { actions, applied, onBothKinds, onEitherKind, World } from "./support/world.js";

const STRUCTURE = ".wopal-space/STRUCTURE.md";
const MEMORY = ".wopal-space/memory/MEMORY.md";

/** A space with a commit, an uncommitted edit, a secret and a memory. */
async function livedIn() {
  const world = await applied();
  world.worktree("work").commit({ "rules/mine.md": "mine" });
  world.space("work").write({ ".wopal/agents/lead.md": "edited", ".wopal/.env": "KEY=secret", [MEMORY]: "lesson" });
  return world;
}

function expectWhole(space, branch = "space/work") {
  const contents = [".wopal/rules/mine.md", ".wopal/agents/lead.md", ".wopal/.env", MEMORY].map((path) =>
    space.read(path),
  );
  expect(contents).toEqual(["mine", "edited", "KEY=secret", "lesson"]);
  expect(space.folder(".wopal").git("status", "--porcelain", "--branch")).toBe(`## ${branch}\n M agents/lead.md`);
}

onEitherKind("a STRUCTURE.md with a broken marker or encoding is blocked, and nothing is written to it", async () => {
  const world = await applied({ spaces: { a: {}, b: {} } });
  const broken = world.space("a").read(STRUCTURE).replace("<!-- MANAGED:END -->", "");
  world.space("a").write({ [STRUCTURE]: broken });
  world.space("b").write({ [STRUCTURE]: Buffer.from([0xb9, 0xa4, 0xd7, 0xf7]) });
  const { code, data } = await world.declare({ spaces: { a: { dirs: ["labs"] }, b: {} } }).json("apply --yes");
  expect(code).toBe(1);
  expect(data.changes).toMatchObject([
    { id: "space:a:labs", status: "done" },
    { action: "blocked", summary: expect.stringMatching(/line \d+/) },
    { action: "blocked", next: "Save it as UTF-8." },
  ]);
  expect(world.space("a").read(STRUCTURE)).toBe(broken);
});

onEitherKind("a file that is a link into the dotfiles stays a link, with its mode", async () => {
  const world = await applied();
  for (const [from, to] of [
    [`spaces/work/${STRUCTURE}`, "dotfiles/STRUCTURE.md"],
    [".wopal/config/settings.jsonc", "dotfiles/settings.jsonc"],
  ]) {
    world.move(from, to);
    chmodSync(world.path(to), 0o640);
    world.write({ [from]: { link: world.path(to) } });
  }
  await world.declare({ spaces: { work: { type: "content", dirs: ["labs"] } } }).converge();
  expect([world.dotfiles.read("STRUCTURE.md"), world.dotfiles.read("settings.jsonc")]).toEqual([
    expect.stringContaining("`labs/`"),
    expect.stringContaining('"content"'),
  ]);
  expect(["STRUCTURE.md", "settings.jsonc"].map((name) => statSync(world.dotfiles.path(name)).mode & 0o777)).toEqual([
    0o640, 0o640,
  ]);
  expect(lstatSync(world.space("work").path(STRUCTURE)).isSymbolicLink()).toBe(true);
});

onEitherKind("a home and a space reached through linked folders show no drift under either spelling", async () => {
  const world = new World().write({ "disk/.keep": "", shortcut: { link: "disk" } });
  const declare = (folder) =>
    world.declare({ home: `~/${folder}/home`, spaces: { work: { path: `~/${folder}/work` } } });
  await declare("shortcut").converge();
  expect(world.read("shortcut/home/rules/tone.md")).toBe("be kind\n");
  expect((await declare("disk").json("plan")).data.changes).toEqual([]);
});

onEitherKind("a space moves, and is renamed, with its commits, edits and memory", async () => {
  const world = await livedIn();
  const declare = (name, path) => world.declare({ spaces: { [name]: { type: "coding", path } } });
  await declare("work", "~/else where/工作").converge();
  expect(world.exists("spaces/work")).toBe(false);
  const space = world.folder("else where/工作");
  expectWhole(space);

  await declare("job", space.root).converge();
  expectWhole(space, "space/job");
  expect(Object.keys(JSON.parse(world.home.read("config/settings.jsonc")).spaces)).toEqual(["job"]);
  expect(space.read(STRUCTURE)).toContain("space: job");

  // Under its first name again, it must not fall back on the baseline that it had then.
  await world.declare({ spaces: { job: { type: "content", path: space.root } } }).wopal("apply --yes");
  expect((await declare("work", space.root).converge()).notices.map(({ id }) => id)).not.toContain("space:job");
  expect(space.list(".wopal/rules")).toEqual(["code.md", "mine.md", "tone.md"]);
});

onEitherKind("two spaces that swap paths are blocked, and nothing is written to either", async () => {
  const world = await applied({ spaces: { a: {}, b: {} } });
  world.declare({ spaces: { a: { path: "~/spaces/b" }, b: { path: "~/spaces/a" } } });
  const plan = await world.plan();
  expect(actions(plan)).toEqual(["blocked space:a:.wopal", "blocked space:b:.wopal"]);
  expect(plan.changes[0].next).toContain("third path");
});

onEitherKind("a space that was moved by hand is found, and repaired once `path` follows", async () => {
  const world = await livedIn();
  world.move("spaces/work", "spaces/moved");
  expect((await world.plan()).changes).toMatchObject([
    { action: "blocked", summary: "the space is now at ~/spaces/moved" },
  ]);
  await world.declare({ spaces: { work: { type: "coding", path: "~/spaces/moved" } } }).converge();
  expectWhole(world.space("moved"));
  expect(world.clone().git("worktree", "list")).not.toContain("prunable");

  cpSync(world.space("moved").root, world.space("copy").root, { recursive: true });
  world.declare({ spaces: { work: { type: "coding", path: "~/spaces/moved" }, copy: {} } });
  expect((await world.plan()).changes).toMatchObject([
    { id: "space:copy:.wopal", action: "blocked", summary: expect.stringContaining("a copy of") },
  ]);
});

onEitherKind("a moved home is repaired, and lost state is adopted again", async () => {
  const world = await livedIn();
  world.move(".wopal", "new-home");
  await world.declare({ home: "~/new-home", spaces: { work: { type: "coding" } } }).wopal("apply --yes");
  expectWhole(world.space("work"));
  expect(world.read("new-home/rules/tone.md")).toBe("be kind\n");

  const lock = world.dotfiles.read("wopal.lock");
  world.source.publish("main", { "rules/new.md": "new" });
  world.write({ "new-home/reconcile": null, "dotfiles/wopal.lock": null });
  expect(actions((await world.json("apply --yes")).data)).toEqual(["create manifest:lock"]);
  expect(world.dotfiles.read("wopal.lock")).toBe(lock);
});

onBothKinds("a deleted clone or space is rebuilt, and whatever still exists is kept", async () => {
  const world = await livedIn();
  const files = world.space("work").snapshot(/\.git$/);
  world.home.remove("ontologies");
  await world.converge();
  expect(world.space("work").snapshot(/\.git$/)).toEqual(files);
  expect(world.worktree("work").git("status", "--porcelain")).toBe(" M agents/lead.md\n?? rules/mine.md");

  world.worktree("work").commit({ "rules/mine.md": "mine" });
  world.remove("spaces/work");
  await world.converge();
  expect(world.worktree("work").read("rules/mine.md")).toBe("mine");
});

onEitherKind("something else in the way is blocked; an empty folder or a wrong link is replaced", async () => {
  const world = new World().write({
    "spaces/taken/.wopal/notes.md": "mine",
    "spaces/work/labs": "a file",
    "spaces/work/projects/api/notes.md": "mine",
    "spaces/work/AGENTS.md": "mine",
    ".wopal/rules": { link: "nowhere" },
    ".wopal/skills/mine/SKILL.md": "mine",
    "spaces/work/.wopal/x": "",
    ".wopal/agents/x": "",
  });
  world.write({ "spaces/work/.wopal/x": null, ".wopal/agents/x": null });
  world.declare({ spaces: { taken: {}, work: { dirs: ["labs"], repos: { "projects/api": world.source.root } } } });
  await world.run("apply --yes");
  expect(actions(await world.plan())).toEqual([
    "blocked home:skills",
    "blocked space:taken:.wopal",
    "blocked space:work:labs",
    "blocked space:work:projects/api",
  ]);
  expect([
    world.space("taken").list(),
    world.space("work").read("AGENTS.md"),
    world.home.read("rules/tone.md"),
  ]).toEqual([[".wopal"], "mine", "be kind\n"]);
});

onEitherKind("a damaged lock or state gives the cause and a way out, and is never read as empty", async () => {
  const world = await applied();
  const lock = world.dotfiles.read("wopal.lock");
  const errorWith = async (files) => (await world.write(files).json("apply --yes")).error;
  expect(await errorWith({ "dotfiles/wopal.lock": lock.slice(0, 40) })).toMatchObject({
    code: "LOCK_INVALID",
    message: expect.stringContaining("cut short"),
  });
  expect((await errorWith({ "dotfiles/wopal.lock": `<<<<<<< HEAD\n${lock}` })).message).toContain("conflict marker");
  expect((await errorWith({ "dotfiles/wopal.lock": lock.replace('"version": 1', '"version": 3') })).suggestion).toBe(
    "Upgrade wopal.",
  );
  const saved = `\uFEFF${lock.replaceAll("\n", "\r\n")}`;
  expect(await errorWith({ "dotfiles/wopal.lock": saved, ".wopal/reconcile/state.json": "" })).toMatchObject({
    code: "STATE_INVALID",
  });
  for (const [text, cause] of [
    ['{ "version": 1, "man', "cut short"],
    ["<<<<<<< HEAD", "conflict marker"],
    ['{ "version": 3 }', "later wopal"],
  ]) {
    world.home.write({ "reconcile/state.json": text });
    expect(() => readState(world.home.root)).toThrow(cause);
  }
  expect(await errorWith({ ".wopal/reconcile/state.json": null })).toBeUndefined();
  expect(world.dotfiles.read("wopal.lock")).toBe(saved);
});

onEitherKind("a second manifest cannot take the name of another's space or ontology", async () => {
  const world = await applied();
  const other = world.repository("other", { "rules/other.md": "" });
  const manifest = {
    ontologies: { team: { source: other.root }, own: { source: other.root } },
    base: false,
    spaces: { work: { path: "~/elsewhere", ontology: "own" } },
  };
  world.write({ "second/wopal.config.json": JSON.stringify(manifest) });
  const { changes } = await world.plan([], { cwd: "second" });
  expect(actions({ changes }).filter((line) => line.startsWith("blocked"))).toEqual([
    "blocked ontology:team:clone",
    "blocked space:work:.wopal",
  ]);
});
