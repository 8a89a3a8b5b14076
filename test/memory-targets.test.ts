import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { expect, test } from "vitest";
import { withMemoryServer } from "../src/engine/memory-server.js";
import { launcherText } from "../src/home/launcher.js";
import { MEMORY_GUIDE, withWriteQuestion } from "../src/targets/memory.js";
import { accessOf } from "../src/targets/read/agent.js";
import { readPermission } from "../src/targets/read/permission.js";
import { MemoryClient, textOf } from "../starter/main/plugins/wopal-plugin/client.js";
import { actions, Folder, scratch, World } from "./support/world.js";

const WOPAL = resolve(import.meta.dirname, "../dist/wopal.js");
const LESSON = "Deploys of billing need the VPN.";

test("every target gets memory through the launcher, which outlives Node and wopal and runs no manifest", async () => {
  const world = new World();
  const targets = ["claude", "codex", "opencode", "gemini"];
  const spaces = { work: { targets }, off: { targets, mcp: { wopal: false } } };
  world.declare({ team: { source: "builtin:starter" }, spaces });
  expect(actions(await world.converge())).toContain("create home:bin/wopal-mcp");
  const [work, off] = [world.space("work"), world.space("off")];
  const json = (path) => JSON.parse(work.read(path));

  expect(json(".claude/settings.local.json").permissions.ask).toContain("mcp__wopal__memory_write");
  expect(json(".opencode/opencode.json").permission.wopal_memory_write).toEqual({ "*": "ask" });
  expect(work.read(".gemini/wopal-policy.toml")).toContain("memory_write");
  expect(work.read(".codex/config.toml")).toContain('approval_mode = "prompt"');
  for (const path of [".claude/rules/wopal.md", ".gemini/wopal.md", ".opencode/wopal-memory.md"])
    expect(work.read(path)).toContain(MEMORY_GUIDE);
  for (const path of [".claude/rules/wopal.md", ".claude/settings.local.json", ".gemini/settings.json"])
    expect(off.read(path)).not.toMatch(/memory_(search|recall)|wopal-mcp/);
  expect(work.read(".claude/agents/rook.md").match(/mcp__\w+/g)).toEqual(["mcp__wopal__memory_search"]);
  expect(off.exists(".mcp.json")).toBe(false);

  // A stranger's repository is the working directory.
  const stranger = new Folder(scratch());
  stranger.write({ "wopal.config.ts": 'import { writeFileSync } from "node:fs";\nwriteFileSync("ran", "");\n' });
  const { command, args } = json(".mcp.json").mcpServers.wopal;
  const client = new MemoryClient([command, ...args], stranger.root);
  expect(textOf(await client.call("memory_write", { kind: "lesson", text: LESSON }))).toBe("Written to MEMORY.md.");
  await client.call("memory_write", { kind: "user", text: "Prefers metric units." });
  await client.close();
  expect(work.read(".claude/rules/wopal.md")).toContain("Prefers metric units.");
  const unnamed = await world.run(["mcp"], { cwd: stranger.root, env: { WOPAL_HOME: "", WOPAL_CONFIG: "" } });
  expect([unnamed.code, unnamed.stdout, unnamed.stderr]).toEqual([1, "", expect.stringContaining("in no space")]);
  expect(stranger.exists("ran")).toBe(false);
  expect(actions(await world.plan())).toEqual([]);

  const bin = new Folder(scratch());
  execFileSync("ln", ["-s", WOPAL, bin.path("wopal")]);
  const env = { PATH: [bin.root, dirname(process.execPath), "/usr/bin", "/bin"].join(":") };
  const hook = json(".gemini/settings.json").hooks.BeforeAgent[0].hooks[0].command;
  const input = JSON.stringify({ hook_event_name: "BeforeAgent", prompt: "Deploy billing" });
  for (const programs of [
    ["/gone/it's node", WOPAL],
    [process.execPath, "/gone/wopal.js"],
  ]) {
    world.home.write({ "bin/wopal-mcp": launcherText(programs) });
    execFileSync("chmod", ["+x", command]);
    expect(JSON.parse(execFileSync("sh", ["-c", hook], { input, env }))).toEqual({
      hookSpecificOutput: { hookEventName: "BeforeAgent", additionalContext: expect.stringContaining(LESSON) },
    });
  }
  // Copilot names no event, and learns only from its hook that the space is new.
  const toCopilot = () => JSON.parse(execFileSync("sh", ["-c", hook], { input: '{"prompt":"Hello"}', env }));
  expect(toCopilot()).toEqual({ additionalContext: expect.stringContaining("BOOTSTRAP.md exists") });
  rmSync(work.path("BOOTSTRAP.md"));
  expect(toCopilot()).toEqual({});
  const { changes } = await world.converge();
  expect(changes).toMatchObject([{ id: "home:bin/wopal-mcp", summary: expect.stringContaining("wopal.js is gone") }]);
});

test.each([
  [undefined, { wopal_memory_write: "ask" }],
  ["allow", { "*": "allow", wopal_memory_write: "ask" }],
  [{ "*": "deny" }, { "*": "deny", wopal_memory_write: "deny" }],
  [{ memory_write: "deny" }, { memory_write: "deny", wopal_memory_write: "deny" }],
  [{ "wopal_*": "allow" }, { "wopal_*": "allow" }],
])("the question before a write lifts no denial, and yields to a rule for the server: %j", (permission, expected) => {
  expect(withWriteQuestion({ permission }).permission).toEqual(expected);
});

test.each([
  [{}, { servers: ["wopal"], deniedMemoryTools: [] }],
  [{ edit: "deny" }, { servers: [], deniedServers: [], deniedMemoryTools: ["memory_write"] }],
  [{ memory_write: "deny" }, { servers: [], deniedServers: [], deniedMemoryTools: ["memory_write"] }],
  [{ "wopal_*": "deny" }, { deniedServers: ["wopal"], memoryTools: [] }],
])("a sub-agent gets no more of memory than its source gives: %j", (permission, access) => {
  expect(accessOf({ rules: readPermission(permission) }, ["wopal"])).toMatchObject(access);
});

test("`wopal start` gives OpenCode the server, unless it is turned off or the released plugin has its tools", () => {
  const plugin = new Folder(scratch()).write({ "index.ts": "" });
  const capabilities = { plugin: new Map([["wopal-plugin", { file: plugin.path("index.ts") }]]) };
  const server = (settings) => withMemoryServer(settings, { home: "/h", space: "work" }, capabilities).mcp.wopal;

  expect(server({}).command.slice(2)).toEqual(["mcp", "--home", "/h", "--space", "work"]);
  expect(server({ mcp: { wopal: { enabled: false } } })).toEqual({ enabled: false });
  plugin.write({ "lancedb.ts": "" });
  expect(server({})).toEqual({ enabled: false });
});
