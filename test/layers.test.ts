import { expect, test } from "vitest";
import { actions, applied, ONTOLOGY_FILES, onBothKinds, onEitherKind, World } from "./support/world.js";

const rulesOf = (world, name = "work") => world.worktree(name).list("rules");
const blockedIn = ({ changes }) => changes.filter(({ action }) => action === "blocked");

onBothKinds("an update, a rolled-back lock and another update keep the space's commits", async () => {
  const world = await applied();
  const oldLock = world.dotfiles.read("wopal.lock");
  const mine = world.worktree("work").commit({ "rules/mine.md": "mine" });
  world.source.publish("main", { "rules/new.md": "new", "plugins/memory/index.ts": "run()", "skills/plan": null });

  const preview = await world.json("ontology update --detailed-exitcode");
  expect([preview.code, preview.ok, world.dotfiles.read("wopal.lock")]).toEqual([2, true, oldLock]);
  const { capabilities } = preview.data.changes.find(({ target }) => target === "main");
  expect(capabilities.filter(({ kind }) => kind !== "file")).toEqual([
    { kind: "plugin", name: "memory", action: "update", runsCode: true },
    { kind: "rule", name: "new.md", action: "create", runsCode: false },
    { kind: "skill", name: "plan", action: "remove", runsCode: false },
  ]);

  await world.wopal("ontology update --yes");
  expect(rulesOf(world)).toEqual(["code.md", "mine.md", "new.md", "tone.md"]);
  // Main deleted the skill, and a published type branch still ships it.
  const ships = world.layerOf("coding") !== "main";
  expect([world.clone().exists("skills"), world.worktree("work").exists("skills/plan")]).toEqual([false, ships]);

  world.dotfiles.write({ "wopal.lock": oldLock });
  await world.converge();
  expect(rulesOf(world)).toEqual(["code.md", "mine.md", "tone.md"]);

  await world.wopal("ontology update --yes");
  expect(rulesOf(world)).toEqual(["code.md", "mine.md", "new.md", "tone.md"]);
  world.worktree("work").git("merge-base", "--is-ancestor", mine, "HEAD");
});

onEitherKind("another type, and then an unrelated source, take out what only the old one had", async () => {
  const world = await applied();
  world.worktree("work").commit({ "rules/mine.md": "mine" });
  await world.declare({ spaces: { work: { type: "content" } } }).converge();
  expect(rulesOf(world)).toEqual(["mine.md", "prose.md", "tone.md"]);

  const other = world.repository("other", { "rules/other.md": "other" }, "master");
  await world.declare({ team: { source: other.root }, spaces: { work: {} } }).converge();
  expect(rulesOf(world)).toEqual(["mine.md", "other.md"]);
  expect([world.clone().git("remote", "get-url", "origin"), world.home.exists("agents")]).toEqual([other.root, false]);
});

onEitherKind("a force-pushed source is followed, and a pin that is gone everywhere names the way out", async () => {
  const world = new World();
  const old = world.source.publish("main", { "rules/oops.md": "oops" });
  await world.declare({ spaces: { work: {} } }).wopal("apply --yes");
  const lock = world.dotfiles.read("wopal.lock");
  world.source.git("reset", "--hard", "HEAD~");
  world.source.publish("main", { "rules/fixed.md": "fixed" });
  await world.wopal("ontology update --yes");
  expect(rulesOf(world)).toEqual(["fixed.md", "tone.md"]);

  world.dotfiles.write({ "wopal.lock": lock.replace(old, "1".repeat(40)) });
  expect((await world.json("plan")).error).toMatchObject({
    code: "PIN_GONE",
    suggestion: expect.stringContaining("wopal ontology update"),
  });
  await world.wopal("ontology update --yes");
});

onBothKinds("a conflict blocks one space and leaves it untouched, until `space resolve`", async () => {
  const world = await applied({ spaces: { work: { type: "coding" }, blog: { type: "coding" } } });
  const blog = world.worktree("blog");
  blog.commit({ "rules/tone.md": "be mine\n", "rules/mine.md": "mine" });
  const before = world.space("blog").snapshot();
  world.source.publish("main", { "rules/tone.md": "be brief\n", "rules/new.md": "new" });

  const { code, data } = await world.json("ontology update --yes");
  expect(code).toBe(1);
  expect(blockedIn(data)).toMatchObject([
    {
      id: "space:blog:.wopal",
      summary: expect.stringContaining("rules/tone.md"),
      next: "wopal space resolve --space blog",
    },
  ]);
  expect(world.space("blog").snapshot()).toEqual(before);
  expect(world.worktree("work").read("rules/tone.md")).toBe("be brief\n");

  blog.write({ "agents/lead.md": "draft" });
  expect((await world.json("space resolve --space blog --yes")).error.message).toContain(
    "cannot start while you have uncommitted changes to agents/lead.md",
  );
  blog.git("stash");
  expect(await world.wopal("space resolve --yes", { cwd: "spaces/blog" })).toContain("rules/tone.md");
  expect(blog.read("rules/tone.md")).toMatch(/<<<<<<<.*be mine.*be brief/s);
  expect(blog.read("rules/mine.md")).toBe("mine");
  expect(blockedIn(await world.plan())).toMatchObject([
    { summary: expect.stringContaining("middle of a merge"), next: expect.stringMatching(/merge --continue$/) },
  ]);
  blog.commit({ "rules/tone.md": "be both\n" });
  expect((await world.plan()).changes).toEqual([]);
  expect([blog.read("rules/tone.md"), blog.read("rules/new.md")]).toEqual(["be both\n", "new"]);
});

onEitherKind("a conflict on main blocks what sits on it, and is resolved away from the live base", async () => {
  const world = await applied();
  const oldLock = world.dotfiles.read("wopal.lock");
  world.clone().commit({ "rules/tone.md": "be ours\n" });
  world.source.publish("main", { "rules/tone.md": "be theirs\n" });
  const { data } = await world.json("ontology update --yes");
  expect(blockedIn(data).map(({ target }) => target)).toEqual([
    ...new Set(["main", world.layerOf("coding"), ".wopal"]),
  ]);

  const resolve = async () => world.folder((await world.json("ontology resolve --yes")).data.merges[0].worktree);
  const abandoned = await resolve();
  const newLock = world.dotfiles.read("wopal.lock");
  world.dotfiles.write({ "wopal.lock": oldLock });
  expect(await world.wopal("plan")).toMatch(/a merge that main no longer waits for\s.*merge --abort/);
  world.dotfiles.write({ "wopal.lock": newLock });
  abandoned.git("merge", "--abort");
  const aside = await resolve();
  expect([world.home.read("rules/tone.md"), aside.read("rules/tone.md")]).toEqual([
    "be ours\n",
    expect.stringContaining("<<<<<<<"),
  ]);
  aside.git("commit", "--all", "--no-edit");
  expect((await world.json("space resolve --space work --yes")).data.changes).toMatchObject([
    { action: "blocked", target: "main", summary: expect.stringContaining("marks of a conflict in rules/tone.md") },
  ]);
  aside.commit({ "rules/tone.md": "be both\n" });
  world.clone().commit({ "rules/later.md": "later\n" });
  const { suggestion } = (await world.json("ontology resolve --yes")).error;
  aside.git(...suggestion.split(" ").slice(3));
  world.source.publish("main", { "rules/tone.md": "be theirs again\n" });
  await world.json("ontology update --yes");
  expect((await resolve()).read("rules/tone.md")).toMatch(/be both.*be theirs again/s);
  aside.commit({ "rules/tone.md": "be both\n" });

  await world.converge();
  expect([world.home.read("rules/tone.md"), world.worktree("work").read("rules/tone.md")]).toEqual([
    "be both\n",
    "be both\n",
  ]);
  expect([aside.exists("."), world.clone().git("branch", "--list", "resolve/*")]).toEqual([false, ""]);
});

onEitherKind(
  "an update is blocked by edits, untracked and ignored files in its way, and by a worktree on another branch",
  async () => {
    const names = ["edited", "untracked", "ignored", "folder", "switched", "elsewhere"];
    const world = await applied({ spaces: Object.fromEntries(names.map((name) => [name, {}])) });
    world.worktree("edited").write({ "rules/tone.md": "mine" });
    world.worktree("untracked").write({ "rules/new.md": "mine" });
    world.worktree("ignored").write({ "config/.env": "mine" });
    world.worktree("folder").write({ "rules/new.md/notes": "mine" });
    world.worktree("switched").git("switch", "--quiet", "--create", "experiment");
    world.worktree("elsewhere").write({ "agents/lead.md": "mine", "notes.md": "mine" });
    const before = world.snapshot(/^(?!spaces)|^spaces\/elsewhere/);
    world.source.publish("main", {
      "rules/tone.md": "new",
      "rules/new.md": "new",
      "config/.env": "new",
    });

    const { data } = await world.json("ontology update --yes");
    expect(blockedIn(data).map(({ group, summary }) => `${group} ${summary}`)).toEqual([
      "space:edited the update touches your uncommitted rules/tone.md",
      "space:untracked the update would overwrite your untracked or ignored rules/new.md",
      "space:ignored the update would overwrite your untracked or ignored config/.env",
      "space:folder the update would overwrite your untracked or ignored rules/new.md/notes",
      "space:switched is on experiment, not space/switched",
    ]);
    expect(world.snapshot(/^(?!spaces)|^spaces\/elsewhere/)).toEqual(before);
    expect(
      ["agents/lead.md", "notes.md", "rules/tone.md"].map((path) => world.worktree("elsewhere").read(path)),
    ).toEqual(["mine", "mine", "new"]);
  },
);

onEitherKind("after a merge by hand nothing is applied twice, and after a reset the update is due again", async () => {
  const world = await applied({ spaces: { work: { type: "coding" }, blog: { type: "coding" } } });
  const worktree = world.worktree("work");
  const mine = worktree.commit({ "rules/mine.md": "mine" });
  world.source.publish("main", { "rules/tone.md": "be kind\nbe brief\n" });
  await world.wopal("ontology update --yes");

  worktree.git("reset", "--hard", mine);
  expect(actions(await world.plan())).toEqual(["update space:work:.wopal"]);
  worktree.git("merge", "--no-edit", world.layerOf("coding"));
  worktree.commit({ "rules/tone.md": "be kind\n" });
  await world.converge();
  expect([worktree.read("rules/tone.md"), worktree.read("rules/mine.md")]).toEqual(["be kind\n", "mine"]);
});

test("an edit on main reaches a type that got the same squashed change, and not one that changed the file itself", async () => {
  const world = new World();
  for (const branch of ["main", "type/coding"])
    world.source.publish(branch, { "rules/tone.md": "squashed" }, `Squash into ${branch}`);
  world.source.publish("type/content", { "rules/tone.md": "its own", docs: "a file" });
  world.source.publish("main", { "rules/tone.md": "edited later", "docs/guide.md": "a folder" });
  await world.declare({ spaces: { work: { type: "coding" }, blog: { type: "content" } } }).converge();
  expect([world.worktree("work").read("rules/tone.md"), world.worktree("work").read("docs/guide.md")]).toEqual([
    "edited later",
    "a folder",
  ]);
  expect([world.worktree("blog").read("rules/tone.md"), world.worktree("blog").read("docs")]).toEqual([
    "its own",
    "a file",
  ]);

  const [chain] = (await world.json("ontology status")).data.items;
  expect(chain.layers.find(({ branch }) => branch === "type/content").shadows).toEqual(["rules/tone.md"]);
});

test("`version` and `ref` pin a tag, a branch or a commit, with each type as it stood then", async () => {
  const world = new World();
  const source = world.repository("tagged", ONTOLOGY_FILES);
  const publishOn = (day, branch, files) => {
    source.env = { ...source.env, GIT_COMMITTER_DATE: `2090-01-0${day}T00:00:00Z` };
    return source.publish(branch, files);
  };
  const early = publishOn(1, "type/coding", { "rules/early.md": "" });
  const release = publishOn(2, "main", { "rules/v1.md": "" });
  source.git("tag", "--annotate", "--message", "One", "v1.2.0");
  publishOn(3, "type/coding", { "rules/late.md": "" });
  publishOn(4, "main", { "rules/v2.md": "" });
  source.git("tag", "2.0.0");
  const declare = (pin) =>
    world.declare({ team: { source: source.root, ...pin }, spaces: { work: { type: "coding" } } });

  await declare({ version: "^1.0" }).wopal("apply --yes");
  expect(JSON.parse(world.dotfiles.read("wopal.lock")).ontologies.team).toMatchObject({
    tag: "v1.2.0",
    commit: release,
    types: { coding: early },
  });
  await declare({ ref: "main" }).wopal("apply --yes");
  expect(rulesOf(world)).toEqual(["early.md", "late.md", "tone.md", "v1.md", "v2.md"]);
  await declare({ ref: release.slice(0, 10) }).converge();
  expect(rulesOf(world)).toEqual(["early.md", "tone.md", "v1.md"]);
  expect((await declare({ version: "^3" }).json("plan")).error).toMatchObject({
    code: "REF_NOT_FOUND",
    suggestion: expect.stringContaining("v1.2.0"),
  });
});

onEitherKind("a new space starts from its branch on the fork", async () => {
  const first = await applied();
  first.worktree("work").commit({ "rules/mine.md": "mine" });
  first.git("clone", "--quiet", "--bare", first.source.root, "fork.git");
  first.clone().git("push", "--quiet", first.path("fork.git"), "space/work");
  first.source.publish("main", { "rules/new.md": "new" });

  const second = new World();
  const team = { source: first.source.root, fork: first.path("fork.git") };
  await second.declare({ team, spaces: { work: { type: "coding" }, blog: {} } }).converge();
  expect([rulesOf(second), rulesOf(second, "blog")]).toEqual([
    ["code.md", "mine.md", "new.md", "tone.md"],
    ["new.md", "tone.md"],
  ]);
  expect(["origin", "upstream"].map((name) => second.clone().git("remote", "get-url", name))).toEqual([
    team.fork,
    team.source,
  ]);
});

test("the status commands draw the chain, with what is waiting and what is the user's", async () => {
  const world = await applied();
  world.worktree("work").commit({ "rules/mine.md": "mine" }, "Mine \x1b[31mred");
  world.source.publish("main", { "skills/pdf/SKILL.md": "pdf", "skills/pdf/run.py": "" });
  world.source.git("branch", "--delete", "--force", "type/coding");

  const text = await world.wopal("space status --space work");
  expect(text).toMatch(
    /main .*1 commit.*skill pdf \(runs code\).*type\/coding.*no longer has this branch.*space\/work.*Mine \\x1b\[31mred.*rules\/mine\.md.*wopal ontology update team/s,
  );
  expect(await world.wopal("ontology list", { cwd: "." })).toMatch(
    /ontology team.*main +pinned at.*content.*type\/coding.*space work/s,
  );
  world.move("sources", "gone");
  expect((await world.json("ontology status")).data.items).toMatchObject([{ upstream: "unreachable" }]);
});

test("`ontology create` makes a source that wopal can apply, and overwrites nothing", async () => {
  const world = new World();
  expect((await world.json("ontology create mine")).data.branches).toEqual(["main", "type/coding", "type/content"]);
  expect((await world.json("ontology create mine")).error.code).toBe("FILE_EXISTS");
  expect(await world.wopal("ontology create mine/inner")).toContain("It lies in the repository ~/dotfiles/mine");
  world.dotfiles.remove("mine/inner");
  expect(world.dotfiles.folder("mine").git("status", "--porcelain", "--branch")).toBe("## main");
  await world.declare({ team: { source: "./mine" }, spaces: { work: { type: "coding" } } }).wopal("apply --yes");
  expect(world.worktree("work").list("skills")).toEqual(expect.arrayContaining(["dev-flow", "space-master"]));
});
