import { describe, expect, test } from "vitest";
import { diffCapabilities } from "../src/capabilities/changes.js";
import { parseMarkdown, readFrontMatter } from "../src/capabilities/front-matter.js";
import { readCapabilities } from "../src/capabilities/installed.js";
import { findCapabilities } from "../src/capabilities/kinds.js";
import { capabilitiesInFolder, capabilitiesInTree } from "../src/capabilities/load.js";
import { canonicalLists, Inventory, parseReference } from "../src/capabilities/references.js";
import { prepareOpenCode } from "../src/engine/opencode.js";
import { Cache } from "../src/git/cache.js";
import { Store } from "../src/git/store.js";
import { manual } from "./support/skills.js";
import { World } from "./support/world.js";

const words = (text) => text.split(/\s+/).filter(Boolean);
const FILES = words(`
  README.md agents/lead.md agents/notes.txt commands/git/pull.md commands/git/push.md commands/git/LICENSE
  rules/tone.md rules/lang/go.mdc rules/.draft.md plugins/README.md plugins/both.ts plugins/both/index.ts plugins/bare/main.js
  skills/SKILL.md skills/office/README.md skills/office/pdf/SKILL.md skills/office/pdf/.tools/run.py skills/office/xlsx/SKILL.md
  skills/office/xlsx/charts/SKILL.md skills/office/xlsx/node_modules/x/SKILL.md skills/.curated/pdf/SKILL.md`);

test("files make capabilities at any depth, but not in hidden folders", () => {
  expect(findCapabilities(FILES).map((one) => `${one.kind} ${one.name} ${one.files.length} ${one.entry}`)).toEqual([
    "agent lead 1 agents/lead.md",
    "skill office/pdf 2 skills/office/pdf/SKILL.md",
    "skill office/xlsx 3 skills/office/xlsx/SKILL.md",
    "skill office/xlsx/charts 1 skills/office/xlsx/charts/SKILL.md",
    "command git/pull 1 commands/git/pull.md",
    "command git/push 1 commands/git/push.md",
    "rule lang/go.mdc 1 rules/lang/go.mdc",
    "rule tone.md 1 rules/tone.md",
    "plugin bare 1 undefined",
    "plugin both 2 plugins/both.ts",
  ]);
});

test("Claude Code's and Copilot's layouts make capabilities too, and a reference covers every copy", () => {
  const files = words(`
    agents/lead.md .claude/agents/lead.md .github/agents/plan.agent.md .claude/skills/pdf/SKILL.md prompts/title.md
    prompts/fix.prompt.md .github/instructions/go.instructions.md instructions/README.md mcp/db.json
    plugins/kit/.claude-plugin/plugin.json plugins/kit/commands/ship.md plugins/other/commands/no.md`);
  const found = findCapabilities(files).filter(({ kind }) => kind !== "plugin");
  expect(found.map(({ kind, name, path }) => `${kind} ${name} ${path}`)).toEqual([
    "agent lead agents/lead.md",
    "agent plan .github/agents/plan.agent.md",
    "skill pdf .claude/skills/pdf",
    "command fix prompts/fix.prompt.md",
    "command kit/ship plugins/kit/commands/ship.md",
    "rule go.md .github/instructions/go.instructions.md",
    "mcp db mcp/db.json",
  ]);
  const resolve = (item) => new Inventory(files).resolve(parseReference(item));
  expect(resolve("agent:lead")).toEqual(["agents/lead.md", ".claude/agents/lead.md"]);
  expect(["skill:pdf", "rule:go", "mcp:db"].flatMap(resolve)).toEqual([
    ".claude/skills/pdf",
    ".github/instructions/go.instructions.md",
    "mcp/db.json",
  ]);
});

test.each([
  ["", "mcp/db.json", ["create mcp db code"]],
  ["", "skills/a/SKILL.md skills/a/.run.sh", ["create skill a code"]],
  ["skills/a/SKILL.md skills/a/run.sh", "skills/a/SKILL.md", ["update skill a"]],
  ["skills/a/SKILL.md skills/a/run.sh", "skills/a/run.sh", ["remove skill a"]],
  ["plugins/p.ts rules/a.md", "plugins/p/index.ts rules/a.md", ["update plugin p code"]],
  ["", "skills/shared/run.sh docs/run.sh", ["create file docs/run.sh", "create file skills/shared/run.sh code"]],
  ["", "config/settings.jsonc", ["create file config/settings.jsonc code"]],
])("from %j to %j", (before, after, expected) => {
  const tree = (paths) => new Map(words(paths).map((path) => [path, { mode: "100644", id: path }]));
  const changes = diffCapabilities(tree(before), tree(after));
  expect(changes.map((one) => `${one.action} ${one.kind} ${one.name}${one.runsCode ? " code" : ""}`)).toEqual(expected);
});

describe("references", () => {
  const inventory = new Inventory(FILES);

  test.each([
    ["skill:office", "skills/office"],
    ["skill:office/pdf", "skills/office/pdf"],
    ["skill:.curated/pdf", "skills/.curated/pdf"],
    ["plugin:both", "plugins/both.ts plugins/both"],
    ["rule:tone", "rules/tone.md"],
    ["command:git/LICENSE.noext", "commands/git/LICENSE"],
    ["skill:pdf", ""],
  ])("%s is %j", (item, paths) => expect(inventory.resolve(parseReference(item))).toEqual(words(paths)));

  test.each([
    ["command:git/* rule:./tone", "skill:office/", "command:git rule:tone.md", "skill:office"],
    ["command:git/push command:git/ command:git/*.md", "", "command:git", ""],
    ["", "path:rules rule:tone.md", "", "path:rules"],
    ["skill:office/pdf rule:tone", "skill:office rule:tone.md", "", "rule:tone.md skill:office"],
    ["command:git", "command:git/push", "command:git/LICENSE.noext command:git/pull.md", "command:git/push.md"],
    ["command:git", "command:git/*.md", "command:git/LICENSE.noext", "command:git/*.md"],
  ])("include %j and exclude %j become canonical", (include, exclude, ...expected) => {
    const lists = canonicalLists(inventory, { include: words(include), exclude: words(exclude) });
    expect([lists.include, lists.exclude]).toEqual(expected.map(words));
  });
});

describe("front matter", () => {
  test.each([
    ["description: Rules for views: hooks and state", { description: "Rules for views: hooks and state" }],
    ["a: b: c\r\n  d\r\ntools:\r\n- Read\r\nn: 1", { a: "b: c d", tools: ["Read"], n: 1 }],
    ["argument-hint: [a] [b]\nglobs: *.ts", { "argument-hint": "[a] [b]", globs: "*.ts" }],
    ["", {}],
  ])("%j is read", (yaml, frontMatter) => {
    const parsed = parseMarkdown(`---\n${yaml}\n---\nbody`);
    expect([parsed.frontMatter, parsed.body, parsed.error]).toEqual([frontMatter, "body", undefined]);
  });

  test.each([
    ["permission:\n  bash: a: b", "not valid YAML"],
    [`pad: ${"x".repeat(20_000)}`, "longer than 16 KB"],
  ])("what cannot be read is an error, and the name is kept (%#)", (yaml, error) => {
    const parsed = parseMarkdown(`---\n${yaml}\nname: a\n---\n`);
    expect([parsed.frontMatter, parsed.error]).toEqual([{ name: "a" }, expect.stringContaining(error)]);
  });

  test("a skill with invalid YAML is described, with a warning", () => {
    expect(readFrontMatter("---\nname: a\ndescription: b: c\n---\n", "a")).toEqual({
      ...{ name: "a", description: "b: c" },
      problems: [expect.stringContaining("not valid YAML")],
    });
  });
});

const NESTED = {
  "skills/office/pdf/SKILL.md": manual("pdf", "Reads."),
  "skills/office/pdf/.tools/run.py": "",
  "skills/office/xlsx/SKILL.md": manual("xlsx", "Sums."),
  "skills/.curated/pdf/SKILL.md": manual("pdf", "Hidden."),
  "vendor/linked/SKILL.md": manual("linked", "Linked."),
  "skills/linked": { link: "../vendor/linked" },
};

test("a path with a line break does not shift the answers that are read with it", async () => {
  const world = new World();
  const repository = world.repository("plain", { "a.md": "a", "b.md": "b" });
  const store = new Store(await Cache.open(world.path("cache")), repository.root);
  const tree = repository.git("rev-parse", "HEAD^{tree}");

  const files = await Promise.all(["two\nlines.md", "a.md", "b.md"].map((path) => store.readFile(tree, path)));

  expect(files.map((file) => file?.toString())).toEqual([undefined, "a", "b"]);
});

test("a tree and its checkout give the same capabilities", async () => {
  const world = new World();
  const repository = world.repository("nested", { ...NESTED, "agents/bad.md": "---\na:\n  b: c: d\n---\n" });
  const store = new Store(await Cache.open(world.path("cache")), repository.root);
  const tree = repository.git("rev-parse", "HEAD^{tree}");

  const loaded = await capabilitiesInTree(store, tree);
  expect(loaded).toEqual(capabilitiesInFolder(repository.root));
  expect(loaded.map(({ name, runsCode, error }) => [name, runsCode, !!error])).toEqual([
    ["bad", false, true],
    ["linked", false, false],
    ["office/pdf", true, false],
    ["office/xlsx", false, false],
  ]);
  expect(await capabilitiesInTree(store, tree)).toBe(loaded);
  const sparse = await capabilitiesInTree(store, tree, ["/skills/office/", "!/skills/office/pdf/"]);
  expect(sparse).toMatchObject([{ name: "office/xlsx", frontMatter: { name: "xlsx" }, body: "Sums.\n" }]);
});

test("the plan, `skills list` and the engine name the same nested, linked and hidden skills", async () => {
  const world = new World();
  const source = world.repository("nested", NESTED);
  world.declare({ ontologies: { team: { source: source.root } }, spaces: { work: { type: "common" } } });
  const planned = JSON.stringify((await world.json("plan")).data).matchAll(/"kind":"skill","name":"([^"]+)"/g);
  await world.wopal("apply --yes");
  const { items } = (await world.json("skills list", { cwd: "spaces/work" })).data;
  const space = { home: world.home.root, root: world.space("work").root };
  const env = prepareOpenCode(space, readCapabilities(space.home, space.root), expect.unreachable);

  const names = ["linked", "office/pdf", "office/xlsx"];
  expect([...new Set([...planned].map(([, name]) => name))]).toEqual(names);
  expect(items.map(({ name }) => name)).toEqual(names);
  expect(JSON.parse(world.folder(env.OPENCODE_CONFIG_DIR).read("opencode.json")).skills.paths).toEqual(
    names.map((name) => world.worktree("work").path("skills", name)),
  );
});
