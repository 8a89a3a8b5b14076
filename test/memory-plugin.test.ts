import { applyPatch } from "diff";
import { describe, expect, test } from "vitest";
import { openPlugin, spaceWith } from "./support/memory.js";
import { Folder, scratch } from "./support/world.js";

const LESSON = "- Deploys of billing need the VPN\n";

test("a write shows the full text, and changes the file only after the yes", async () => {
  const before = "# Memory\n\n- Old lesson\n";
  const space = spaceWith({ "MEMORY.md": before });
  const plugin = await openPlugin(space);
  const text = "Back up first:\n\n# really\n- always";

  await expect(plugin.write("../x", text)).rejects.toThrow(/kind.*lesson/s);
  expect(await plugin.write("lesson", "old lesson")).toContain("already has this");
  await expect(plugin.write("lesson", text, { rule: () => "deny" })).rejects.toThrow("denied");
  await expect(plugin.write("lesson", text, { rule: () => "allow" })).rejects.toThrow("did not ask the user");
  expect(plugin.questions).toEqual([]);
  await expect(plugin.write("lesson", text, { answer: () => false })).rejects.toThrow("rejected");
  const result = await plugin.write("lesson", text, { answer: () => space.memory.read("MEMORY.md") === before });

  const after = `${before}- Back up first:\n\n  # really\n  - always\n`;
  expect([result, space.memory.read("MEMORY.md")]).toEqual(["Written to MEMORY.md.", after]);
  const { patterns, metadata, ...question } = plugin.questions.at(-1);
  expect(question).toEqual({ permission: "edit", always: [] });
  expect(patterns).toEqual([".wopal-space/memory/MEMORY.md", expect.stringContaining(text)]);
  expect(applyPatch(before, metadata.diff)).toBe(after);

  // An edit that is made while the question is open is kept.
  await plugin.write("user", "Prefers tabs", { answer: () => space.memory.write({ "USER.md": "- By hand" }) });
  expect(space.memory.read("USER.md")).toBe("- By hand\n- Prefers tabs\n");

  // After an "always allow" for edits, the user is still asked.
  await plugin.write("lesson", "Tag it", { rule: (permission) => (permission === "edit" ? "allow" : "ask") });
  expect(plugin.questions.at(-1)).toMatchObject({ permission: 'memory_write "Tag it"', always: [] });
});

test("two agents that write at once lose nothing, and write the same entry once", async () => {
  const space = spaceWith();
  const agents = [await openPlugin(space), await openPlugin(space)];
  const texts = (agent) => ["shared", ...["a", "b", "c"].map((letter) => `${letter}${agent}`)];

  await Promise.all(agents.flatMap((plugin, agent) => texts(agent).map((text) => plugin.write("lesson", text))));

  const [title, entries] = space.memory.read("MEMORY.md").split("\n\n");
  expect(title).toBe("# Memory");
  expect(entries.match(/(?<=^- ).*/gm).sort()).toEqual(["a0", "a1", "b0", "b1", "c0", "c1", "shared"]);
});

test("it recalls from the nearest space above, whatever the environment says, and by a command's arguments", async () => {
  const space = spaceWith({ "MEMORY.md": LESSON }).write({ "projects/api/.wopal/.git/HEAD": "" });
  const env = { WOPAL_HOME: space.home.root, WOPAL_SPACE_ROOT: spaceWith().root };
  const plugin = await openPlugin(space.folder("projects/api"), env);

  expect(await plugin.say("Deploy the billing service")).toContain("need the VPN");
  await plugin.hooks["command.execute.before"]({ sessionID: "session", arguments: "billing" });
  expect(await plugin.say("A long template")).toContain("need the VPN");
  expect(await plugin.say("A long template")).toBe("");
});

test("outside any space it takes the environment's, and with neither it does nothing", async () => {
  const [outside, space] = [new Folder(scratch()), spaceWith({ "MEMORY.md": LESSON })];
  expect((await openPlugin(outside)).hooks).toEqual({});
  const plugin = await openPlugin(outside, { WOPAL_SPACE_ROOT: space.root, WOPAL_HOME: space.home.root });
  expect(await plugin.search("billing")).toContain("need the VPN");
});

test.each([
  ["is missing", ["/no/such/wopal"], "did not start"],
  ["fails", ["sh", "-c", "echo no such space >&2"], "ended (no such space)"],
])("the conversation goes on, and says so once, when wopal %s", async (_, command, cause) => {
  const plugin = await openPlugin(spaceWith({ "MEMORY.md": LESSON }), { WOPAL_COMMAND: JSON.stringify(command) });

  expect(await plugin.say("Deploy billing")).toContain(cause);
  expect(await plugin.say("Deploy billing", "another session")).toBe("");
  await expect(plugin.search("billing")).rejects.toThrow(cause);
  expect(plugin.toasts).toEqual([expect.stringContaining(cause)]);
  expect(plugin.logs).toEqual(plugin.toasts);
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
