import { chmodSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { actions, applied, onEitherKind, World } from "./support/world.js";

const STRUCTURE = ".wopal-space/STRUCTURE.md";

test("a first apply makes the clone, the lock, the base and a whole space", async () => {
  const world = new World();
  const api = world.repository("api", { "README.md": "api" });
  world.dotfiles.write({ "team.md": "team\n" });
  const repos = { "projects/api": { url: api.root, description: "Billing | API" } };
  world.declare({
    spaces: { work: { type: "coding", dirs: ["labs"], repos, files: { "docs/team.md": "./team.md" } } },
  });

  const unconfirmed = await world.json("apply");
  expect([unconfirmed.code, unconfirmed.error.code]).toEqual([1, "NOT_CONFIRMED"]);
  expect(world.exists("spaces")).toBe(false);
  expect(actions(await world.converge())).toEqual(actions(unconfirmed.data));

  const [space, worktree] = [world.space("work"), world.worktree("work")];
  expect(worktree.git("rev-parse", "HEAD^{tree}")).toBe(world.source.git("rev-parse", "type/coding^{tree}"));
  expect(worktree.git("status", "--porcelain", "--branch")).toBe("## space/work");
  expect(world.clone().git("status", "--porcelain", "--branch")).toBe("## main");
  world.clone().git("fsck", "--strict");
  expect(space.git("branch", "--show-current")).toBe("main");
  expect(space.list(".wopal-space")).toEqual([
    ".tmp",
    "INBOX",
    "REGULATIONS.md",
    "STRUCTURE.md",
    "backup",
    "logs",
    "memory",
  ]);
  expect([space.read("docs/team.md"), space.read("projects/api/README.md"), space.list("labs")]).toEqual([
    "team\n",
    "api",
    [],
  ]);
  expect(statSync(worktree.path(".env")).mode & 0o777).toBe(0o600);
  expect(space.read(STRUCTURE)).toContain("| `projects/api/` | projects | repo | Billing \\| API |");
  for (const name of ["agents", "skills", "commands", "rules", "plugins"]) {
    expect(realpathSync(world.home.path(name))).toBe(world.clone().path(name));
  }
  expect(JSON.parse(world.dotfiles.read("wopal.lock")).ontologies.team).toMatchObject({
    commit: world.source.git("rev-parse", "main"),
    types: { coding: world.source.git("rev-parse", "type/coding") },
  });
  expect(world.dotfiles.read("wopal.lock")).not.toContain(world.root);
  expect(JSON.parse(world.home.read("config/settings.jsonc")).spaces.work).toMatchObject({
    path: space.root,
    ontology: "team",
    branch: "space/work",
    type: "coding",
  });
  expect((await world.json("space list", { cwd: "." })).data).toMatchObject({
    total: 1,
    items: [{ name: "work", exists: true }],
  });
});

onEitherKind("drift is shown exactly, and mended, with the source out of reach", async () => {
  const world = await applied();
  const space = world.space("work");
  const structure = space.read(STRUCTURE);
  world.move("sources", "gone");
  world.home.remove("rules");
  space.write({
    ".wopal-space/logs": null,
    "BOOTSTRAP.md": null,
    [STRUCTURE]: structure.replace(/.*\.wopal\/skills.*\n/, ""),
  });

  expect((await world.run("plan --detailed-exitcode")).code).toBe(2);
  expect((await world.json("status")).data.items).toMatchObject([{ name: "work", state: "drift", changes: 2 }]);
  expect(actions(await world.converge())).toEqual([
    "create home:rules",
    "create space:work:.wopal-space/logs",
    `update space:work:${STRUCTURE}`,
  ]);
  expect(space.read(STRUCTURE)).toContain("`.wopal/skills/`");
});

test("what only a new space gets is written before its worktree, so that a kill cannot leave it out", async () => {
  const world = new World().declare({ ontologies: { starter: { source: "builtin:starter" } }, spaces: { work: {} } });
  await world.wopal("plan --out saved.json");
  const { changes } = JSON.parse(world.dotfiles.read("saved.json"));
  expect(changes.find(({ id }) => id === "space:work:.wopal").dependsOn).toEqual(
    expect.arrayContaining(["space:work:BOOTSTRAP.md", "space:work:.ignore"]),
  );
});

test("the starter needs no lock, and has both of its types", async () => {
  const world = new World().declare({
    team: { source: "builtin:starter" },
    spaces: { a: { type: "coding" }, b: { type: "content" } },
  });
  await world.converge();
  expect(world.dotfiles.list()).toEqual(["wopal.config.yaml"]);
  expect(world.worktree("a").list("skills")).toContain("dev-flow");
  expect(world.worktree("b").list("skills")).not.toContain("dev-flow");
  expect(world.worktree("b").list()).toEqual(expect.arrayContaining([".env", ".gitignore"]));
  for (const words of ["ontology list", "ontology status"]) expect(await world.wopal(words)).not.toContain("pinned");
});

onEitherKind("declared types extend one another, and overlays lie on top", async () => {
  const world = new World();
  world.dotfiles.write({
    "data/rules/code.md": "data",
    "data/rules/sql.md": "sql",
    "mine/rules/sql.md": "my sql",
    "mine/run.sh": "",
    "mine/two\nlines/a.md": "odd",
  });
  chmodSync(world.dotfiles.path("mine/run.sh"), 0o755);
  const types = { deep: { extends: "data" }, data: { extends: "coding", overlay: "./data" } };
  await world.declare({ team: { types }, spaces: { work: { type: "deep", overlay: "./mine" } } }).converge();

  const worktree = world.worktree("work");
  expect(["code", "sql", "tone"].map((rule) => worktree.read(`rules/${rule}.md`))).toEqual([
    "data",
    "my sql",
    "be kind\n",
  ]);
  expect(statSync(worktree.path("run.sh")).mode & 0o100).toBe(0o100);
  expect(worktree.read("two\nlines/a.md")).toBe("odd");

  world.dotfiles.write({ "data/rules/code.md": null, "mine/run.sh": null });
  expect(actions(await world.converge())).toEqual([
    "update ontology:team:type/data",
    "update ontology:team:type/deep",
    "update space:work:.wopal",
  ]);
  expect([worktree.read("rules/code.md"), worktree.exists("run.sh")]).toEqual(["test it\n", false]);
});

onEitherKind(
  "a seed follows its template until the user edits it; a declared file is backed up and replaced",
  async () => {
    const world = new World();
    const schema = "space:\n  files:\n    - { template: a.md, target: A.md }\n    - { template: a.md, target: B.md }\n";
    world.source.publish("main", { "templates/wopalspace-schema.yaml": schema, "templates/a.md": "{space-name} 1" });
    await world.declare({ spaces: { work: { files: { "C.md": { template: "a.md" } } } } }).wopal("apply --yes");
    const space = world.space("work").write({ "B.md": "mine", "C.md": "edited" });
    world.source.publish("main", { "templates/a.md": "{space-name} 2" });

    const { data } = await world.json("ontology update --yes");
    expect(["A.md", "B.md", "C.md"].map((name) => space.read(name))).toEqual(["work 2", "mine", "work 2"]);
    const backup = world.folder(data.backup);
    expect(backup.list().map((name) => backup.read(name))).toContain("edited");
    expect(await world.plan()).toMatchObject({ changes: [], notices: [{ id: "space:work:B.md" }] });
  },
);

test("the base as copies follows main, replaces edits, keeps strays, and goes back to links", async () => {
  const world = new World();
  world.source.publish("main", {
    "rules/secret.md": { link: "/etc/hostname" },
    "plugins/memory.ts": { link: "memory/index.ts" },
  });
  const declare = (base) => world.declare({ base });
  await declare({ ontology: "team", mode: "copy" }).converge();
  expect([world.home.list("rules"), readlinkSync(world.home.path("plugins/memory.ts"))]).toEqual([
    ["tone.md"],
    "memory/index.ts",
  ]);

  world.home.write({ "rules/tone.md": "edited", "agents/mine.md": "mine" });
  world.source.publish("main", { "skills/plan": null, "skills/next/SKILL.md": "next", "commands/help.md": null });
  await world.wopal("ontology update --yes");
  expect([world.home.read("rules/tone.md"), world.home.list("skills"), world.home.exists("commands")]).toEqual([
    "be kind\n",
    ["next"],
    false,
  ]);

  declare({ ontology: "team", mode: "symlink" });
  const { data } = await world.json("apply --yes");
  expect(actions(data)).toEqual([
    "blocked home:agents",
    "update home:skills",
    "update home:rules",
    "update home:plugins",
  ]);
  expect(world.home.read("agents/mine.md")).toBe("mine");

  await declare(false).converge();
  expect([world.home.exists("rules"), world.home.list("agents")]).toEqual([false, ["mine.md"]]);
});

onEitherKind(
  "the registry keeps comments, unknown keys and a display name, and one that does not parse is never touched",
  async () => {
    const world = new World().declare({ spaces: { work: {} } });
    const settings =
      '\uFEFF// mine\r\n{\r\n\t"apiKey": "sk-hidden",\r\n\t"spaces": { "work": { "name": "工作", "extra": 1 } },\r\n}\r\n';
    world.home.write({ "config/settings.jsonc": settings.replace("},\r\n}", "") });
    expect((await world.json("apply --yes")).error).toMatchObject({ code: "SETTINGS_INVALID" });

    world.home.write({ "config/settings.jsonc": settings });
    expect(await world.wopal("plan --diff --out saved.plan")).not.toContain("sk-hidden");
    expect(world.dotfiles.read("saved.plan")).not.toContain("sk-hidden");
    await world.converge();
    const text = world.home.read("config/settings.jsonc");
    for (const kept of [
      "\uFEFF// mine\r\n",
      '"apiKey": "sk-hidden"',
      '"name": "工作"',
      '"extra": 1',
      '"branch": "space/work"',
    ])
      expect(text).toContain(kept);
  },
);

onEitherKind(
  "an unknown type and an unreachable source give the place, the cause and the next step, and change nothing",
  async () => {
    const world = new World().declare({ spaces: { work: { type: "codng" } } });
    const unknown = await world.run("apply --yes");
    expect(unknown.code).toBe(1);
    expect(unknown.stderr).toMatch(/wopal\.config\.yaml:\d+ +spaces\.work\.type: ontology "team" has no type "codng"/);
    expect(unknown.stderr).toContain('Did you mean "coding"? It has: common, coding, content.');

    world.declare({ team: { source: "./nowhere" }, spaces: { work: {} } });
    const { error } = await world.json("apply --yes");
    expect(error).toMatchObject({
      code: "SOURCE_UNREACHABLE",
      message: expect.stringContaining("ontologies.team.source"),
      suggestion: expect.stringContaining("git repository"),
    });
    expect([world.exists("spaces"), world.home.list(), world.dotfiles.list()]).toEqual([
      false,
      ["reconcile"],
      ["wopal.config.yaml"],
    ]);
  },
);

onEitherKind("a failure skips only what depends on it", async () => {
  const world = new World().declare({ spaces: { work: { repos: { "projects/lost": "./nowhere" } }, blog: {} } });
  const { code, data, error } = await world.json("apply --yes");
  expect([code, error.code]).toEqual([1, "APPLY_FAILED"]);
  expect(data.changes.filter(({ status }) => status !== "done").map(({ id }) => id)).toEqual([
    "space:work:projects/lost",
  ]);
  expect(world.space("work").list("projects")).toEqual([]);
  expect(actions(await world.plan())).toEqual(["create space:work:projects/lost"]);
});

onEitherKind("an unlisted repository is a notice until `space scan --write` lists it", async () => {
  const world = await applied();
  world
    .space("work")
    .write({ "projects/web/README.md": "# Web\n\nThe shop front.\n" })
    .git("init", "--quiet", "projects/web");
  expect((await world.plan()).notices.map(({ id }) => id)).toEqual(["space:work:projects/web"]);

  await world.wopal("space scan --write --yes", { cwd: "spaces/work/projects" });
  expect(world.space("work").read(STRUCTURE)).toMatch(/`projects\/web\/` .* The shop front\./);
  expect(await world.plan()).toMatchObject({ changes: [], notices: [] });
});

test("a declared file may have the name of another change; dropped, it is a notice until a prune", async () => {
  const world = new World().write({ "dotfiles/s.json": "{}" });
  const files = { "settings.jsonc": "./s.json", "edited.json": "./s.json" };
  const first = await world.declare({ spaces: { work: { files } } }).converge();
  expect(actions(first)).toEqual(
    expect.arrayContaining(["create space:work:./settings.jsonc", "create space:work:settings.jsonc"]),
  );
  const space = world.space("work").write({ "edited.json": "mine" });

  const { notices } = await world.declare({ spaces: { work: {} } }).plan();
  expect(notices.map(({ id }) => id)).toEqual(["space:work:settings.jsonc", "space:work:edited.json"]);
  expect(actions(await world.converge(["--prune"]))).toEqual(["remove space:work:settings.jsonc"]);
  expect([space.exists("settings.jsonc"), space.read("edited.json")]).toEqual([false, "mine"]);
  expect((await world.plan()).notices).toEqual([]);

  await world.wopal("undo --yes");
  expect(space.read("settings.jsonc")).toBe("{}");
});

test("a folder declared where the skeleton has a file is refused, and both owners are named", async () => {
  const world = new World().declare({ spaces: { work: { dirs: ["AGENTS.md"] } } });
  const { code, error } = await world.json("apply --yes");
  expect([code, error.code, world.exists("spaces")]).toEqual([1, "PATH_CONFLICT", false]);
  expect(error.message).toMatch(
    /AGENTS\.md has two owners: wopal\.config\.yaml:\d+ +spaces\.work\.dirs, and the ontology's skeleton/,
  );
});
