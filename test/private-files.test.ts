import { expect, test } from "vitest";
import { privateFiles } from "../src/layers/private-files.js";
import { World } from "./support/world.js";

const PEM = `-----BEGIN OPENSSH ${"PRIVATE"} KEY-----\nAAAA\n`;
const TEXTS = {
  "keys/deploy": PEM,
  "bundle.pem": `-----BEGIN CERTIFICATE-----\n${PEM}`,
  "rules/keys.md": `Never print\n${PEM}`,
  ".npmrc": "//registry.example/:_authToken=abc\n",
  "plugins/x/.npmrc": "fund=false\n",
  "settings.json": '{ "env": { "ANTHROPIC_API_KEY": "abc123" } }',
};
const SHARED = ["AGENTS.md", "skills/claude/projects/a.md", "rules/keys.md", "plugins/x/.npmrc", ".env.example"];

test.each([
  [".claude", [".credentials.json", "projects/a/1.jsonl", "paste-cache/1", "plugins/cache/x/a.md", "settings.json"]],
  [".codex", ["auth.json", "sessions/2026/a.jsonl", "state_5.sqlite-wal", "log/tui.log", "models_cache.json"]],
  ["opencode", ["mcp-auth.json", "storage/message/1.json", "opencode.db", "snapshot/a/HEAD"]],
  [".gemini", ["oauth_creds.json", "google_accounts.json", "mcp-oauth-tokens.json", "tmp/a/chats/1.json"]],
  [".copilot", ["session-state/1/events.jsonl", "command-history-state.json", "logs/a.log"]],
  ["moved-by-a-variable", ["history.jsonl", "projects/a/1.jsonl"]],
  ["layer", [".env", "a/.env.local", "keys/deploy", "bundle.pem", ".npmrc", ".claude/todos/1.json"], ["projects/a.md"]],
])("the private files of %s", (folder, hidden, shared = []) => {
  const found = privateFiles(folder, [...SHARED, ...shared, ...hidden], (path) => TEXTS[path] ?? "");
  expect([...found.keys()]).toEqual(hidden);
});

test("`overlay: ~/.claude` commits and prints nothing private, and new transcripts are not drift", async () => {
  const world = new World().declare({ spaces: { work: { overlay: "~/.claude" } } });
  const claude = world.folder(".claude").write({
    "commands/ship.md": "ship\n",
    ".credentials.json": '{ "a": "hunter2" }',
    "projects/work/1.jsonl": "hunter2\n",
    "debug/latest": { link: "/nowhere" },
  });
  const output = await world.wopal("apply --yes --diff");
  expect(output).toContain("leaves out keys and agents' own data: .credentials.json, debug/");
  expect(output + world.clone().git("log", "--all", "--patch")).not.toContain("hunter2");
  expect(world.worktree("work").read("commands/ship.md")).toBe("ship\n");
  claude.write({ "projects/work/2.jsonl": "more\n" });
  await world.wopal("check");
});
