import * as fs from "node:fs";
import { expect, test } from "vitest";
import { actions, applied, onEitherKind } from "./support/world.js";

const MEMORY = ".wopal-space/memory";

function registered(world) {
  const { spaces = {}, ontologies = {} } = JSON.parse(world.home.read("config/settings.jsonc"));
  return [...Object.keys(spaces), ...Object.keys(ontologies)].sort();
}

onEitherKind("pruning loses no .env, edit, commit, memory or repository, and undo brings the space back", async () => {
  const world = await applied({ spaces: { spare: {} } });
  const api = world.repository("api", { "index.js": "" }).root;
  await world
    .declare({ spaces: { spare: {}, work: { type: "coding", repos: { "projects/api": api } } } })
    .wopal("apply -y");
  const [space, worktree] = [world.space("work"), world.worktree("work")];
  worktree.write({ ".env": "API_KEY=secret\n", "rules/tone.md": "be blunt\n" });
  space.write({ "AGENTS.md": "mine\n", [`${MEMORY}/MEMORY.md`]: "remember\n", "notes.txt": "" });
  space.write({ "ours.md": space.read("BOOTSTRAP.md"), "BOOTSTRAP.md": { link: "ours.md" } });
  world.declare({ ontologies: {} });

  const noticed = await world.plan();
  expect(actions(noticed)).toEqual(["update manifest:lock"]);
  expect(noticed.notices.map(({ id, next }) => `${id} ${next}`).sort()).toEqual(
    ["ontology:team", "space:spare", "space:work"].map((id) => `${id}:undeclared wopal apply --prune`),
  );

  // An edit keeps its whole space, and with it the ontology and the base. The untouched space leaves nothing.
  const edited = space.snapshot();
  expect(await world.json("apply --yes --prune")).toMatchObject({
    code: 1,
    error: { code: "BLOCKED", message: expect.stringContaining("uncommitted rules/tone.md") },
  });
  expect(space.snapshot()).toEqual(edited);
  expect([world.list("spaces"), registered(world), world.home.exists("rules")]).toEqual([
    ["work"],
    ["team", "work"],
    true,
  ]);

  const commit = worktree.commit({ "rules/tone.md": "be blunt\n" });
  const before = space.snapshot();
  const { backup } = await world.converge(["--prune"]);
  expect(space.list()).toEqual([".wopal-space", "AGENTS.md", "BOOTSTRAP.md", "notes.txt", "ours.md", "projects"]);
  expect([space.list(".wopal-space"), space.read(`${MEMORY}/MEMORY.md`)]).toEqual([["memory"], "remember\n"]);
  expect(space.exists("projects/api/index.js")).toBe(true);
  expect(world.clone().git("rev-parse", "space/work")).toBe(commit);
  expect(world.clone().git("worktree", "list").split("\n")).toHaveLength(1);
  expect([registered(world), world.home.exists("rules")]).toEqual([[], false]);
  const kept = world.list(backup).find((name) => name.endsWith("-.wopal"));
  expect(world.read(`${backup}/${kept}/.env`)).toBe("API_KEY=secret\n");
  expect(fs.statSync(backup).mode & 0o077).toBe(0);

  await world.wopal("undo --yes");
  expect(space.snapshot()).toEqual(before);
  expect([worktree.git("status", "--short"), worktree.git("rev-parse", "HEAD")]).toEqual(["", commit]);
  expect([registered(world), world.home.exists("rules")]).toEqual([["team", "work"], true]);
  expect((await world.plan()).notices).toHaveLength(2);
});

onEitherKind("a manifest prunes only what it alone declared, and nothing that it cannot tell about", async () => {
  const spaces = { mine: { memory: "./memory" }, shared: {}, office: {} };
  const world = await applied({ spaces });
  const all = world.folder("spaces").snapshot();
  world.declare({ team: { source: world.path("unmounted") } });
  expect((await world.run("apply --yes --prune")).code).toBe(1);
  world.declare({ spaces: { office: {} } });
  expect((await world.plan(["--prune", "--space", "office"])).changes).toEqual([]);
  expect(world.folder("spaces").snapshot()).toEqual(all);

  const second = { cwd: "second" };
  world.declare({ spaces: { shared: {}, theirs: {} } });
  await world.write({ "second/wopal.config.yaml": world.dotfiles.read("wopal.config.yaml") }).wopal("apply -y", second);

  // What was added to the space's own repository is the user's.
  world.space("mine").git("add", "AGENTS.md");
  world.declare({ spaces: { office: { when: { profile: ["work"] } } } });
  await world.wopal("apply --yes --prune");
  expect(world.space("mine").list()).toEqual([".git", ".gitignore", "AGENTS.md"]);
  expect(world.dotfiles.list("memory")).toContain("MEMORY.md");
  expect(registered(world)).toEqual(["office", "shared", "team", "theirs"]);

  await world.declare({ ontologies: {} }).wopal("apply --yes --prune");
  expect(registered(world)).toEqual(["shared", "team", "theirs"]);
  expect(await world.plan([], second)).toMatchObject({ changes: [], notices: [] });
});

test("a worktree that wopal did not make stays, a deleted space is only unregistered, and a rename is no prune", async () => {
  const world = await applied({ spaces: { old: {}, gone: {} } });
  world.clone().git("worktree", "add", "--quiet", "-b", "space/hand", world.worktree("hand").root);
  await world.declare({ spaces: { old: {}, gone: {}, hand: {} } }).wopal("apply --yes");
  world.remove("spaces/gone");

  const { changes } = await world.declare({ spaces: { fresh: { path: "~/spaces/old" } } }).converge(["--prune"]);
  expect(changes.filter(({ group }) => group === "space:old")).toEqual([]);
  expect(registered(world)).toEqual(["fresh", "team"]);
  expect(world.worktree("hand").git("status", "--short", "--branch")).toBe("## space/hand");
  expect(world.space("hand").exists("AGENTS.md")).toBe(false);
});
