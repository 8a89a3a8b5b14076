import * as fs from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import {
  blocksOf,
  example,
  FIRST_COMMANDS,
  follow,
  forGuides,
  MANIFEST,
  PROJECTS,
  SECOND_COMMANDS,
  SYNC_COMMANDS,
  TOKEN,
  twoMachines,
} from "./support/guide.js";
import { LegacyWorld } from "./support/legacy.js";
import { World } from "./support/world.js";

test("the first guide: a hand-made ~/.claude and two projects reach an empty machine, and memory follows", async () => {
  const { first, second } = twoMachines();
  const ownFiles = () => first.snapshot(/\.git$/);
  const before = ownFiles();

  expect(await follow(first, FIRST_COMMANDS)).toContain("need these variables: TRACKER_TOKEN");

  expect(ownFiles()).toMatchObject(before);
  expect(parse(first.dotfiles.read("wopal.config.yaml"))).toEqual(parse(MANIFEST.replace(/^ +memory:.*\n/gm, "")));
  expect(first.dotfiles.git("log", "--patch")).not.toMatch(new RegExp(`${TOKEN}|private (login|conversation)`));
  expect(first.list(".claude/rules")).toEqual(["wopal.capabilities.md"]);

  await follow(second, SECOND_COMMANDS);

  const skill = "skills/release-notes/SKILL.md";
  expect(second.read(`.claude/${skill}`)).toBe(example.read(`claude/${skill}`));
  expect(second.read(".claude/rules/wopal.claude-user.md")).toContain(example.read("claude/CLAUDE.md"));
  expect(JSON.parse(second.read(".claude.json")).mcpServers).toEqual(parse(MANIFEST).mcp);
  for (const kind of [".claude/skills", ".claude/agents", ".claude/commands"])
    expect(second.list(kind)).toEqual(first.list(kind));

  expect(await second.wopal("status")).toMatch(/user folders:.*claude: without plugin.*not set here: TRACKER_TOKEN/s);

  const memory = "code/api/.wopal-space/memory/MEMORY.md";
  const lessons = ["- Amounts are in cents.\n", "- Deploy on Tuesdays.\n"];
  for (const [index, machine] of [first, second].entries()) fs.appendFileSync(machine.path(memory), lessons[index]);
  first.dotfiles.write({ "wopal.config.yaml": MANIFEST });
  const [applyAndPush, pull, sync] = SYNC_COMMANDS;
  await follow(first, applyAndPush);
  await follow(second, pull);
  await follow(first, sync);
  // The agents' files repeat USER.md, and no other memory.
  expect(await follow(second, sync)).toMatch(/receive memory\/api\/USER.md.*Next: wopal apply/s);
  expect(await follow(first, sync)).not.toContain("Next:");

  for (const machine of [first, second]) {
    for (const lesson of lessons) expect(machine.read(memory)).toContain(lesson);
    for (const [name, files] of Object.entries(PROJECTS)) {
      const project = machine.folder(`code/${name}`);
      for (const [path, text] of Object.entries(files)) expect(project.read(path)).toBe(text);
      expect(project.git("status", "--porcelain")).toBe("");
      // The user folder gives the rest.
      expect(project.list(".claude")).toEqual(["rules", "settings.local.json", "wopal-permissions.mjs"]);
      expect(project.list(".claude/rules")).toEqual(["wopal.md"]);
    }
    expect(machine.dotfiles.git("status", "--porcelain")).toBe("");
    expect(await machine.plan()).toMatchObject({ changes: [], notices: [] });
  }

  second.write({ ".claude.json": "{ cut" });
  expect((await second.json("status")).data).toMatchObject({
    inSync: false,
    userFolders: { targets: [{ name: "claude" }] },
  });
});

test("the guide to a new space: a repository, a rule of your own, and then an ontology of your own", async () => {
  const [make, manifest, change, addRule, create, newSource, apply] = blocksOf("docs/getting-started.md");
  const machine = forGuides(new World());
  machine.repository("api.git", { "README.md": "API\n" });
  machine.git("init", "--quiet", "--bare", "--initial-branch=main", "sources/ontology.git");

  await follow(machine, make);
  expect(machine.space("work").list()).toEqual(expect.arrayContaining(["AGENTS.md", "BOOTSTRAP.md", "projects"]));

  machine.dotfiles.write({ "wopal.config.yaml": manifest });
  await follow(machine, change + addRule + create);
  expect(machine.space("work").read("projects/api/README.md")).toBe("API\n");
  expect(machine.dotfiles.read("layers/work/rules/tone.md")).toBe("Answer briefly.\n");
  expect(machine.space("work").read(".claude/rules/wopal.tone.md")).toContain("Answer briefly.");

  const edited = { ...parse(machine.dotfiles.read("wopal.config.yaml")), ...parse(newSource) };
  machine.dotfiles.write({ "wopal.config.yaml": JSON.stringify(edited) });
  await follow(machine, apply);
  const published = machine.folder("sources/ontology.git").git("rev-parse", "main");
  expect(JSON.parse(machine.dotfiles.read("wopal.lock")).ontologies.starter.commit).toBe(published);
  expect(machine.worktree("work").read("rules/tone.md")).toBe("Answer briefly.\n");
});

test("the guide from WopalSpace: the space stays as it is, until an update that keeps its commits", async () => {
  const [adopt, update, targets] = blocksOf("docs/adopting.md");
  const machine = forGuides(new LegacyWorld());
  machine.dotfiles.git("init", "--quiet");
  machine.install("team", machine.source, ["coding"]);
  const worktree = machine.addSpace("work", "type/coding");
  machine.register("work", { type: "coding" });
  worktree.commit({ "rules/mine.md": "mine\n" });
  machine.source.publish("type/coding", { "rules/new.md": "new\n" });
  const before = machine.checkouts();

  expect(await machine.offline(() => follow(machine, adopt))).toContain("adopted as it is, keeps your 1 commit");
  expect(machine.checkouts()).toEqual(before);

  await follow(machine, update);
  expect(worktree.list("rules")).toEqual(["code.md", "mine.md", "new.md", "tone.md"]);
  expect(machine.dotfiles.git("status", "--porcelain")).toBe("");

  machine.dotfiles.write({ "wopal.config.yaml": machine.dotfiles.read("wopal.config.yaml") + targets });
  await machine.converge();
  expect(machine.space("work").read(".claude/rules/wopal.mine.md")).toContain("mine");
});
