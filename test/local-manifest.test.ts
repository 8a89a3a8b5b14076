import { expect, test } from "vitest";
import { stringify } from "yaml";
import { loadManifest } from "../src/manifest/load.js";
import { manual, published, skills } from "./support/skills.js";
import { Folder, scratch, World } from "./support/world.js";

const SHARED = {
  targets: ["claude"],
  mcp: { db: { command: "npx", args: ["db"] } },
  ontologies: { team: { source: "acme/ontology", version: "^1", protect: ["rule:git.md"] } },
  spaces: {
    work: {
      path: "./work",
      type: "coding",
      overlay: "./team",
      include: ["skill:a", "skill:b"],
      repos: { api: "acme/api" },
    },
  },
  drift: { notify: ["mail", "lead"] },
};

function load(local, name = "wopal.local.yaml") {
  const folder = new Folder(scratch());
  folder.write({
    "wopal.config.yaml": stringify(SHARED),
    [name]: typeof local === "string" ? local : stringify(local),
  });
  return loadManifest({ config: folder.root, home: folder.path("home") });
}

const problemsOf = (local) =>
  load(local).then(
    () => [],
    ({ problems }) => problems.map(({ place, cause }) => `${place.replace(/.*\//, "")}: ${cause}`),
  );

test("maps merge, lists append, and a server or a command is replaced whole", async () => {
  const { spaces, drift, ontologies, local } = await load({
    targets: ["codex", "claude"],
    mcp: { db: { url: "https://example.com/mcp" } },
    ontologies: { mine: { source: "me/ontology" }, gone: { fork: "me/gone" } },
    spaces: { work: { overlay: "./me", exclude: ["skill:b"] }, notes: { path: "./notes" }, old: { dirs: ["a"] } },
    drift: { notify: ["say"] },
  });
  expect(spaces.map(({ name, ontology }) => `${name} ${ontology}`)).toEqual(["work team", "notes team"]);
  expect(spaces[0]).toMatchObject({
    targets: ["claude", "codex"],
    overlays: [{ written: "./team" }, { written: "./me" }],
    include: ["skill:a"],
    exclude: ["skill:b"],
  });
  expect(spaces[0].mcp.get("db")).toEqual({ url: "https://example.com/mcp", headers: {} });
  expect(drift.notify).toEqual(["say"]);
  expect(ontologies.map(({ name }) => name)).toEqual(["team", "mine"]);
  expect(local.ignored.map(({ keyPath }) => keyPath.join("."))).toEqual(["ontologies.gone", "spaces.old"]);
});

test("it adds to a repository that is written as its address, and is ignored for one that the manifest lacks", async () => {
  const { spaces, local } = await load({
    spaces: { work: { repos: { api: { branch: "dev" }, old: { branch: "dev" } } } },
  });
  expect(spaces[0].repos).toMatchObject([{ path: "api", branch: "dev" }]);
  expect(local.ignored.map(({ keyPath }) => keyPath.join("."))).toEqual(["spaces.work.repos.old"]);
});

test.each([
  ["wopal.local.json", '{ "spaces": { "notes": { "path": "./notes" } } }', 2],
  ["wopal.local.ts", 'export default { spaces: { notes: { path: "./notes" } } };', 2],
  ["wopal.local.yaml", "# nothing yet\n", 1],
  ["wopal.local.yaml", "spaces:\nontologies:\n  team:\n    protect:\n", 1],
])("%s is read: %j", async (name, text, count) => {
  const { spaces, ontologies } = await load(text, name);
  expect([spaces.length, ontologies[0].protect]).toEqual([count, ["rule:git.md"]]);
});

test("it cannot change what the lock pins or what is protected, and an error names its file and line", async () => {
  const team = {
    source: "me/fork",
    version: "^1",
    ref: "x",
    protect: ["rule:a.md"],
    types: { coding: { extends: "x" } },
  };
  const refused = await problemsOf({ home: "./h", ontologies: { team }, spaces: { work: { type: "common" } } });
  expect(refused.map((line) => line.replace(": only wopal.config.yaml may set this", ""))).toEqual([
    "wopal.local.yaml:1  home",
    "wopal.local.yaml:4  ontologies.team.source",
    "wopal.local.yaml:6  ontologies.team.ref",
    "wopal.local.yaml:7  ontologies.team.protect",
    "wopal.local.yaml:11  ontologies.team.types.coding.extends",
    "wopal.local.yaml:14  spaces.work.type",
  ]);
  expect(await problemsOf("spaces:\n  work:\n    skils: {}\n    include: [pdf]\n")).toEqual([
    "wopal.local.yaml:3  spaces.work.skils: unknown key",
    'wopal.local.yaml:4  spaces.work.include.2: "pdf" is not <kind>:<name>',
  ]);
  await expect(load("spaces:\n  notes:\n    path:\u00a0./notes\n")).rejects.toMatchObject({
    suggestion: expect.stringMatching(/no-break/i),
  });
  expect(await problemsOf("- a\n")).toEqual([expect.stringMatching(/^wopal.local.yaml.*must be a map of keys/)]);
  expect(await problemsOf("ontologies: { team: false }\n")).toEqual([expect.stringContaining("wopal.local.yaml:1")]);
});

test("it cannot leave out a space that has protected capabilities, or take its targets away", async () => {
  expect(await problemsOf("spaces: { work: { when: { host: [other] } } }")).toEqual([
    "wopal.local.yaml:1  spaces.work.when: only wopal.config.yaml may set this",
  ]);
  expect(await problemsOf("spaces: { work: { repos: { api: { url: acme/api, targets: false } } } }")).toEqual([
    "wopal.local.yaml:1  spaces.work.repos.api.targets: only wopal.config.yaml may set this",
  ]);
  const targetsOf = async (local) => (await load(local)).spaces.map(({ targets }) => targets);
  const both = "spaces: { work: { targets: [codex] }, notes: { path: ./notes, targets: [codex] } }";
  expect(await targetsOf(both)).toEqual([["claude", "codex"], ["codex"]]);
  for (const local of ["spaces: { work: { targets: [] } }", "targets: ~", "spaces: ~", "ontologies: { team: ~ }"])
    expect(await targetsOf(local), local).toEqual([["claude"]]);
});

test("a member's own skills, spaces and ontology leave the shared repository clean, and healing goes on", async () => {
  const { world } = published(skills({ pdf: "Read it.", sql: "Query it." }));
  const { dotfiles } = world;
  await world.wopal("init --format yaml");
  await world
    .declare({ spaces: { work: { type: "coding", skills: { sql: "acme/skills@sql" } } } })
    .wopal("apply --yes");
  dotfiles.git("init", "--quiet", "--initial-branch=main");
  dotfiles.git("add", ".");
  dotfiles.git("commit", "--message", "Start");
  const locked = (name) => JSON.parse(dotfiles.read(name));
  const other = world.repository("mine", { "rules/own.md": "own\n" });
  world.write({ "loose/SKILL.md": manual("loose", "Mine."), ".claude/commands/hi.md": "Say hi.\n" });
  world.worktree("work").commit({ "rules/mine.md": "mine\n" });

  for (const words of [
    "skills install acme/skills@pdf --space work",
    `skills install ${world.path("loose")} --space work`,
    "space capture --space work",
    `ontology install ${other.root}`,
    "space init blog --type content",
    "import --from claude",
  ])
    await world.wopal(`${words} --local --yes`);
  await world.converge(["--frozen"]);
  expect(dotfiles.git("status", "--short")).toBe("");
  expect(world.worktree("work").list("skills")).toEqual(["loose", "pdf", "plan", "sql"]);
  expect(dotfiles.read("wopal.local.layers/work/rules/mine.md")).toBe("mine\n");
  const { skills: ownSkills, ontologies } = locked("wopal.local.lock");
  expect([ownSkills, ontologies, ontologies.team.types].map(Object.keys)).toEqual([
    ["spaces/work/pdf"],
    ["mine", "team"],
    ["content"],
  ]);

  // The lead, who has no local file, moves the pins.
  world.source.publish("main", { "rules/new.md": "new\n" });
  world.source.publish("type/content", { "rules/later.md": "later\n" });
  const lead = new World();
  Object.assign(lead.env, { GIT_CONFIG_GLOBAL: world.path(".gitconfig") });
  lead.dotfiles.write(
    Object.fromEntries(["wopal.config.yaml", "wopal.lock"].map((name) => [name, dotfiles.read(name)])),
  );
  await lead.wopal("ontology update --yes");
  dotfiles.commit({ "wopal.lock": lead.dotfiles.read("wopal.lock") });
  await world.wopal("apply --yes --frozen");
  expect(world.worktree("blog").list("rules")).toEqual(["later.md", "new.md", "prose.md", "tone.md"]);

  const refusal = async (words) => (await world.json(`${words} --yes`)).error.suggestion;
  expect(await refusal("skills remove sql --space work --local")).toContain("Leave out --local");
  expect(await refusal("space remove work --local")).toContain("Leave out --local");
  for (const words of ["skills remove pdf --space work", "skills remove loose --space work", "space remove blog"])
    expect(await refusal(words)).toBe("Add --local.");
  await world.wopal("skills remove pdf --space work --local --yes");
  await world.wopal("space remove blog --local --yes");
  expect(locked("wopal.local.lock")).toMatchObject({ ontologies: { mine: {} } });
  expect(dotfiles.read("wopal.local.lock")).not.toMatch(/pdf|content/);
  expect(dotfiles.git("status", "--short")).toBe("");
});

test("a member's own skill wins over one that the team adds later, and stops no rollout", async () => {
  const { world } = published({
    ...skills({ pdf: "Team's.", sql: "Team's." }),
    "mine/skills/pdf/SKILL.md": manual("pdf", "Mine."),
  });
  const work = world.worktree("work");
  const texts = () =>
    work.list("skills").flatMap((name) => work.read(`skills/${name}/SKILL.md`).match(/Mine|Team/) ?? []);
  const local = "spaces: { work: { use: { own: { source: acme/skills, path: mine } } } }";

  for (const [shared, name] of [
    [{ use: { kit: "acme/skills" } }, "use.kit"],
    [{ skills: { pdf: "acme/skills@pdf", sql: "acme/skills@sql" } }, "skills.pdf"],
  ]) {
    world.dotfiles.write({ "wopal.local.yaml": local });
    const { notices } = await world.declare({ spaces: { work: shared } }).converge();
    expect(notices.map(({ summary }) => summary)).toEqual([
      `wopal.local replaces the skill:pdf of spaces.work.${name}`,
    ]);
    expect(texts()).toEqual(["Mine", "Team"]);

    // The shared lock is the one that a machine without the local file needs.
    world.dotfiles.write({ "wopal.local.yaml": null });
    await world.converge(["--frozen"]);
    expect(texts()).toEqual(["Team", "Team"]);
  }
});

test("a rollback reaches a member whose own file names a rule and a type that it takes away", async () => {
  const world = new World().declare({ team: { version: "^1" }, spaces: { work: { type: "coding" } } });
  world.write({ ".gitconfig": "[user]\nname = Ada\nemail = ada@example.com\n" });
  const release = (tag) => world.wopal(["ontology", "release", tag, world.source.root]);
  await release("v1.0.0");
  await world.wopal("apply --yes");
  const oldLock = world.dotfiles.read("wopal.lock");
  world.source.publish("main", { "rules/noisy.md": "noisy\n", "rules/new.md": "new\n" });
  world.source.publish("type/ops", { "rules/ops.md": "ops\n" });
  await release("v1.1.0");
  const spaces = { work: { exclude: ["rule:noisy.md", "rule:code.md"] }, ops: { path: "~/spaces/ops", type: "ops" } };
  world.dotfiles.write({ "wopal.local.yaml": stringify({ spaces }) });
  await world.wopal("ontology update --yes");
  const [newLock, ops] = [world.dotfiles.read("wopal.lock"), world.space("ops").snapshot()];

  world.dotfiles.write({ "wopal.lock": oldLock });
  const { data } = await world.json("apply --yes --frozen");
  expect([world.worktree("work").list("rules"), world.space("ops").snapshot()]).toEqual([["tone.md"], ops]);
  expect(data.changes.filter(({ action }) => action === "blocked")).toMatchObject([
    { group: "space:ops", summary: 'ontology "team" has no type "ops"' },
  ]);
  expect(data.notices).toMatchObject([{ summary: expect.stringMatching(/is ignored: .*rule:noisy.md/) }]);

  world.dotfiles.write({ "wopal.lock": newLock });
  await world.converge(["--frozen"]);
  expect(world.worktree("work").list("rules")).toEqual(["new.md", "tone.md"]);
  expect((await world.json("space init typo --type osp --local --yes")).error.code).toBe("UNKNOWN_TYPE");
});
