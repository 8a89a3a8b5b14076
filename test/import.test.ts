import { expect, test } from "vitest";
import { parse } from "yaml";
import { ARCHETYPE_FILES } from "./support/archetypes.js";
import { LegacyWorld } from "./support/legacy.js";
import { actions, ONTOLOGY_FILES } from "./support/world.js";

/** Imports and applies with every source out of reach, and checks that no clone or worktree changed. */
function adopt(world) {
  return world.offline(async () => {
    const [everything, checkouts] = [world.files(), world.checkouts()];
    const { data, error } = await world.json("import --format yaml");
    expect(error).toBeUndefined();
    const written = Object.keys(world.files()).filter((path) => !(path in everything));
    expect(written).toEqual(["dotfiles/wopal.config.yaml", "dotfiles/wopal.schema.json"]);
    const applied = await world.converge();
    expect(world.checkouts()).toEqual(checkouts);
    expect(applied.changes.filter(({ summary }) => summary.includes("adopted and updated"))).toEqual([]);
    const remarks = data.notices.map(({ summary }) => summary).join("\n");
    return { applied, remarks, manifest: parse(world.dotfiles.read("wopal.config.yaml")) };
  });
}

const rules = (worktree) => worktree.list("rules").join(" ");

test("a home that is behind in every layer is adopted as it is, and a later update keeps all own work", async () => {
  const world = new LegacyWorld();
  const { source } = world;
  const clone = world.install("team", source, ["coding"]);
  world.linkBase("team");
  const [behind, merged] = [world.addSpace("behind", "type/coding"), world.addSpace("merged", "type/coding")];
  behind.commit({ "rules/mine.md": "mine\n" });

  const typePin = source.publish("type/coding", { "rules/review.md": "review\n" });
  const mainPin = source.publish("main", { "rules/main.md": "one\n" });
  clone.git("pull", "--quiet", "--ff-only");
  clone.git("branch", "--force", "type/coding", "origin/type/coding");
  clone.commit({ "rules/local.md": "on main\n" });
  merged.commit({ "rules/tone.md": "be brief\n" });
  merged.git("merge", "--quiet", "--no-edit", "type/coding");
  merged.git("merge", "--quiet", "--no-edit", "main");
  merged.write({ "agents/lead.md": "staged\n", "notes.md": "untracked\n" }).git("add", "agents");
  merged.write({ "commands/help.md": "edited\n" });
  const uncommitted = merged.git("status", "--porcelain");
  source.publish("main", { "rules/main.md": "two\n" });
  source.publish("type/coding", { "rules/newest.md": "newest\n", "rules/code.md": null });
  clone.git("fetch", "--quiet");
  world.register("behind", { type: "coding", branch: "space/behind", name: "My work" });

  const { manifest, applied } = await adopt(world);
  expect(manifest).toEqual({
    ontologies: { team: { source: "~/sources/team" } },
    base: { ontology: "team" },
    spaces: {
      behind: { path: "~/spaces/behind", ontology: "team", type: "coding" },
      merged: { path: "~/spaces/merged", ontology: "team", type: "coding" },
    },
  });
  expect(JSON.parse(world.dotfiles.read("wopal.lock")).ontologies.team).toMatchObject({
    commit: mainPin,
    types: { coding: typePin },
  });
  expect(applied.changes.filter(({ group }) => group === "home")).toEqual([]);
  expect(applied.notices.map(({ id }) => id)).toEqual(
    expect.arrayContaining(["ontology:team:type/coding:behind", "space:behind:.wopal:behind"]),
  );
  expect(applied.notices.find(({ id }) => id === "space:merged:.wopal:commits").summary).toContain("1 commit of");
  expect(world.home.read("config/settings.jsonc")).toMatch(/^\/\/ shared.*"My work"/s);

  await world.wopal("space update --space behind --yes");
  expect(rules(behind)).toBe("code.md mine.md review.md tone.md");

  await world.wopal("ontology update --yes");
  expect(rules(behind)).toBe("local.md main.md mine.md newest.md review.md tone.md");
  expect(rules(merged)).toBe("local.md main.md newest.md review.md tone.md");
  expect([merged.read("rules/main.md"), merged.read("rules/tone.md")]).toEqual(["two\n", "be brief\n"]);
  expect(merged.git("status", "--porcelain")).toBe(uncommitted);
  const after = await world.plan();
  expect(after.changes).toEqual([]);
  expect(after.notices.filter(({ id }) => id.endsWith(":behind"))).toEqual([]);
});

test("forks, local types, other branches, odd names and a stale registry are all imported", async () => {
  const world = new LegacyWorld();
  const clone = world.install("team", world.source, ["coding"]);
  clone.git("remote", "rename", "origin", "upstream");
  clone.git("remote", "add", "origin", "https://me:s3cret@git.example.invalid/me/team.git");
  const layer = world.addSpace("layer", "type/coding", { branch: "type/data" });
  layer.commit({ "rules/data.md": "data\n" });
  clone.git("worktree", "remove", layer.root);
  world
    .install("other", world.repository("other", { "rules/other.md": "other\n" }, "master"))
    .git("branch", "-m", "main");

  world.addSpace("numbers", "type/data", { branch: "mine/numbers" });
  world.addSpace("My Blog", "upstream/type/content", { branch: "blog" });
  world.register("My Blog", { type: "gone", branch: "blog" });
  world.addSpace("work", "type/coding").git("switch", "--quiet", "--create", "experiment");
  world.register("work", { type: "coding", branch: "space/work" });
  world.register("alias", { path: world.space("work").root, branch: "space/alias" });
  world.addSpace("twin", "main", { ontology: "other", branch: "space/work" });
  world.addSpace("moved", "main");
  world.move("spaces/moved", "spaces/2026");
  world.register("2026", { branch: "space/moved" });
  world.addSpace("detached", "main").git("switch", "--quiet", "--detach");
  world.addSpace("work/inner", "main", { branch: "space/inner" });
  world.register("deleted", {});
  world.home.write({ "ontologies/notes/README.md": "not a clone\n" });

  const work = world.space("work");
  for (const name of ["api", "unlisted"]) world.git("clone", "--quiet", world.source.root, work.path("projects", name));
  work.folder("projects/api").git("remote", "set-url", "origin", "https://s3cret@git.example.invalid/acme/api.git");
  work.write({
    ".wopal-space/STRUCTURE.md":
      "<!-- MANAGED:START -->\n| `projects/api/` | projects | repo | Billing |\n<!-- MANAGED:END -->\n",
  });

  const { manifest, remarks } = await adopt(world);
  expect(manifest).toEqual({
    ontologies: {
      other: { source: "~/sources/other" },
      team: {
        source: "~/sources/team",
        fork: "https://git.example.invalid/me/team.git",
        types: { data: { extends: "coding" } },
      },
    },
    base: false,
    spaces: {
      2026: { path: "~/spaces/2026", ontology: "team", type: "common" },
      "My-Blog": { path: "~/spaces/My Blog", ontology: "team", type: "content" },
      numbers: { path: "~/spaces/numbers", ontology: "team", type: "data" },
      work: {
        ...{ path: "~/spaces/work", ontology: "team", type: "coding" },
        repos: { "projects/api": "https://git.example.invalid/acme/api.git" },
      },
      "work-2": { path: "~/spaces/twin", ontology: "other", type: "common" },
    },
  });
  for (const said of [
    "spaces/deleted",
    "detached commit",
    "space inner is left out",
    "ontology notes",
    '"My Blog"',
    "credential",
  ])
    expect(remarks).toContain(said);
  expect(remarks).not.toContain("s3cret");
  expect(world.worktree("work").git("branch", "--show-current")).toBe("experiment");
  expect(work.read(".wopal-space/STRUCTURE.md")).toContain("Billing");
  expect(world.home.exists("rules")).toBe(false);
  expect((await world.json("import")).error.code).toBe("MANIFEST_EXISTS");
});

test("a clone with no remote, copies as the base and a branch of unrelated history stay as they are", async () => {
  const world = new LegacyWorld();
  expect((await world.json("import")).error.code).toBe("NOTHING_TO_IMPORT");
  world.install("team", world.source, ["coding"]).git("remote", "remove", "origin");
  world.home.write(Object.fromEntries(Object.entries(ONTOLOGY_FILES).filter(([path]) => path.includes("/"))));
  world.addSpace("work", "type/coding");
  const orphan = world.addSpace("orphan", "main", { branch: "start" });
  orphan.git("switch", "--quiet", "--orphan", "space/orphan");
  orphan.commit({ "rules/own.md": "own\n" });

  const { manifest, applied } = await adopt(world);
  expect(manifest.ontologies).toEqual({ team: { source: "~/.wopal/ontologies/team", types: { coding: {} } } });
  expect(manifest.base).toEqual({ ontology: "team", mode: "copy" });
  expect(applied.changes.filter(({ group }) => group === "home")).toEqual([]);

  const update = await world.json("ontology update --yes");
  expect(actions(update.data)).toEqual([
    "update space:orphan:.wopal",
    "create space:orphan:.ignore",
    "update space:orphan:.wopal-space/STRUCTURE.md",
  ]);
  expect(rules(orphan)).toBe("own.md tone.md");

  world.home.write({ "rules/tone.md": "edited\n" });
  await world.wopal("import --config second/wopal.config.json", { cwd: "." });
  expect(JSON.parse(world.read("second/wopal.config.json")).base).toBe(false);
});

test("a fork whose upstream was never fetched keeps its own commits, and spaces declared later are adopted too", async () => {
  const world = new LegacyWorld();
  const clone = world.install("team", world.source);
  const pin = clone.git("rev-parse", "main");
  clone.commit({ "rules/fork.md": "fork\n" });
  clone.git("remote", "add", "upstream", world.source.root);
  clone.git("remote", "set-url", "origin", world.path("sources/fork"));
  world.source.publish("main", { "rules/new.md": "new\n" });
  world.source.publish("type/coding", { "rules/review.md": "review\n" });

  expect((await world.json("status")).error.suggestion).toContain("wopal import");
  await world.wopal(["ontology", "install", world.source.root, "--yes"]);
  expect(JSON.parse(world.home.read("wopal.lock")).ontologies.team.commit).toBe(pin);
  clone.git("branch", "type/coding", "origin/type/coding");
  const [early, late] = [world.addSpace("early", "type/coding"), world.folder("by hand/.wopal")];
  clone.git("worktree", "add", "--quiet", "-b", "space/late", late.root, "main");
  clone.commit({ "rules/later.md": "later\n" });

  const before = world.checkouts();
  await world.wopal("space init early --path ../spaces/early --yes");
  await world.wopal("space init late --yes");
  expect(world.checkouts()).toEqual(before);

  await world.wopal("ontology update --yes");
  expect(rules(early)).toBe("code.md fork.md later.md new.md review.md tone.md");
  expect(rules(late)).toBe("fork.md later.md new.md tone.md");
});

test("spaces of an archetype ontology keep their selection, whether it is on record or only on the disk", async () => {
  const world = new LegacyWorld();
  const settings = { "config/settings.jsonc": '{ "ellamaka": { "plugin": ["../plugins/memory"] } }' };
  const source = world.repository("team", { ...ONTOLOGY_FILES, ...ARCHETYPE_FILES, ...settings });
  const clone = world.install("team", source);
  const narrowed = (name, patterns) =>
    world.addSpace(name, "main").git("sparse-checkout", "set", "--no-cone", ...patterns);
  const shared = [
    "/.gitignore",
    "/config/",
    "/agents/lead.md",
    "/commands/help.md",
    "/plugins/memory/",
    "/rules/tone.md",
  ];
  narrowed("chosen", [...shared, "/assembly/archetypes/coding.yaml", "/rules/code.md", "/rules/prose.md"]);
  const meta = { version: 3, type: "coding", include: ["rule:prose.md"], exclude: ["skill:plan", "nonsense"] };
  world.space("chosen").write({ ".wopal-space/space-meta.json": JSON.stringify(meta) });
  narrowed("bare", [...shared, "/assembly/archetypes/content.yaml", "/skills/plan/", "/rules/prose.md"]);
  narrowed("by-hand", ["/config/", "/rules/code.md"]);
  world.addSpace("whole", "main");
  for (const name of ["by-hand", "whole"]) world.register(name, { type: "coding" });
  source.publish("main", { "rules/tone.md": "newer\n" });
  clone.git("pull", "--quiet");

  const { spaces } = (await adopt(world)).manifest;
  expect(spaces.chosen).toMatchObject({ type: "coding", include: ["rule:prose.md"], exclude: ["skill:plan"] });
  expect(world.dotfiles.read("wopal.config.yaml")).not.toContain("starter's types");
  expect(spaces.bare).toEqual({ path: "~/spaces/bare", ontology: "team", type: "content" });

  await world.wopal("ontology update --yes");
  expect(world.worktree("chosen").read("rules/tone.md")).toBe("newer\n");
  expect(rules(world.worktree("by-hand"))).toBe("code.md");
});
