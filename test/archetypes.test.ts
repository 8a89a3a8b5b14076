import { expect, test } from "vitest";
import { ARCHETYPE_FILES, archetype } from "./support/archetypes.js";
import { actions, ONTOLOGY_FILES, World } from "./support/world.js";

const LOCAL = "config/settings.local.jsonc";
const META = ".wopal-space/space-meta.json";

function worldWith(files = {}) {
  const world = new World();
  world.made = world.repository("team", { ...ONTOLOGY_FILES, ...ARCHETYPE_FILES, ...files });
  return world;
}

function checkedOut(world, name = "work") {
  const found = Object.entries(world.worktree(name).snapshot(/^\.git$|^\.env$|^config$/));
  return found.flatMap(([path, content]) => (content === "folder" ? [] : path)).sort();
}

function changeOf(plan, id) {
  return plan.changes.find((change) => change.id === id);
}

function capabilities(plan, name = "work") {
  return changeOf(plan, `space:${name}:.wopal`).capabilities.map(
    ({ action, kind, name }) => `${action} ${kind} ${name}`,
  );
}

test("a space checks out what its archetype refers to, and follows it through an update", async () => {
  const world = worldWith({
    "assembly/archetypes/coding.yaml": archetype("coding", {
      schema: "shop.yaml",
      agents: [],
      rules: ["lang/*.md", "a[1] *.md", "Makefile.noext"],
      commands: ["git/*"],
      paths: ["tools/"],
      plugins: { ellamaka: ["memory", "shared"], tui: ["theme"] },
      later: "ignored",
    }),
    "assembly/schemas/shop.yaml": "space: { files: [{ template: hello.md, target: AGENTS.md }] }",
    "assembly/templates/hello.md": "hello {space-name}",
    "config/settings.jsonc": '{ "ellamaka": { "plugin": ["../plugins/shared"] } }',
    ...Object.fromEntries(
      [
        "README.md",
        "CHANGES.md",
        "tools/run",
        "commands/git/deep/log.md",
        "plugins/shared/index.ts",
        "plugins/theme.ts",
      ]
        .concat(
          ["lang/go.md", "lang/go.txt", "lang/old/c.md", "a[1] *.md", "a1 b.md", "Makefile"].map(
            (name) => `rules/${name}`,
          ),
        )
        .map((path) => [path, path]),
    ),
  }).declare({ spaces: { work: { type: "coding" }, all: {} } });
  await world.converge();

  expect(checkedOut(world)).toEqual([
    ".gitignore",
    "README.md",
    "assembly/archetypes/coding.yaml",
    "assembly/schemas/shop.yaml",
    "assembly/templates/hello.md",
    "commands/git/deep/log.md",
    "plugins/memory/index.ts",
    "plugins/shared/index.ts",
    "plugins/theme.ts",
    "rules/Makefile",
    "rules/a[1] *.md",
    "rules/lang/go.md",
    "skills/plan/SKILL.md",
    "tools/run",
  ]);
  const work = world.space("work");
  expect(world.worktree("work").git("status", "--short")).toBe("");
  expect(work.read("AGENTS.md")).toBe("hello work");
  expect(work.read(".wopal-space/STRUCTURE.md")).toContain("`.wopal/rules/`");
  expect(work.read(".wopal-space/STRUCTURE.md")).not.toContain("`.wopal/agents/`");
  expect(JSON.parse(work.read(META))).toEqual({
    ...{ version: 3, type: "coding", schema: "shop.yaml", source: { ontology: "team" }, include: [], exclude: [] },
  });
  expect(JSON.parse(world.worktree("work").read(LOCAL))).toEqual({
    ellamaka: { plugin: ["../plugins/memory"] },
    tui: { plugin: ["../plugins/theme"] },
  });
  expect(checkedOut(world, "all")).toContain("CHANGES.md");
  expect(world.home.exists("skills")).toBe(false);
  expect(world.clone().git("branch", "--list", "type/*")).toBe("");

  world.worktree("work").commit({ "skills/mine/SKILL.md": "mine" });
  expect((await world.plan()).changes).toEqual([]);

  world.source.commit({ "rules/lang/rust.md": "new", "rules/prose.md": "not for coders" });
  const { data } = await world.json("ontology update --yes");
  expect(capabilities(data)).toEqual(["create rule lang/rust.md"]);
  expect(checkedOut(world)).toEqual(expect.arrayContaining(["rules/lang/rust.md", "skills/mine/SKILL.md"]));
  expect((await world.plan()).changes).toEqual([]);
});

test("narrowing and widening block on the user's files, and plugin entries and the record follow", async () => {
  const world = worldWith({
    ".gitignore": "*.log\n",
    "plugins/theme/index.ts": "",
    "assembly/archetypes/content.yaml": archetype("content", { plugins: { tui: ["theme"] } }),
  }).declare({ spaces: { work: { type: "coding" } } });
  await world.wopal("apply --yes");
  const [work, worktree] = [world.space("work"), world.worktree("work")];
  worktree.write({
    [LOCAL]: '{\n  // mine\n  "key": "sk-secret",\n  "ellamaka": { "plugin": ["npm-one", "../plugins/memory"] }\n}\n',
  });
  work.write({ [META]: JSON.stringify({ ...JSON.parse(work.read(META)), note: "kept" }) });
  const include = ["rule:prose", "plugin:theme"];
  world.declare({
    spaces: { work: { type: "coding", include, exclude: ["skill:plan", "plugin:memory", "agent:lead"] } },
  });

  worktree.write({
    "agents/lead.md": "edited",
    "skills/plan/notes.md": "untracked",
    "plugins/memory/run.log": "ignored",
  });
  const narrowing = await world.plan();
  expect(actions(narrowing)).toEqual(["blocked space:work:.wopal"]);
  expect(narrowing.changes[0].summary).toContain("agents/lead.md, plugins/memory/run.log, skills/plan/notes.md");

  worktree.write({
    "agents/lead.md": "lead\n",
    "skills/plan/notes.md": null,
    "plugins/memory/run.log": null,
    "rules/prose.md": "mine",
  });
  expect((await world.plan()).changes).toMatchObject([
    { action: "blocked", summary: expect.stringContaining("rules/prose.md") },
  ]);

  worktree.remove("rules/prose.md");
  expect(await world.wopal("plan --diff")).not.toContain("sk-secret");
  expect(capabilities(await world.converge())).toEqual([
    "remove agent lead",
    "remove plugin memory",
    "create plugin theme",
    "create rule prose.md",
    "remove skill plan",
  ]);
  expect(worktree.list()).toEqual([".env", ".git", ".gitignore", "assembly", "commands", "config", "plugins", "rules"]);
  expect(worktree.read(LOCAL)).toMatch(/\/\/ mine.*sk-secret.*"npm-one"\s*\].*"tui".*"..\/plugins\/theme"/s);
  expect(work.read(".wopal-space/STRUCTURE.md")).not.toContain("`.wopal/skills/`");
  expect(JSON.parse(work.read(META))).toMatchObject({
    note: "kept",
    include: ["plugin:theme", "rule:prose.md"],
    exclude: ["agent:lead.md", "plugin:memory", "skill:plan"],
  });

  worktree.git("sparse-checkout", "disable");
  worktree.remove(LOCAL);
  work.remove(META);
  expect(actions(await world.converge())).toEqual([
    "update space:work:.wopal",
    `create space:work:${META}`,
    `create space:work:.wopal/${LOCAL}`,
  ]);
  expect(worktree.exists("skills")).toBe(false);
});

test("an update takes a source from type branches to archetypes, and the old lock takes it back", async () => {
  const world = new World().declare({ spaces: { work: { type: "coding" }, blog: { type: "content" } } });
  await world.wopal("apply --yes");
  const oldLock = world.dotfiles.read("wopal.lock");
  world.worktree("work").commit({ "rules/mine.md": "mine" });
  world.space("work").write({ ".wopal-space/memory/MEMORY.md": "remember" });
  world.clone().git("worktree", "add", "--quiet", world.path("editing"), "type/content");
  world.folder("editing").commit({ "rules/house.md": "house style" });
  world.clone().git("worktree", "remove", world.path("editing"));
  world.source.commit(ARCHETYPE_FILES);

  await world.wopal("ontology update --yes");
  expect((await world.plan()).changes).toEqual([]);
  expect(world.worktree("work").list("rules")).toEqual(["code.md", "mine.md", "tone.md"]);
  expect(world.worktree("blog").list("rules")).toEqual(["house.md", "prose.md", "tone.md"]);
  expect(world.space("work").read(".wopal-space/memory/MEMORY.md")).toBe("remember");
  expect(world.home.exists("rules")).toBe(false);

  world.dotfiles.write({ "wopal.lock": oldLock });
  await world.converge();
  expect(world.worktree("work").list("rules")).toEqual(["code.md", "mine.md", "tone.md"]);
  expect(world.worktree("work").exists("assembly")).toBe(false);
  expect(world.space("work").exists(META)).toBe(false);
  expect(world.home.list("rules")).toEqual(["tone.md"]);
});
