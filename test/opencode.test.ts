import { pathToFileURL } from "node:url";
import { afterEach, describe, expect, test, vi } from "vitest";
import { parseMarkdown } from "../src/capabilities/front-matter.js";
import { readCapabilities } from "../src/capabilities/installed.js";
import { prepareOpenCode } from "../src/engine/opencode.js";
import { readEnvironment } from "../src/engine/settings.js";
import { World } from "./support/world.js";

afterEach(() => vi.unstubAllEnvs());

function prepare(world, name = "work") {
  const space = { home: world.home.root, root: world.space(name).root };
  const warnings = [];
  const env = prepareOpenCode(space, readCapabilities(space.home, space.root), (text) => warnings.push(text));
  const folder = world.folder(env.OPENCODE_CONFIG_DIR);
  return { env, folder, warnings, config: JSON.parse(folder.read("opencode.json")) };
}

function layered(base, own) {
  const world = new World();
  world.home.write(base);
  world.worktree("work").write(own);
  return world;
}

const settings = (ellamaka, rest = {}) => JSON.stringify({ ellamaka, ...rest });

describe("capabilities", () => {
  test("the space's layer lies over the base, whether that is links or copies", () => {
    const world = layered(
      {
        "ontologies/team/agents/lead.md": "base lead",
        "ontologies/team/agents/helper.md": "base helper",
        agents: { link: "ontologies/team/agents" },
        commands: { link: "gone" },
        "skills/plan/SKILL.md": "",
        "skills/draw/SKILL.md": "",
      },
      { "agents/lead.md": "own lead", "skills/plan/SKILL.md": "", "skills/plan/node_modules/x/SKILL.md": "" },
    );
    const { folder, config } = prepare(world);

    expect(parseMarkdown(folder.read("agents/lead.md")).body).toMatch(/\nown lead\n$/);
    expect(folder.read("agents/helper.md")).toMatch(/\nbase helper\n$/);
    expect(config.skills.paths).toEqual([world.home.path("skills/draw"), world.worktree("work").path("skills/plan")]);
  });

  test("a skill cannot take another's name, by its front matter or by a SKILL.md inside it", () => {
    const named = (name) => `---\nname: ${name}\ndescription: Helps.\n---\n`;
    const own = {
      "a-twin": "plan",
      plan: "plan",
      outer: "outer",
      "outer/plan": ">-\n  plan",
      bent: "other",
      "bent/copy": "other",
    };
    const world = layered(
      {},
      Object.fromEntries(Object.entries(own).map(([at, name]) => [`skills/${at}/SKILL.md`, named(name)])),
    );
    const { config, warnings } = prepare(world);

    expect(config.skills.paths.sort()).toEqual(
      ["bent", "bent/copy", "plan"].map((name) => world.worktree("work").path(`skills/${name}`)),
    );
    expect(warnings).toContainEqual(
      expect.stringContaining('outer is left out: skills/outer/plan/SKILL.md takes the name "plan"'),
    );
  });

  test("one that has left the space is gone at the next start, and the worktree is never written", () => {
    const world = layered({}, { "agents/old.md": "", "agents/kept.md": "" });
    prepare(world);
    world.worktree("work").remove("agents/old.md");
    const before = world.space("work").snapshot();

    expect(prepare(world).folder.list("agents")).toEqual(["kept.md"]);
    expect(world.space("work").snapshot()).toEqual(before);
  });

  test.each([
    ["rule:a.md", ["d/b", "d/e/c"]],
    ["rule:a", ["d/b", "d/e/c"]],
    ["rule:d", ["a"]],
    ["rule:d/", ["a"]],
    ["rule:d/*", ["a"]],
    ["rule:d/*.md", ["a", "d/e/c"]],
    ["path:rules/d", ["a"]],
    ["rule:*.md", ["d/b", "d/e/c"]],
    ["skill:a", ["a", "d/b", "d/e/c"]],
  ])("excluding %s hides the base's copy", (item, left) => {
    const world = layered({ "rules/a.md": "", "rules/d/b.md": "", "rules/d/e/c.md": "" }, {});
    world.space("work").write({ ".wopal-space/space-meta.json": JSON.stringify({ version: 3, exclude: [item] }) });
    expect([...readCapabilities(world.home.root, world.space("work").root).rule.keys()]).toEqual(
      left.map((name) => `${name}.md`),
    );
  });

  test("a command in a folder is named with a colon, unless it names itself", () => {
    const own = {
      "commands/top.md": "body",
      "commands/wopal/bare.md": "body\n---\nname: not front matter\n---\n",
      "commands/wopal/$&.md": "---\r\ndescription: a: b\r\n---\r\nbody",
      "commands/wopal/named.md": "---\nname: mine\n---\nbody",
    };
    const { folder } = prepare(layered({}, own));

    const read = (name) => parseMarkdown(folder.read(`commands/${name}.md`));
    expect(["top", "wopal/bare", "wopal/$&", "wopal/named"].map((name) => read(name).frontMatter)).toEqual([
      { name: "top" },
      { name: "wopal:bare" },
      { name: "wopal:$&", description: "a: b" },
      { name: "mine" },
    ]);
    expect(read("wopal/bare").body).toBe(`\n${own["commands/wopal/bare.md"]}`);
  });

  test("another agent's dialect is translated, and a broken file is left out with its rules", () => {
    const own = {
      ".claude/agents/reader.md": "---\ntools: Read, Grep\nmodel: sonnet\ncolor: blue\n---\nReads.",
      ".github/prompts/fix.prompt.md": "---\nagent: agent\n---\nFix $" + "{input:what}",
      "agents/broken.md": "---\ntools: 3\n---\n",
      "rules/broken/own.md": "only for it",
    };
    const { folder, config, warnings } = prepare(layered({}, own));

    expect(folder.list("agents")).toEqual(["reader.md"]);
    expect(parseMarkdown(folder.read("agents/reader.md")).frontMatter).toEqual({
      mode: "subagent",
      permission: expect.objectContaining({ edit: "deny", bash: "deny", "*_*": "deny" }),
    });
    expect(parseMarkdown(folder.read("commands/fix.md"))).toMatchObject({ body: "\nFix $ARGUMENTS\n" });
    expect(config.instructions.join()).not.toContain("own.md");
    expect(warnings).toEqual([expect.stringContaining(".wopal/agents/broken.md is left out: tools is neither")]);
  });

  test("beside the opencode target's settings, the permission rules get keys of their own and so keep their order", () => {
    const bash = { "*": "allow", "touch *": "deny" };
    const world = layered({}, { "config/settings.jsonc": settings({ permission: { bash } }) });
    expect(prepare(world).config.permission).toEqual({ bash, wopal_memory_write: "ask" });
    world.space("work").write({ ".opencode/opencode.json": "{}" });
    expect(prepare(world).config.permission).toEqual({ "bash *": bash, "wopal_memory_write *": "ask" });
  });

  test("rules in an agent's folder go to that agent alone", () => {
    const world = layered(
      {},
      { "agents/fae.md": "fae", "rules/fae/a.md": "---\nk: v\n---\nonly fae", "rules/lang/go.md": "all" },
    );
    const { folder, config } = prepare(world);

    expect(folder.read("agents/fae.md")).toMatch(/\nfae\s+only fae\n$/);
    expect(config.instructions.filter((path) => path.includes("/rules/"))).toEqual([
      world.worktree("work").path("rules/lang/go.md"),
    ]);
  });

  test("a plugin is a file, a link or a folder, and each loads once", () => {
    const world = layered(
      { "plugins/folder.js": "" },
      {
        "plugins/file.js": "",
        "plugins/folder/index.ts": "",
        "plugins/folder/helper.ts": "",
        "plugins/linked/src/index.ts": "",
        "plugins/linked.ts": { link: "linked/src/index.ts" },
        "plugins/both/index.ts": "",
        "plugins/both.ts": "",
        "plugins/listed/index.ts": "",
        "plugins/theme/index.ts": "",
        "config/settings.jsonc": settings(
          { plugin: ["from-npm", ["../plugins/listed", { on: true }]] },
          { tui: { plugin: ["../plugins/theme"] } },
        ),
      },
    );
    const path = (file) => world.worktree("work").path("plugins", file);
    const found = ["folder/index.ts", "both.ts", "file.js", "linked.ts"].map((file) => pathToFileURL(path(file)).href);

    expect(prepare(world).config.plugin).toEqual([...found, "from-npm", [path("listed"), { on: true }]]);
  });

  test("an excluded plugin stays out, though the settings list it and the base has it", () => {
    const own = { "config/settings.jsonc": settings({ plugin: ["../plugins/memory", "memory"] }) };
    const world = layered({ "plugins/memory/index.ts": "" }, own);
    world.space("work").write({ ".wopal-space/space-meta.json": JSON.stringify({ exclude: ["plugin:memory"] }) });
    expect(prepare(world).config.plugin).toEqual(["memory"]);
  });
});

describe("settings", () => {
  test("a rule that the user folder gives is not named again", () => {
    const world = layered({ "rules/base.md": "shared" }, { "rules/me.md": "mine", "rules/own.md": "own" });
    vi.stubEnv("XDG_CONFIG_HOME", world.root);
    const instructions = [world.home.path("rules/base.md")];
    world.write({ "opencode/AGENTS.md": "mine\n", "opencode/opencode.json": JSON.stringify({ instructions }) });
    expect(prepare(world).config.instructions.filter((path) => path.includes("/rules/"))).toEqual([
      world.worktree("work").path("rules/own.md"),
    ]);
  });

  test("the home's, the ontology's and the private ones are layered, with paths that hold anywhere", () => {
    const world = layered(
      { "config/settings.jsonc": settings({ model: "a/home", small_model: "a/small", instructions: ["~/me.md"] }) },
      {
        "config/settings.jsonc": settings({ model: "a/team", autoupdate: true, provider: { a: { name: "A" } } }),
        "config/settings.local.jsonc": settings({
          model: "a/mine",
          instructions: ["docs/*.md"],
          provider: { a: { options: { apiKey: "{file:key.txt}", other: "{file:~/key} {env:KEY}" } } },
        }),
      },
    );
    const { config } = prepare(world);

    expect(config).toMatchObject({ model: "a/mine", small_model: "a/small" });
    expect(config).not.toHaveProperty("autoupdate");
    expect(config.instructions.slice(-2)).toEqual(["~/me.md", world.space("work").path("docs/*.md")]);
    expect(config.provider.a).toEqual({
      name: "A",
      options: { apiKey: `{file:${world.worktree("work").path("config/key.txt")}}`, other: "{file:~/key} {env:KEY}" },
    });
  });

  test("a default agent that the space lacks is left out, with a warning", () => {
    const own = {
      "agents/lead.md": "---\nname: boss\n---\n",
      "config/settings.jsonc": settings({ default_agent: "bos" }),
    };
    const world = layered({}, own);
    expect(prepare(world).config).not.toHaveProperty("default_agent");
    expect(prepare(world).warnings).toEqual([expect.stringContaining('Did you mean "boss"?')]);

    world.worktree("work").write({ "config/settings.local.jsonc": settings({ default_agent: "boss" }) });
    expect(prepare(world)).toMatchObject({ config: { default_agent: "boss" }, warnings: [] });
  });

  test.each([
    ['{\n"ellamaka": sk-secret }', "settings.local.jsonc:2: it does not parse"],
    ['{ "ellamaka": [] }', "ellamaka is not an object"],
    ['{ "ellamaka": { "plugin": [3] } }', "ellamaka.plugin is not a list"],
  ])("%j is refused with its place", (text, message) => {
    expect(() => prepare(layered({}, { "config/settings.local.jsonc": text }))).toThrow(message);
  });

  test("the environment wins over the space's .env, and that over the home's", () => {
    vi.stubEnv("THIRD", "shell");
    const world = layered({ ".env": "FIRST=home\nSECOND=home\n" }, { ".env": 'FIRST=\r\nSECOND="a b"\r\nTHIRD=space' });
    expect(readEnvironment(world.home.root, world.space("work").root)).toMatchObject({
      FIRST: "home",
      SECOND: "a b",
      THIRD: "shell",
    });
  });
});

test("two spaces share neither settings nor conversations, and these lie outside what may be lost", () => {
  const world = layered({}, { "config/settings.local.jsonc": settings({ model: "a/work" }) });
  const [work, namesake] = [prepare(world), prepare(world, "other/work")];

  expect(namesake.config).not.toHaveProperty("model");
  expect(namesake.env.OPENCODE_DB).not.toBe(work.env.OPENCODE_DB);
  expect(work.env.OPENCODE_DB.startsWith(world.home.path("engine"))).toBe(true);
});
