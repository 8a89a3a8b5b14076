// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the placeholders under test
import { posix, resolve } from "node:path";
import { describe, expect, test } from "vitest";
import { parseMarkdown } from "../src/capabilities/front-matter.js";
import { findCapabilities } from "../src/capabilities/kinds.js";
import { capabilitiesInFolder } from "../src/capabilities/load.js";
import { parseToml } from "../src/host/toml.js";
import { readable, TARGETS } from "../src/targets/index.js";
import { codexServer, openCodeServer, publishedServers } from "../src/targets/servers.js";

const NAMES = Object.keys(TARGETS);
const CONTEXT = [
  { path: "AGENTS.md", text: "ZZ_agents" },
  { path: ".wopal-space/REGULATIONS.md", text: "ZZ_regulations" },
];

const load = (files) =>
  findCapabilities(Object.keys(files)).map((found) => ({
    ...found,
    ...parseMarkdown(files[found.entry]),
    runsCode: false,
  }));
const md = (yaml, body = "Text.") => `---\n${yaml}\n---\n${body}`;
const skill = (name) => md(`name: ${name}\ndescription: Helps.`);

function run(target, files, { tracked = [], ...rest } = {}) {
  const isTracked = (path) => tracked.includes(path);
  const base = { root: "/space", folder: "", targets: [target], context: CONTEXT, servers: new Map(), settings: {} };
  const output = TARGETS[target]({ ...base, capabilities: load(files), isTracked, ...rest });
  const file = (path) => output.files.find((found) => found.path === path);
  return {
    ...output,
    file,
    fields: (path) => parseMarkdown(file(path).content).frontMatter,
    keys: (path) => file(path).keys.map((key) => [key.path.join("."), key.item ?? key.value]),
    missing: output.losses.filter(({ isPartial }) => !isPartial).map(({ name }) => name),
    reasons: output.losses.map(({ reason }) => reason).join("\n"),
  };
}

test.each(NAMES)("%s says that it gives a rule whatever its keywords", (target) => {
  const files = {
    "rules/python.md": md("keywords: [python]"),
    "rules/always.md": md("keywords: [python]\nalwaysApply: true"),
    "rules/plain.md": "Text.",
  };
  expect(run(target, files).losses).toMatchObject([
    { name: "python.md", isPartial: true, reason: expect.stringContaining("keywords") },
  ]);
});

describe("every combination of targets", () => {
  const files = {
    "rules/all.md": "ZZ_rule",
    "rules/go.md": md("paths: ['**/*.go']", "ZZ_scoped"),
    "commands/flat.md": "ZZ_flat",
    "commands/deep/er.md": "ZZ_deep",
    "skills/office/pdf/SKILL.md": skill("pdf"),
  };
  const READS = {
    claude: /^\.claude\//,
    codex: /^\.codex\//,
    gemini: /^\.gemini\//,
    copilot: /^\.github\/|^\.claude\/(rules\/|commands\/[^/]+$)/,
  };
  const combinations = Array.from({ length: 31 }, (_, bits) => NAMES.filter((_, at) => (bits + 1) & (1 << at)));

  test.each(["", "projects/api"])("in %j, they agree on shared paths, and each reads a text once", (folder) => {
    for (const targets of combinations) {
      const written = new Map();
      for (const file of targets.flatMap((target) => run(target, files, { targets, folder }).files)) {
        expect(written.get(file.path) ?? file).toEqual(file);
        written.set(file.path, file);
      }
      for (const target of targets.filter((name) => READS[name])) {
        const seen = JSON.stringify([...written.values()].filter(({ path }) => READS[target].test(path)));
        const inlined = folder && target !== "claude" ? ["ZZ_agents"] : [];
        const expected = [...inlined, "ZZ_deep", "ZZ_flat", "ZZ_regulations", "ZZ_rule", "ZZ_scoped"];
        expect(seen.match(/ZZ_[a-z]+/g).sort(), `${target} of ${targets}`).toEqual(expected);
      }
      const links = [...written.values()].filter(({ link }) => link);
      const ends = links.map(({ path, link }) => posix.join(folder, path, "..", link));
      expect(new Set(ends)).toEqual(new Set([".wopal/skills/office/pdf"]));
    }
  });
});

test.each(NAMES)("%s gets each capability of the starter, or names it as a loss", (target) => {
  const { capabilities, unreadable } = readable(capabilitiesInFolder(resolve(import.meta.dirname, "../starter/main")));
  const { files, missing } = run(target, {}, { capabilities });
  const carried = files
    .flatMap((file) => file.items ?? file.keys.flatMap(({ items }) => items))
    .map(({ name }) => name);

  expect(unreadable).toEqual([]);
  expect(capabilities.filter(({ name }) => carried.includes(name) === missing.includes(name))).toEqual([]);
  for (const { content, origin } of files.filter((file) => file.content))
    expect(content).toContain(`wopal from ${origin}.`);
});

describe("sub-agents", () => {
  test.each([
    ["agents/r.md", "permission: { '*': deny, read: allow, grep: allow }"],
    [".claude/agents/r.md", "tools: Read, Grep"],
    [".github/agents/r.agent.md", "tools: [read, search/textSearch]"],
  ])("a read-only %s stays read-only, or is left out", (path, yaml) => {
    const files = { [path]: md(yaml), "rules/r/own.md": "ZZ_own" };
    expect(run("claude", files).fields(".claude/agents/r.md").tools).toBe("Read, Grep");
    expect(run("gemini", files).fields(".gemini/agents/r.md").tools).toEqual(["read_file", "grep_search"]);
    expect(run("copilot", files).fields(".github/agents/r.agent.md").tools).toEqual(["read", "grep"]);
    const { permission } = run("opencode", files).fields(".opencode/agents/r.md");
    expect([permission.edit ?? permission["*"], permission.bash ?? permission["*"]]).toEqual(["deny", "deny"]);
    expect(run("codex", files).missing).toEqual(["r", "r/own.md"]);
    expect(
      run("claude", files)
        .files.filter(({ content }) => content?.includes("ZZ_own"))
        .map((file) => file.path),
    ).toEqual([".claude/agents/r.md"]);
  });

  test("a part of a tool is withheld, a limit by path is a loss, and a denied server stays denied", () => {
    const yaml = "permission: { bash: { '*': deny, 'git *': allow }, read: { '*.env': deny }, db_drop: deny }";
    const servers = new Map([["db", { url: "https://db.example", headers: {} }]]);
    const { fields, reasons } = run("claude", { "agents/a.md": md(yaml) }, { servers });
    expect(fields(".claude/agents/a.md").disallowedTools).toMatch(/^Bash, .*mcp__db$/);
    expect(reasons).toContain('lacks bash "git *"');
    expect(reasons).toContain('limits on read "*.env"');
  });
});

test.each([
  ["$1 to $2", "$0 to $1", "$1 to $2"],
  ["$0 to $1", "$0 to $1", "$1 to $2"],
  ["only $1, for $100", "only $ARGUMENTS, for $100", "only $1, for $100"],
  ["${input:a} to ${input:b:hint} ${input:a}", "$0 to $1 $0", "$1 to $2 $1"],
])("the command %j is renumbered", (body, claude, opencode) => {
  const prompt = (target) =>
    parseMarkdown(run(target, { "commands/c.md": body }).file(`.${target}/commands/c.md`).content).body.trim();
  expect([prompt("claude"), prompt("opencode")]).toEqual([claude, opencode]);
  expect(run("copilot", { "commands/c.md": body }).file(".github/skills/c/SKILL.md").content).toContain(
    `\n${claude}\n`,
  );
});

test("users' text stays text", () => {
  const description = 'a: "b" --- \'\'\' """ \\ \u0007\nno';
  const files = {
    "commands/x\ny.md": md(`name: ../../Up\ndescription: ${JSON.stringify(description)}`, "!{rm x} @{key} @$ARGUMENTS"),
    "agents/a.md": md(`description: ${JSON.stringify(description)}`, "Use ${HOME}."),
    "rules/mail.md": "Ask @ops, see `npm i @a/b`.",
  };
  const gemini = run("gemini", files);
  const command = gemini.files.find(({ path }) => path.endsWith(".toml"));
  expect(command.path).toBe(".gemini/commands/unnamed/unnamed/up.toml");
  expect(parseToml("", command.content)).toEqual({ description, prompt: "!\\{rm x} @\\{key} @ {{args}}" });
  expect(gemini.fields(".gemini/agents/a.md").description).toBe(description);
  expect(gemini.file(".gemini/agents/a.md").content).toContain("Use $\\{HOME}.");
  expect(gemini.file(".gemini/wopal.md").content).toContain("Ask \\@ops, see `npm i @a/b`.");
});

test("a clash of names is a loss", () => {
  const files = {
    "skills/a/pdf/SKILL.md": skill("pdf"),
    "skills/pdf/SKILL.md": skill("pdf"),
    "commands/pdf.md": "",
    "agents/A b.md": "",
    "agents/a-b.md": "",
  };
  expect(run("codex", files).missing.sort()).toEqual(["a-b", "a/pdf", "pdf"]);
});

test("ask and deny rules carry over, and no allow does", () => {
  const bash = { "*": "allow", "touch *": "deny", "git push *": "ask", "* --force": "deny", "ls *": "allow" };
  const settings = { permission: { bash, read: { "*.env": "deny" }, webfetch: "deny" } };
  const [claude, codex, opencode, copilot, gemini] = NAMES.map((target) => run(target, {}, { settings }));

  expect(claude.keys(".claude/settings.local.json").slice(1)).toEqual([
    ["permissions.deny", "Read(//**/*.env)"],
    ["permissions.deny", "Bash(touch *)"],
    ["permissions.ask", "Bash(git push *)"],
    ["permissions.deny", "Bash(* --force)"],
    ["permissions.deny", "WebFetch"],
  ]);
  expect(codex.file(".codex/rules/wopal.rules").content).toContain('pattern=["git","push"], decision="prompt"');
  expect(opencode.keys(".opencode/opencode.json")).toContainEqual([
    "permission.bash*",
    { "touch *": "deny", "git push *": "ask", "* --force": "deny" },
  ]);
  expect([claude, codex, opencode, copilot, gemini].map(({ missing }) => missing.length)).toEqual([0, 3, 0, 1, 0]);
  expect(JSON.stringify([claude, codex, opencode, gemini].map(({ files }) => files))).not.toContain("allow");
});

describe("Gemini's policy", () => {
  const POLICY = ".gemini/wopal-policy.toml";
  const policy = (permission, rest) => run("gemini", {}, { settings: { permission }, ...rest });
  const rules = (output) => parseToml("", output.file(POLICY).content).rule;

  test.each([
    ["touch *", ["touch", "touch a"], ["touchy", "echo touch a"]],
    ["git push", ["git push"], ["git push origin"]],
    ["* --force", ["git push --force"], ["git push --forced"]],
    ['say "a.b" (\\) ?', ['say "a.b" (\\) c'], ['say "axb" (\\) c']],
  ])("%j covers the commands that it does in OpenCode", (pattern, covered, others) => {
    const [{ commandRegex }] = rules(policy({ bash: { [pattern]: "deny" } }));
    const isCovered = (command) => new RegExp(`"command":"(?:${commandRegex})`).test(JSON.stringify({ command }));
    expect([...covered, ...others].filter(isCovered)).toEqual(covered);
  });

  test("covers whole tools, and leaves the user's own policies in force", () => {
    const servers = new Map([["db", { url: "https://db.example", headers: {} }]]);
    const output = policy({ edit: "ask", db_drop: "deny", "db_get*": "deny" }, { servers });
    expect(rules(output)).toEqual([
      {
        toolName: ["write_file", "replace"],
        decision: "ask_user",
        priority: 0,
        modes: ["default", "autoEdit", "yolo"],
      },
      { mcpName: "db", toolName: "drop", decision: "deny", priority: 999 },
    ]);
    expect(output.missing).toEqual(["deny db_get*"]);
    expect(output.keys(".gemini/settings.json").slice(-2)).toEqual([
      ["policyPaths", "~/.gemini/policies"],
      ["policyPaths", POLICY],
    ]);
  });

  test("is a loss where the settings cannot name it", () => {
    const { file, missing } = policy({ webfetch: "deny" }, { tracked: [".gemini/settings.json"] });
    expect([file(POLICY), missing]).toEqual([undefined, ["deny webfetch"]]);
  });
});

test("a tracked file gives way to the agent's local one, or is a loss", () => {
  const servers = new Map([["db", { command: "db", args: [], env: {} }]]);
  const tracked = [".mcp.json", ".codex/config.toml", ".gemini/settings.json", ".opencode/opencode.json"];
  const readText = (path) => (path === "api/AGENTS.md" ? "ZZ_own" : undefined);
  const [claude, codex, opencode, copilot, gemini] = NAMES.map((target) =>
    run(target, {}, { servers, tracked, readText, folder: "api" }),
  );

  expect(codex.file("AGENTS.override.md").content).toMatch(/ZZ_own.*ZZ_agents.*ZZ_regulations/s);
  expect(gemini.file("GEMINI.md").content).toContain("ZZ_regulations");
  expect(opencode.keys(".opencode/opencode.jsonc")).toContainEqual(["instructions", "/space/AGENTS.md"]);
  expect([claude, codex, opencode, copilot, gemini].map(({ missing }) => missing.join())).toEqual([
    "",
    "db",
    "",
    "db",
    "db",
  ]);
});

test("in a repository, Claude Code skips the root's copy, and gets AGENTS.md only if a CLAUDE.md hides it", () => {
  const { keys, file } = run("claude", {}, { folder: "api", root: "/a (b)", tracked: ["CLAUDE.md"] });
  expect(keys(".claude/settings.local.json")[0]).toEqual(["claudeMdExcludes", "/a \\(b\\)/.claude/rules/wopal.*md"]);
  expect(file(".claude/rules/wopal.md").content).toContain("ZZ_agents");
});

test("servers come from files and settings, with their variables translated", () => {
  const capabilities = load({
    "mcp/web.json": JSON.stringify({ url: "https://a.example", headers: { Authorization: "Bearer ${TOKEN}" } }),
    "mcp/off.json": '{ "command": "x" }',
    "mcp/bad.json": "{ secret",
    "mcp/code.json": JSON.stringify({ command: "x", args: [`\${env:KEY}`] }),
    "mcp/two words.json": '{ "command": "x" }',
  });
  const db = { type: "local", command: ["db", "-y"], environment: { URL: "{env:DB_URL}" } };
  const settings = { mcp: { db, off: { enabled: false }, worse: { command: "x" } } };
  const servers = publishedServers(capabilities, settings);

  expect([...servers.keys()]).toEqual(["web", "db"]);
  expect(openCodeServer(servers.get("db"))).toEqual(db);
  expect(codexServer(servers.get("web"))).toEqual({ url: "https://a.example", bearer_token_env_var: "TOKEN" });
  expect(codexServer(servers.get("db"))).toContain("cannot set URL");
  expect(readable(capabilities, settings).unreadable).toEqual([
    { file: "mcp/bad.json", reason: "it is not valid JSON" },
    { file: "mcp/code.json", reason: expect.stringContaining("a variable is not written like") },
    { file: "mcp/two words.json", reason: expect.stringContaining("a server's name") },
    { file: "config/settings.jsonc", reason: 'the server "worse": command is not a list of texts' },
  ]);
});

test("an agent that cannot be read takes its own rules with it", () => {
  const { capabilities, unreadable } = readable(
    load({ "agents/a.md": md("permission: { bash: never }"), "rules/a/x.md": "" }),
  );
  expect([capabilities, unreadable.map(({ file }) => file)]).toEqual([[], ["agents/a.md", "rules/a/x.md"]]);
});
