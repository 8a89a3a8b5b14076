import { expect, test } from "vitest";
import { withoutKeys } from "../../src/capabilities/front-matter.js";
import { referenceOf } from "../../src/capabilities/references.js";
import { WopalError } from "../../src/common/errors.js";
import { FileTree } from "../../src/git/file-tree.js";
import { readLock, serializeLock } from "../../src/manifest/lock.js";
import { findCollection } from "../../src/skills/collection.js";
import { isChosen, isNamedIn, permitted } from "../../src/skills/consent.js";
import { Folder, scratch } from "../support/world.js";

/** A commit in memory. A list of paths gives empty files; an object is written as JSON. */
function find(paths, json = {}, address = {}) {
  const files = [...paths, ...Object.keys(json)].map((path) => ({ path, mode: "100644", id: path }));
  const source = {
    tree: new FileTree(files, new Map()),
    textAt: async (path) => (typeof json[path] === "object" ? JSON.stringify(json[path]) : json[path]),
    failure: (code, cause, next) => new WopalError(code, { cause, next }),
  };
  return findCollection(source, { name: "entry", isNamed: false, ...address });
}
const references = async (...args) => (await find(...args)).offered.map(referenceOf).sort();
const marketplace = (plugins, rest) => ({ ".claude-plugin/marketplace.json": { plugins, ...rest } });

test.each([
  [
    [
      "agents/a.agent.md",
      "agents/README.md",
      "instructions/go.instructions.md",
      "prompts/p.prompt.md",
      ".github/agents/own.md",
    ],
    {},
    ["agent:a", "command:p", "rule:go.md"],
  ],
  [[".claude/commands/git/push.md", ".claude/skills/s/SKILL.md"], {}, ["command:git/push", "skill:s"]],
  [["skills/a/SKILL.md", "skills/a/inner/SKILL.md", "skills/office/pdf/SKILL.md"], {}, ["skill:a", "skill:office/pdf"]],
  [["pdf/SKILL.md", "more/xlsx/SKILL.md"], {}, ["skill:pdf", "skill:xlsx"]],
  [["SKILL.md", "agents/helper.md"], {}, ["skill:entry"]],
  [["x/agents/a.md", "x/commands/c.md"], { folder: "x/agents" }, ["agent:a"]],
  [["skills/pdf/SKILL.md", "skills/xlsx/SKILL.md"], { name: "pdf", isNamed: true }, ["skill:pdf"]],
  [["plugins/tool/index.ts", "plugins/other/README.md"], {}, ["plugin:tool"]],
])("a plain collection %j at %j", async (paths, address, expected) => {
  expect(await references(paths, {}, address)).toEqual(expected);
});

test("a marketplace's plugin is found by name, and its lists choose among shared folders", async () => {
  const paths = ["plugins/a/agents/x.md", "plugins/a/extra/y.md", "skills/pdf/SKILL.md", "skills/art/SKILL.md"];
  const json = {
    ...marketplace(
      [
        { name: "a", source: "a" },
        { name: "docs", source: "./", skills: ["./skills/pdf"] },
        { name: "far", source: { source: "git-subdir", url: "https://example.com/far.git", path: "p" } },
        { name: "out", source: "../out" },
      ],
      { metadata: { pluginRoot: "./plugins" } },
    ),
    "plugins/a/.claude-plugin/plugin.json": { commands: ["./extra/y.md", "../../skills/art/SKILL.md"], hooks: {} },
  };
  expect(await references(paths, json, { name: "a" })).toEqual(["agent:x", "command:y"]);
  expect(await find(paths, json, { name: "a" })).toMatchObject({
    folder: "plugins/a",
    notes: ["its hooks are not installed"],
  });
  expect(await references(paths, json, { name: "docs" })).toEqual(["skill:pdf"]);
  await expect(find(paths, json, { name: "far" })).rejects.toMatchObject({
    suggestion: expect.stringContaining("far.git, path: p"),
  });
  await expect(find(paths, json, { name: "out" })).rejects.toThrow("elsewhere");
  await expect(find(paths, json, { name: "doc", isNamed: true })).rejects.toMatchObject({
    suggestion: expect.stringContaining("docs"),
  });
  await expect(find(paths.slice(0, 2), json)).rejects.toThrow('has no plugin "entry"');
  await expect(find(paths, { ".claude-plugin/marketplace.json": "{" })).rejects.toThrow("not a JSON object");
  await expect(find(["README.md"])).rejects.toThrow("has no capability");
});

test("a plugin's servers are read from both forms, and one that cannot work says why", async () => {
  const { offered } = await find([], {
    ".mcp.json": {
      db: { command: "npx", args: ["db"] },
      own: { command: `\${CLAUDE_PLUGIN_ROOT}/server` },
      "../up": { command: "x" },
    },
    ".claude-plugin/plugin.json": {
      mcpServers: {
        web: { type: "http", url: "https://example.com" },
        old: { type: "sse", url: "https://example.com" },
      },
    },
  });
  expect(Object.fromEntries(offered.map(({ name, server }) => [name, server]))).toEqual({
    db: { command: "npx", args: ["db"], env: {} },
    web: { url: "https://example.com", headers: {} },
    own: expect.stringContaining("CLAUDE_PLUGIN_ROOT"),
    old: "wopal has no sse transport",
  });
});

test("`only` chooses by name or pattern, and only a name is consent", () => {
  const [push, rule] = [
    { kind: "command", name: "git/push" },
    { kind: "rule", name: "go.md" },
  ];
  const chosen = (only) => [push, rule].filter((offered) => isChosen(only, offered));
  expect([[], ["command:*"], ["rule:go"], ["!rule:go.md"], ["command:*", "!command:git/*"]].map(chosen)).toEqual([
    [push, rule],
    [push],
    [rule],
    [push],
    [],
  ]);
  expect(["command:git/push", "command:*", "!command:git/push"].map((item) => isNamedIn([item], push))).toEqual([
    true,
    false,
    false,
  ]);
});

test.each([
  [
    "---\nname: a\nhooks:\n  Stop:\n  - x\n\nmodel: m\n---\nhooks: body\n",
    "---\nname: a\nmodel: m\n---\nhooks: body\n",
  ],
  ['---\r\n"hooks": x\r\n---\r\nbody', "---\r\n---\r\nbody"],
  ["---\nmetadata:\n  hooks: x\n---\n", "---\nmetadata:\n  hooks: x\n---\n"],
  ["hooks: no front matter\n", "hooks: no front matter\n"],
  ["---\n{ hooks: x }\n---\n", undefined],
  ['---\n"\\x68ooks": x\n---\n', undefined],
  ["---\na: &a { hooks: x }\n<<: *a\n---\n", undefined],
  ["---\nhooks: x\n", undefined],
])("a key is taken out of %j, or the file is refused", (text, expected) => {
  expect(withoutKeys(text, ["hooks"])).toBe(expected);
});

test("grants stay off until the capability is named, also behind a link, and hooks always", () => {
  const file = (path, keys) => ({ path, kind: "file", executable: false, content: Buffer.from(`---\n${keys}---\n`) });
  const skill = [
    { path: "SKILL.md", kind: "link", target: "real.md" },
    file("real.md", "allowed-tools: Bash\nhooks: {}\n"),
  ];
  const texts = [false, true].map((isNamed) => String(permitted("skill", skill, isNamed).files[1].content));
  expect(texts).toEqual(["---\n---\n", "---\nallowed-tools: Bash\n---\n"]);
  const agent = [file("a.md", "permission: { bash: allow }\n")];
  expect([false, true].map((isNamed) => permitted("agent", agent, isNamed).files)).toEqual([undefined, agent]);
});

test("a lock of format 1 opens and keeps its bytes, and only `use` makes it format 2", () => {
  const pin = { commit: "a".repeat(40), path: "skills/pdf", source: "github.com/acme/skills" };
  const text = `${JSON.stringify({ version: 1, ontologies: {}, skills: { "spaces/work/pdf": pin } }, null, 2)}\n`;
  const folder = new Folder(scratch());
  folder.write({ one: text });
  const lock = readLock(folder.path("one"));
  expect(serializeLock({ ...lock, use: {} })).toBe(text);
  folder.write({ two: serializeLock({ ...lock, use: { "spaces/work/kit": pin } }) });
  const two = readLock(folder.path("two"));
  expect(two).toEqual({ ...lock, version: 2, use: { "spaces/work/kit": pin } });
  expect(serializeLock({ ...two, use: {} })).toBe(text);
});
