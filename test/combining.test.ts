import { expect, test } from "vitest";
import { droppedKeys } from "../src/layers/settings.js";
import { manual, published, skills } from "./support/skills.js";
import { onBothKinds } from "./support/world.js";

test("the keys that a settings file drops are named at their highest level", () => {
  const replaced = [
    '{ "$schema": "s", "a": { "b": 1, "c": { "d": 1 } }, "e": 1, /* note */ }',
    '{ "e": 2, "f": [] }',
    "",
  ];
  expect(droppedKeys(replaced, '{ "a": { "b": 2 }, "f": 1 }')).toEqual(["a.c", "e"]);
  expect(droppedKeys(['{ "a": { "b": 1 } }'], '{ "a": false }')).toEqual(["a.b"]);
});

onBothKinds("common reaches every space and is never contributed, and a later overlay wins", async () => {
  const { world } = published(skills({ pdf: "external" }));
  world.source.publish("main", { "config/settings.jsonc": '{ "ellamaka": { "model": "a/b", "share": false } }' });
  world.source.publish("type/coding", {
    "rules/tone.md": "the type's\n",
    "skills/pdf/SKILL.md": manual("pdf", "old"),
    "skills/pdf/old.md": "old\n",
  });
  world.dotfiles.write({
    "me/rules/tone.md": "mine\n",
    "me/config/settings.jsonc": '{ "ellamaka": { "model": "c/d" } }',
    "a/rules/a.md": "a\n",
    "a/rules/both.md": "a\n",
    "b/rules/both.md": "b\n",
    "loose/SKILL.md": manual("loose", "text"),
  });
  const common = { overlay: "./me", skills: { pdf: "acme/skills" }, mcp: { db: { command: "db-server" } } };
  const spaces = { work: { type: "coding", overlay: ["./a", "./b"], targets: ["claude"] }, plain: {} };
  world.declare({ team: { types: { common } }, spaces });

  const { notices } = await world.converge();
  expect(notices.map(({ summary }) => summary)).toContain(
    "an overlay replaces config/settings.jsonc in main, and drops ellamaka.share",
  );
  for (const folder of [world.home, world.worktree("work"), world.worktree("plain")]) {
    expect(folder.read("rules/tone.md")).toBe("mine\n");
    expect(folder.read("skills/pdf/SKILL.md")).toBe(manual("pdf", "external"));
  }
  const work = world.worktree("work");
  expect([work.read("rules/a.md"), work.read("rules/both.md")]).toEqual(["a\n", "b\n"]);
  expect(world.space("work").read(".mcp.json")).toContain("db-server");

  work.commit({ "rules/tone.md": "edited\n" });
  expect(await world.wopal("space contribute --space work --yes")).toContain("part of an overlay");
  await world.wopal("space capture --space work --yes");
  await world.wopal("skills install ./loose --space work --yes");
  expect([world.dotfiles.list("a"), world.dotfiles.list("b/rules"), world.dotfiles.list("b/skills")]).toEqual([
    ["rules"],
    ["both.md", "tone.md"],
    ["loose"],
  ]);

  await world.declare({ spaces }).converge();
  expect(world.worktree("plain").read("rules/tone.md")).not.toBe("mine\n");
  expect(work.read("skills/pdf/SKILL.md")).toBe(manual("pdf", "old"));
});
