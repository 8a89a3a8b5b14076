import { applyPatch } from "diff";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { openPlugin, spaceWith } from "./support/memory.js";
import { Folder, scratch } from "./support/world.js";

test("a write shows the full text, and changes the file only after the yes", async () => {
  const before = "# Memory\n\n- Old lesson\n";
  const space = spaceWith({ "MEMORY.md": before });
  const plugin = await openPlugin(space);
  const text = "Back up first:\n\n# really\n- always";

  const result = await plugin.write("lesson", text, { answer: () => space.memory.read("MEMORY.md") === before });

  const after = `${before}- Back up first:\n\n  # really\n  - always\n`;
  expect([result, space.memory.read("MEMORY.md")]).toEqual(["Written to MEMORY.md.", after]);
  expect(plugin.questions).toMatchObject([{ permission: "edit", always: [] }]);
  const [{ patterns, metadata }] = plugin.questions;
  expect(patterns).toEqual([".wopal-space/memory/MEMORY.md", expect.stringContaining(text)]);
  expect(applyPatch(before, metadata.diff)).toBe(after);
});

test("each kind has its file, and the diary's is that of the local day", async () => {
  vi.setSystemTime(new Date(2026, 2, 1, 0, 30));
  onTestFinished(() => vi.useRealTimers());
  const space = spaceWith();
  const plugin = await openPlugin(space);

  await plugin.write("user", "- Prefers tabs");
  await plugin.write("diary", "Met the auditors");

  expect(space.memory.read("USER.md")).toBe("# User\n\n- Prefers tabs\n");
  expect(space.memory.read("diary/2026-03-01.md")).toBe("# 2026-03-01\n\n- Met the auditors\n");
});

test("a write keeps the file's bytes, its line endings and the link to its folder", async () => {
  const dotfiles = new Folder(scratch()).write({ "USER.md": "\ufeff# Me\r\n\r\nNo final newline" });
  const space = spaceWith().write({ ".wopal-space/memory": { link: dotfiles.root } });

  await (await openPlugin(space)).write("user", "Prefers tabs");

  expect(dotfiles.read("USER.md")).toBe("\ufeff# Me\r\n\r\nNo final newline\r\n\r\n- Prefers tabs\r\n");
});

test("an edit made while the question is open is kept, and checked for the same entry", async () => {
  const space = spaceWith();
  const plugin = await openPlugin(space);

  await plugin.write("user", "Prefers tabs", { answer: () => space.memory.write({ "USER.md": "- By hand" }) });
  expect(space.memory.read("USER.md")).toBe("- By hand\n- Prefers tabs\n");

  await Promise.all([plugin.write("lesson", "Back up"), plugin.write("lesson", "Back up")]);
  expect(space.memory.read("MEMORY.md")).toBe("# Memory\n\n- Back up\n");
});

test.each([
  ["the user says no", { answer: () => false }, "rejected"],
  ["the agent may not edit", { rule: () => "deny" }, "denied"],
  ["the engine allows it without asking", { rule: () => "allow" }, "did not ask the user"],
])("nothing is written when %s", async (_, engine, message) => {
  const space = spaceWith({ "MEMORY.md": "# Memory\n" });
  const before = space.snapshot();
  await expect((await openPlugin(space)).write("diary", "A note", engine)).rejects.toThrow(message);
  expect(space.snapshot()).toEqual(before);
});

test("after an 'always allow' for edits, the user is still asked", async () => {
  const plugin = await openPlugin(spaceWith());
  await plugin.write("lesson", "Back up", { rule: (permission) => (permission === "edit" ? "allow" : "ask") });
  expect(plugin.questions).toMatchObject([{ permission: 'memory_write "Back up"', always: [] }]);
});

test("a duplicate is refused without a question, but a diary note may become a lesson", async () => {
  const plugin = await openPlugin(spaceWith({ "USER.md": "- Prefers tabs.\n", "diary/1.md": "- Back up first\n" }));

  expect(await plugin.write("lesson", "prefers  TABS")).toMatch(/already has this.\n- \[USER.md:1\] Prefers tabs./);
  expect(await plugin.write("diary", "Back up first")).toContain("already has this");
  expect(plugin.questions).toEqual([]);
  expect(await plugin.write("lesson", "Back up first")).toBe("Written to MEMORY.md.");
});

test("a similar entry is shown to the agent before the user is asked", async () => {
  const plugin = await openPlugin(spaceWith({ "MEMORY.md": "- Deploy billing on Monday\n" }));

  expect(await plugin.write("lesson", "Deploy billing on Friday")).toMatch(/similar.*\n.*Deploy billing on Monday/);
  expect(plugin.questions).toEqual([]);
  expect(await plugin.write("lesson", "Deploy billing on Friday")).toBe("Written to MEMORY.md.");
});

test.each([
  ["../x", "text", '"kind" must be one of: user, lesson, diary'],
  ["user", " ", "not empty"],
  ["user", 7, "must be a text"],
  ["user", "x".repeat(2001), "longer than 2000"],
  ["user", "shown\u001b[8m hidden", "control characters"],
  ["user", "shown <!-- hidden -->", "would not read this text back"],
  ["lesson", "text", "close any code fence"],
])("bad arguments are refused before any question (%#)", async (kind, text, message) => {
  const plugin = await openPlugin(spaceWith({ "MEMORY.md": "# Memory\n```\n" }));
  await expect(plugin.write(kind, text)).rejects.toThrow(message);
  expect(plugin.questions).toEqual([]);
});

describe("the engine's configuration", () => {
  const ASKS = [
    ["edit*", { "*.wopal-space/memory/*": "ask" }],
    ["memory_write*", "ask"],
  ];

  async function configured(config) {
    await (await openPlugin(spaceWith())).hooks.config(config);
    return (agent) => Object.entries(config.agent[agent].permission ?? {});
  }

  test("ends every editing agent's permissions with the question", async () => {
    const rulesOf = await configured({ agent: { free: { permission: { edit: "deny", "*": "allow" } } } });
    expect(rulesOf("free")).toEqual([["edit", "deny"], ["*", "allow"], ...ASKS]);
    expect([rulesOf("build"), rulesOf("general")]).toEqual([ASKS, ASKS]);
  });

  test("lifts no denial", async () => {
    const rulesOf = await configured({
      permission: { edit: "deny" },
      agent: {
        plan: { permission: {} },
        reader: {},
        writer: { permission: { edit: { "*": "allow", "*/USER.md": "deny" } } },
        forgetful: { permission: { edit: "allow", memory_write: "deny" } },
      },
    });
    expect(["build", "plan", "reader", "writer"].map((agent) => rulesOf(agent).length)).toEqual([0, 0, 0, 1]);
    expect(rulesOf("forgetful").slice(2)).toEqual([ASKS[0]]);
  });
});
