// biome-ignore-all lint/suspicious/noTemplateCurlyInString: `${VAR}` is the manifest's syntax
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { parseMarkdown } from "../src/capabilities/front-matter.js";
import { findCapabilities } from "../src/capabilities/kinds.js";
import { selectCapabilities, selectServers } from "../src/operations/import/selection.js";
import { jobOf } from "../src/resources/home/drift.js";
import { userOutput } from "../src/targets/user/base.js";
import { isSameServer, userServer, withoutTokens } from "../src/targets/user/servers.js";
import { spaceOutput } from "../src/targets/user/space.js";
import { actions, World } from "./support/world.js";

const TOKEN = ["ghp", "q7Zr4Tn9Kx2Lm8Vb5Wc3Yd6Hf1Js0Pg4Ue7A"].join("_");
const skill = (name, body = "") => `---\nname: ${name}\ndescription: Does ${name}.\n---\n${body}`;
const FILES = {
  "skills/plan/SKILL.md": skill("plan"),
  "agents/critic.md": "---\ndescription: Reviews.\n---\nReview.\n",
  "commands/ship.md": "Ship it.\n",
  "rules/tone.md": "be kind\n",
};
const capabilities = findCapabilities(Object.keys(FILES)).map((found) => ({
  ...found,
  ...parseMarkdown(FILES[found.entry]),
}));
const servers = new Map([["db", { command: "db", args: [], env: {} }]]);
const ITEMS = [...capabilities, { kind: "mcp", name: "db" }].map(({ kind, name }) => ({ kind, name }));
const places = ({ files }) =>
  files.flatMap((file) => file.keys?.map((key) => `${file.path} ${key.path.join(".")}`) ?? file.path).sort();

describe("the base in a user folder", () => {
  const folder = { root: "/u", settings: { path: "/settings" } };
  const base = { checkout: "/main", capabilities, servers };

  test.each([
    ["claude", ["mcpServers.db"], ["agents/critic.md", "commands/ship.md", "rules/wopal.tone.md"]],
    ["codex", ["developer_instructions", "mcp_servers.db"], ["agents/critic.toml", "skills/ship/SKILL.md"]],
    ["opencode", ["instructions", "mcp.db"], ["agents/critic.md", "commands/ship.md"]],
    [
      "copilot",
      ["mcpServers.db"],
      ["agents/critic.agent.md", "instructions/wopal.tone.instructions.md", "skills/ship/SKILL.md"],
    ],
    [
      "gemini",
      ["context.fileName", "context.fileName", "mcpServers.db"],
      ["agents/critic.md", "commands/ship.toml", "wopal-base.md"],
    ],
  ])("%s gets each item at its own path, and none that it has already", (name, keys, files) => {
    const output = userOutput(name, folder, base, []);
    const expected = [
      ...keys.map((key) => `/settings ${key}`),
      ...[...files, "skills/plan"].map((path) => `/u/${path}`),
    ];
    expect(places(output)).toEqual(expected.sort());
    expect(output.files.find(({ link }) => link).link).toBe("/main/skills/plan");
    expect(JSON.stringify(output.files)).not.toContain(".wopal/rules");
    expect(userOutput(name, folder, base, ITEMS).files).toEqual([]);
  });
});

describe("a space beside the user folder", () => {
  const run = (name, targets, inSpace, instructions) =>
    spaceOutput(
      name,
      { root: "/s", folder: "", targets, context: [], capabilities, servers, settings: {}, isTracked: () => false },
      {
        items: { [name]: ITEMS.map((item) => ({ ...item, inSpace, losses: [] })) },
        instructionsOf: () => instructions,
      },
    );
  const lost = ({ losses }) => losses.map(({ name, isPartial }) => `${isPartial ? "partly " : ""}${name}`).sort();

  test("omits what that gives identically", () => {
    const output = run("claude", ["claude"], "same");
    expect(output.files.map(({ path }) => path)).toEqual([".claude/settings.local.json"]);
    expect(output.native).toEqual(ITEMS);
  });

  test("keeps a file that another agent needs, and says what then comes twice", () => {
    const output = run("claude", ["claude", "copilot"], "same");
    expect(places(output)).toEqual(expect.arrayContaining([".mcp.json mcpServers.db", ".claude/rules/wopal.tone.md"]));
    expect(lost(output)).toEqual(["partly tone.md"]);
  });

  test("repeats the base's rules for Codex, whose setting it replaces, but not those of the user's AGENTS.md", () => {
    expect(places(run("codex", ["codex"], "same"))).toEqual([".codex/config.toml developer_instructions"]);
    expect(places(run("codex", ["codex"], "same", "be kind"))).toEqual([]);
  });

  test("an override or exclusion that the agent cannot honour is a loss", () => {
    expect(lost(run("claude", ["claude"], "changed"))).toEqual(["partly tone.md", "plan", "ship"]);
    expect(lost(run("claude", ["claude"], "excluded"))).toContain("exclude skill:plan");
  });
});

describe("a user's servers", () => {
  const local = (args, env = {}) => ({ command: "x", args, env });
  const remote = (url, headers = {}) => ({ url, headers });

  test.each([
    [
      local([], { GH: TOKEN, API_KEY: "abc", ODD: "x9Kq2mZ" }),
      local([], { GH: "${GH}", API_KEY: "${API_KEY}", ODD: "${ODD}" }),
    ],
    [local([], { LOG: "debug", PORT: "80", DIR: "/srv/a", URL: "https://example.com/v1", K: "${K}" })],
    [local([], { API_KEY: `\${KEY:-${TOKEN}}` }), local([], { API_KEY: "${KEY}" })],
    [
      local(["-y", "--api-key", "s3cr3t", `--token=${TOKEN}`]),
      local(["-y", "--api-key", "${S_API_KEY}", "--token=${S_TOKEN}"]),
    ],
    [local(["postgres://me:pw1@db.example/app"]), local(["postgres://${S_TOKEN}@db.example/app"])],
    [
      remote("https://a.example/mcp", { Authorization: "Bearer abc" }),
      remote("https://a.example/mcp", { Authorization: "Bearer ${S_TOKEN}" }),
    ],
    [remote("https://a.example/mcp?api_key=abc&x=1"), remote("https://a.example/mcp?api_key=${S_API_KEY}&x=1")],
    [remote("https://a.example/s/0f3a9c1e77b24d55a0c3e1f2/mcp"), remote("https://a.example/s/${S_TOKEN}/mcp")],
  ])("a token becomes a variable, and a setting stays: %#", (server, expected = server) => {
    expect(withoutTokens("s", server)).toEqual(expected);
    expect(isSameServer(server, expected)).toBe(true);
    expect(isSameServer(server, local(["other"]))).toBe(false);
  });

  test("each agent's format is read, and what a manifest cannot hold is refused", () => {
    expect(userServer("codex", { command: "x", env_vars: ["A"] })).toEqual(local([], { A: "${A}" }));
    expect(userServer("codex", { url: "https://a", bearer_token_env_var: "T" })).toEqual(
      remote("https://a", { Authorization: "Bearer ${T}" }),
    );
    expect(userServer("opencode", { command: ["x", "{env:A}"] })).toEqual(local(["${A}"]));
    expect(userServer("codex", { command: "x", disabled_tools: ["rm"] })).toContain("disabled_tools");
    expect(userServer("claude", { type: "sse", url: "https://a" })).toContain("sse");
  });

  test("two tokens never share a variable, and a declared server stays", async () => {
    const found = new Map(["a", "b", "c"].map((name) => [name, local([], { API_KEY: name })]));
    const { servers: taken, notices } = await selectServers(
      found,
      new Map([["c", local(["mine"])]]),
      async () => undefined,
    );
    expect([...taken.values()].map(({ env }) => env.API_KEY)).toEqual(["${API_KEY}", "${B_API_KEY}"]);
    expect(notices.map(({ id }) => id)).toEqual(["mcp:c"]);
  });
});

test("the scheduled check looks for the user folders where the apply did", () => {
  vi.stubEnv("CODEX_HOME", "/cx");
  onTestFinished(() => vi.unstubAllEnvs());
  const environment = (targets) => jobOf({ base: { targets } }, { wopal: [] }).environment;
  expect([environment(["codex"]), environment([])]).toEqual([{ CODEX_HOME: "/cx" }, {}]);
});

test("an import doubles nothing, replaces nothing and takes no token", () => {
  const file = (path, text) => ({ path, content: Buffer.from(text) });
  const rule = (name, text) => ({
    kind: "rule",
    name,
    place: name,
    read: () => ({ files: [file(`rules/${name}`, text)], leftOut: [] }),
  });
  const { items, notices } = selectCapabilities(
    [
      rule("a.md", "one"),
      rule("b.md", "other"),
      rule("twin.md", "one\n"),
      rule("key.md", `Use ${TOKEN}`),
      rule("new.md", "@x/y.md"),
    ],
    [file("rules/a.md", "one"), file("rules/b.md", "two")],
  );
  expect(items).toEqual([{ kind: "rule", name: "new.md" }]);
  expect(notices.map(({ id }) => id)).toEqual(["rule:b.md", "rule:key.md", "rule:new.md:includes"]);
});

test("a hand-made ~/.claude, linked into dotfiles, is imported, undone, applied and pruned", async () => {
  const world = new World();
  const settings = JSON.stringify({ userID: "u", mcpServers: { gh: { command: "gh-mcp", env: { GH_TOKEN: TOKEN } } } });
  world.dotfiles.git("init", "--quiet");
  world.dotfiles.commit({ "claude/CLAUDE.md": "be brief\n", "claude/skills/deploy/SKILL.md": skill("deploy") });
  world.write({
    ".claude/CLAUDE.md": { link: "../dotfiles/claude/CLAUDE.md" },
    ".claude/skills": { link: "../dotfiles/claude/skills" },
    ".claude/agents/critic.md": FILES["agents/critic.md"],
    ".claude/agents/loop": { link: "." },
    ".claude/.credentials.json": TOKEN,
    ".claude/projects/a/talk.jsonl": "{}",
    ".claude.json": settings,
  });
  const outsideHome = () => world.snapshot(/^\.wopal$|\.git$/);
  const before = outsideHome();
  const words = "import --from claude --format yaml";
  expect((await world.json(words)).error.code).toBe("NOT_CONFIRMED");
  await world.wopal(`${words} --yes`);
  await world.wopal("undo --yes");
  expect(outsideHome()).toEqual(before);

  world.declare({ spaces: { work: {} }, mcp: { db: { command: "db" } } });
  const { data } = await world.json(`${words} --yes`);
  expect(data.variables).toEqual(["GH_TOKEN"]);
  const overlay = world.dotfiles.folder("layers/me").snapshot();
  expect(
    Object.keys(overlay)
      .filter((path) => overlay[path] !== "folder")
      .sort(),
  ).toEqual(["agents/critic.md", "rules/claude-user.md", "skills/deploy/SKILL.md"]);
  expect(world.dotfiles.read("wopal.config.yaml")).not.toContain(TOKEN);
  expect(outsideHome()).toMatchObject(before);

  const applied = await world.converge(["--diff"]);
  expect(applied.notices).toEqual([]);
  expect(JSON.stringify(applied)).not.toMatch(new RegExp(`${TOKEN}|userID`));
  expect(world.list(".claude/rules")).toEqual(["wopal.tone.md"]);
  expect(world.read(".claude/skills/plan/SKILL.md")).toContain("Plans work");
  expect(world.read(".claude/agents/critic.md")).toBe(FILES["agents/critic.md"]);
  expect(Object.keys(JSON.parse(world.read(".claude.json")).mcpServers)).toEqual(["gh", "db"]);
  expect(world.space("work").list(".claude")).toEqual(["rules", "settings.local.json"]);
  expect(world.dotfiles.git("status", "--porcelain", "claude")).toBe("");
  expect((await world.json(`${words} --yes`)).data).toMatchObject({ changes: [], taken: [] });

  // Claude Code rewrites its settings, the user edits a generated file, and an original goes.
  world.write({
    ".claude.json": JSON.stringify({ starts: 2, ...JSON.parse(world.read(".claude.json")) }, null, 2),
    ".claude/rules/wopal.tone.md": "edited",
    ".claude/CLAUDE.md": null,
  });
  expect(actions(await world.converge())).toContain("update home:target:claude");
  expect(world.read(".claude/rules/wopal.tone.md")).toContain("be kind");
  expect(world.read(".claude/rules/wopal.claude-user.md")).toContain("be brief");

  world.declare({ spaces: { work: {} } });
  await world.converge(["--prune"]);
  expect(JSON.parse(world.read(".claude.json"))).toEqual({ starts: 2, ...JSON.parse(settings) });
  expect([world.list(".claude/skills"), world.list(".claude/agents")]).toEqual([["deploy"], ["critic.md", "loop"]]);
});

test("Codex and OpenCode are imported from where their variables point, and reach a second machine", async () => {
  const world = new World().declare();
  const env = { CODEX_HOME: world.path("cx"), XDG_CONFIG_HOME: world.path("xdg") };
  world.write({
    "cx/AGENTS.md": "be brief\n",
    "cx/agents/scout.toml": 'description = "Looks."\ndeveloper_instructions = "Look."\n',
    "cx/prompts/ship.md": "Ship it.\n",
    "cx/skills/.system/own/SKILL.md": skill("own"),
    "cx/config.toml": '[mcp_servers.db]\ncommand = "db"\n[mcp_servers."bad name"]\ncommand = "x"\n',
    "xdg/opencode/AGENTS.md": { link: "../../cx/AGENTS.md" },
    "xdg/opencode/opencode.jsonc":
      '{ "command": { "hi": { "template": "Say hi." } }, "mcp": { "db": { "type": "local", "command": ["db"] } } }',
  });
  const taken = async (agent) =>
    (await world.json(`import --from ${agent} --yes`, { env })).data.taken.map(({ name }) => name);
  expect((await world.json("import --from claude", { env })).error.message).toContain("has no user folder");
  const inside = await world.json("import --from codex --yes", { env, cwd: "cx" });
  expect(inside.error.message).toContain("an import never changes");
  expect(await taken("codex")).toEqual(["codex-user.md", "scout", "ship", "db"]);
  expect(await taken("opencode")).toEqual(["hi"]);
  expect((await world.converge([], { env })).notices).toEqual([]);
  expect(world.read("cx/config.toml")).not.toContain("be brief");

  // Without an AGENTS.md of its own, OpenCode reads Claude Code's instructions.
  const second = new World().write({ ".claude/CLAUDE.md": "be brief\n" });
  await second.wopal(["apply", "--yes", "--config", world.path("dotfiles/wopal.config.yaml")]);
  expect(second.read(".codex/config.toml")).toMatch(/be brief.*mcp_servers/s);
  expect(second.read(".config/opencode/opencode.json").match(/[\w-]+\.md/g)).toEqual(["tone.md"]);
  expect(second.read(".codex/agents/scout.toml")).toContain("Look.");
  expect(second.read(".config/opencode/commands/hi.md")).toContain("Say hi.");
});
