import { expect, test } from "vitest";
import { parse } from "yaml";
import {
  example,
  FIRST_COMMANDS,
  follow,
  MANIFEST,
  PROJECTS,
  SECOND_COMMANDS,
  TOKEN,
  twoMachines,
} from "./support/guide.js";

test("the first guide: a hand-made ~/.claude and two projects reach an empty machine", async () => {
  const { first, second } = twoMachines();
  const ownFiles = () => first.snapshot(/\.git$/);
  const before = ownFiles();

  expect(await follow(first, FIRST_COMMANDS)).toContain("need these variables: TRACKER_TOKEN");

  expect(ownFiles()).toMatchObject(before);
  expect(parse(first.dotfiles.read("wopal.config.yaml"))).toEqual(parse(MANIFEST));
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

  for (const machine of [first, second]) {
    for (const [name, files] of Object.entries(PROJECTS)) {
      const project = machine.folder(`code/${name}`);
      for (const [path, text] of Object.entries(files)) expect(project.read(path)).toBe(text);
      expect(project.git("status", "--porcelain")).toBe("");
      // The user folder gives the rest.
      expect(project.list(".claude")).toEqual(["rules", "settings.local.json"]);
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
