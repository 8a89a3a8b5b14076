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
        "plugins/theme.tsx",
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
    "plugins/theme.tsx",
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

  // Git takes a file that is on the disk as committed for no change, whatever the patterns say.
  world.worktree("work").git("checkout", "--ignore-skip-worktree-bits", "HEAD", "--", "agents");
  expect(capabilities((await world.json("apply --yes")).data)).toEqual(["remove agent lead"]);
  expect(world.worktree("work").exists("agents")).toBe(false);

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

  worktree.write({ [LOCAL]: '{ "tui": { "plugin": null } }' });
  expect((await world.json("plan")).data.changes).toMatchObject([
    { action: "blocked", summary: expect.stringContaining("tui.plugin is not a list") },
  ]);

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

test("declared types, overlays and own commits are checked out on top, and a base is there on request", async () => {
  const world = worldWith({ "skills/plan/extra.md": "extra", "assembly/archetypes/content.yaml": "skills: [gone]" });
  world.dotfiles.write({
    "data/rules/sql.md": "sql",
    "mine/rules/prose.md": "read it aloud\n",
    "mine/skills/plan/mine.md": "",
  });
  const team = { types: { data: { extends: "coding", overlay: "./data" } } };
  const work = { type: "data", overlay: "./mine", exclude: ["skill:plan", "command:help"] };
  const base = { ontology: "team", targets: ["claude"] };
  const { changes, notices } = await world.declare({ team, base, spaces: { work } }).converge();
  expect(changes.find(({ id }) => id === "home:target:claude").details[0]).toContain("the base is all of main");
  expect(checkedOut(world).filter((path) => /^(rules|skills|commands)/.test(path))).toEqual([
    ...["rules/code.md", "rules/prose.md", "rules/sql.md", "rules/tone.md", "skills/plan/mine.md"],
  ]);
  expect(notices).toMatchObject([{ summary: expect.stringContaining("skills/plan/mine.md") }]);
  expect(world.home.exists("skills/plan")).toBe(true);

  expect((await world.declare({ spaces: { work: { type: "content" } } }).json("plan")).error).toMatchObject({
    code: "ARCHETYPE_INVALID",
    message: 'ontology team, assembly/archetypes/content.yaml: the skill "gone" matches nothing',
  });
  world.dotfiles.write({ "cut/assembly/archetypes/coding.yaml": "# Coding\n" });
  const { error } = await world.declare({ spaces: { work: { type: "coding", overlay: "./cut" } } }).json("plan");
  expect(error.message).toContain("coding.yaml: the file is empty");
});

test("on type branches, `exclude` narrows the checkout, and a name that matches nothing says where to look", async () => {
  const world = new World().declare({ spaces: { work: { type: "coding", exclude: ["rule:code.md", "skill:plan"] } } });
  await world.converge();
  const [work, worktree] = [world.space("work"), world.worktree("work")];
  expect([worktree.list("rules"), worktree.exists("skills")]).toEqual([["tone.md"], false]);
  expect(JSON.parse(work.read(META)).exclude).toEqual(["rule:code.md", "skill:plan"]);

  world.declare({ spaces: { work: { type: "coding", include: ["rule:prose.md"], exclude: ["skill:plam"] } } });
  const { stderr } = await world.run("plan");
  expect(stderr).toMatch(/spaces\.work\.include: type coding has no rule:prose\.md; it is in type content/);
  expect(stderr).toMatch(/spaces\.work\.exclude: skill:plam matches nothing.*Did you mean "plan"/s);

  await world.declare({ spaces: { work: { type: "coding" } } }).converge();
  expect([worktree.list("rules"), worktree.exists("skills"), work.exists(META)]).toEqual([
    ["code.md", "tone.md"],
    true,
    false,
  ]);
});

test("a link that the ontology ships as `config` leads no write out of the worktree", async () => {
  const world = worldWith({ config: { link: "../../../dotfiles" } }).declare({ spaces: { work: { type: "coding" } } });
  await world.run("apply --yes");
  expect(actions(await world.plan())).toEqual([`blocked space:work:.wopal/${LOCAL}`]);
  expect(world.dotfiles.list()).toEqual(["wopal.config.yaml", "wopal.lock"]);
});

test("a space that another tool assembled is imported and adopted as it is, also when it is behind main", async () => {
  const world = worldWith({ "assembly/archetypes/coding.yaml": archetype("coding", { rules: ["*.md"] }) });
  world.git("clone", "--quiet", world.source.root, world.clone().root);
  const worktree = world.worktree("work");
  world.clone().git("worktree", "add", "--quiet", "-b", "space/work", worktree.root);
  const patterns = [
    "/.gitignore",
    "/commands/",
    "/plugins/",
    "/rules/*.md",
    "/skills/plan/",
    "/assembly/archetypes/coding.yaml",
  ];
  worktree.git("sparse-checkout", "set", "--no-cone", ...patterns);
  const meta =
    '{"version":2,"type":"coding","schema":"coding-space-schema.yaml","source":{"ontology":"team"},"exclude":["agent:lead.md"],"private":[]}';
  world.space("work").write({ [META]: meta });
  world.source.commit({
    "skills/new/SKILL.md": "",
    "assembly/archetypes/coding.yaml": archetype("coding", { skills: ["new"] }),
  });
  world.clone().git("pull", "--quiet", "--ff-only");
  const before = checkedOut(world);

  await world.wopal("import --format json");
  expect(JSON.parse(world.dotfiles.read("wopal.config.json"))).toMatchObject({
    base: false,
    spaces: { work: { type: "coding", exclude: ["agent:lead.md"] } },
  });
  await world.converge();
  expect([checkedOut(world), world.space("work").read(META)]).toEqual([before, meta]);
  await world.wopal("space update --space work --yes");
  expect([worktree.list("skills"), worktree.exists("rules")]).toEqual([["new"], false]);
});

test("a contribution reaches the spaces of its type, and goes upstream by way of main", async () => {
  const world = worldWith().declare({
    spaces: { work: { type: "coding" }, lab: { type: "coding" }, blog: { type: "content" } },
  });
  world.source.git("branch", "type/coding");
  world.write({ ".gitconfig": "[user]\nname = Test\nemail = test@example.com\n" });
  await world.wopal("apply --yes");
  const have = () => ["work", "lab", "blog"].map((name) => world.worktree(name).exists("skills/review/SKILL.md"));
  world.worktree("work").commit({ "skills/review/SKILL.md": "review" });

  await world.wopal("space contribute --space work --yes");
  expect(have()).toEqual([true, true, false]);
  expect((await world.json("ontology contribute --type coding --yes")).error).toMatchObject({
    code: "NO_UPSTREAM",
    suggestion: expect.stringContaining("wopal ontology promote"),
  });

  await world.wopal("ontology promote --from type/coding --include skills/review --yes");
  expect(have()).toEqual([true, true, true]);
  expect((await world.plan()).changes).toEqual([]);
  await world.wopal("ontology contribute --type coding --yes");
  const branch = world.source.git("branch", "--list", "--format=%(refname:short)", "contribute/*");
  expect(world.source.git("diff", "--name-only", "main", branch)).toBe("skills/review/SKILL.md");
  expect((await world.json("ontology list")).data.items).toMatchObject([
    { types: ["coding", "content"], otherTypes: [] },
  ]);
});
