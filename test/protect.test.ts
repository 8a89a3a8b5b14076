import { parse } from "jsonc-parser";
import { expect, test } from "vitest";
import { manual, published, skills } from "./support/skills.js";
import { actions, applied, onEitherKind, World } from "./support/world.js";

const PROTECTED = { protect: ["rule:tone.md", "skill:plan"] };
const summaries = ({ notices }) => notices.map(({ summary }) => summary);
const backedUp = (world, run) => {
  const backup = world.home.folder(`reconcile/runs/${run}/backup`);
  return Object.entries(backup.snapshot()).flatMap(([path, kind]) => (kind === "folder" ? [] : backup.read(path)));
};

onEitherKind("apply restores what is protected, keeps every version of it, and can be undone", async () => {
  const world = await applied({ team: PROTECTED, spaces: { work: { type: "coding" } } });
  const work = world.worktree("work");
  const mine = work.commit({ "rules/tone.md": "committed\n", "rules/mine.md": "mine\n", "skills/plan/run.sh": "x\n" });
  work.write({ "rules/tone.md": "staged\n" }).git("add", "rules/tone.md");
  work.write({
    "rules/tone.md": "edited\n",
    "skills/plan/SKILL.md": null,
    "skills/plan/notes/a.md": "untracked\n",
    ".claude/rules/tone.md": "a copy\n",
    "agents/lead.md": "my lead\n",
  });
  world.clone().write({ "rules/tone.md": "in the base\n" });
  const [files, status] = [work.snapshot(), work.git("status", "--short")];
  expect((await world.run("check")).code).toBe(2);

  const done = await world.converge();
  expect(actions(done)).toEqual(["update ontology:team:main", "update space:work:.wopal"]);
  expect([work.read("rules/tone.md"), world.clone().read("rules/tone.md")]).toEqual(["be kind\n", "be kind\n"]);
  expect(work.list("skills/plan")).toEqual(["SKILL.md"]);
  expect(work.git("status", "--short")).toBe(" M agents/lead.md");
  expect(work.read("rules/mine.md")).toBe("mine\n");
  expect(work.git("rev-parse", "HEAD^")).toBe(mine);
  expect(backedUp(world, done.run).sort()).toEqual([
    "a copy\n",
    "edited\n",
    "in the base\n",
    "staged\n",
    "untracked\n",
  ]);

  await world.wopal("undo --yes");
  expect([work.snapshot(), work.git("status", "--short")]).toEqual([files, status]);
  expect([work.git("rev-parse", "HEAD"), work.git("show", ":rules/tone.md")]).toEqual([mine, "staged"]);
  expect(world.clone().read("rules/tone.md")).toBe("in the base\n");
});

test("a change to a protected rule holds up neither a rollout nor the rollback that takes the rule away", async () => {
  const world = await applied({ team: { protect: ["rule:tone.md", "rule:git.md"] }, spaces: { work: {} } });
  const [work, oldLock] = [world.worktree("work"), world.dotfiles.read("wopal.lock")];
  expect(summaries(await world.plan())).toEqual(["`protect` names rule:git.md, which the source does not have"]);
  work.commit({ "rules/git.md": "my own\n", "rules/tone.md": null, "rules/moved.md": "be kind\n" });
  world.source.publish("main", { "rules/git.md": "sign it\n", "rules/tone.md": "be brief\n" });

  await world.wopal("ontology update --yes");
  expect(["git", "tone", "moved"].map((name) => work.read(`rules/${name}.md`))).toEqual([
    "sign it\n",
    "be brief\n",
    "be kind\n",
  ]);

  work.commit({ "rules/git.md": "do not\n" });
  world.write({ ".gitconfig": "[user]\nname = Ada\nemail = ada@example.com\n" });
  expect(await world.wopal("space contribute --space work")).toContain(
    "leaves out your changes to the protected rules/git.md",
  );
  world.dotfiles.write({ "wopal.lock": oldLock });
  await world.converge();
  expect(work.list("rules")).toEqual(["moved.md", "tone.md"]);
});

test("overlays, exclude, servers and a target's own files give way to what is protected, and to nothing else", async () => {
  const world = new World();
  world.source.publish("main", { "mcp/db.json": '{ "command": "db" }', "rules/other.md": "other\n" });
  world.dotfiles.write({
    "me/rules/code.md": "mine\n",
    "me/rules/extra.md": "extra\n",
    "own/rules/tone.md": "mine\n",
    "own/skills/plan/more.md": "mine\n",
  });
  world.space("work").write({
    ".claude/skills/plan/SKILL.md": "my plan\n",
    ".mcp.json": '{ "mcpServers": { "db": { "command": "mine" }, "own": { "command": "own" } } }',
  });
  const settings = { agent: { lead: { disable: true, model: "a/b" }, other: { disable: true } } };
  const declare = (protect) =>
    world.declare({
      targets: ["claude"],
      team: { protect, types: { common: { overlay: "./me" } } },
      spaces: { work: { type: "coding", overlay: "./own", exclude: ["path:rules"], mcp: { db: false }, settings } },
    });
  await declare([]).wopal("apply --yes");
  const work = world.worktree("work");
  expect(work.read("rules/tone.md")).toBe("mine\n");

  const done = await declare([...PROTECTED.protect, "rule:code.md", "mcp:db", "agent:lead"]).converge();
  expect(work.list("rules")).toEqual(["code.md", "extra.md", "tone.md"]);
  expect([work.read("rules/tone.md"), work.read("rules/code.md")]).toEqual(["be kind\n", "test it\n"]);
  expect(work.list("skills/plan")).toEqual(["SKILL.md"]);
  expect(world.space("work").read(".claude/skills/plan/SKILL.md")).toContain("Plans work.");
  expect(backedUp(world, done.run)).toContain("my plan\n");
  expect(JSON.parse(world.space("work").read(".mcp.json")).mcpServers).toMatchObject({
    db: { command: "db" },
    own: { command: "own" },
  });
  expect(done.notices.map(({ id }) => id).filter((id) => id.endsWith("protected"))).toEqual([
    "ontology:team:type/coding:protected",
    "space:work:.wopal:protected",
    "space:work:.wopal:exclude-protected",
    "space:work:.wopal:mcp-protected",
    "space:work:.wopal:settings-protected",
  ]);
  const { agent } = parse(work.read("config/settings.local.jsonc")).ellamaka;
  expect([agent.lead.disable, agent.lead.model, agent.other]).toEqual([undefined, "a/b", { disable: true }]);
});

test("a capability that takes a protected one's name, from any path, is skipped or removed", async () => {
  const named = (name) => `---\nname: ${name}\ndescription: Mine.\n---\n`;
  const protect = ["rule:tone.md", "skill:plan", "agent:lead", "command:help"];
  const world = new World().declare({ team: { protect }, spaces: { work: { overlay: "./mine" } } });
  world.dotfiles.write({ "mine/skills/a/SKILL.md": named("plan"), "mine/skills/free/SKILL.md": named("free") });
  await world.converge();
  expect(summaries(await world.plan())).toEqual([expect.stringMatching(/skills\/a\/SKILL.md.* protected/)]);

  const work = world.worktree("work");
  work.commit({ "agents/a.md": named("lead"), "agents/b.md": named("b"), "rules/tone.mdc": "be rude\n" });
  work.write({ "skills/help/SKILL.md": named("help"), "skills/team/plan/SKILL.md": "No front matter.\n" });
  const done = await world.converge();
  expect(work.git("ls-files", "--cached", "--others", "agents", "rules", "skills").split("\n")).toEqual([
    ...["agents/b.md", "agents/lead.md", "rules/tone.md", "skills/free/SKILL.md", "skills/plan/SKILL.md"],
  ]);
  expect(backedUp(world, done.run).sort()).toEqual([named("help"), "No front matter.\n"]);
});

test("what only a type protects takes nothing from `use`, an overlay or a commit in the layer below", async () => {
  const { world } = published({ ...skills({ plan: "Theirs.", free: "Free." }), "rules/code.md": "theirs\n" });
  world.source.publish("type/coding", skills({ tdd: "Test first." }));
  world.dotfiles.write({ "mine/skills/a/SKILL.md": manual("tdd", "Mine."), "mine/.claude/rules/code.md": "mine\n" });
  const use = { kit: "acme/skills" };
  const declare = (protect) =>
    world.declare({
      team: { protect, types: { common: { overlay: "./mine", use } } },
      spaces: { work: { type: "coding", use } },
    });
  const work = world.worktree("work");
  const files = () => work.git("ls-files", "skills", ".claude").split("\n");
  await declare([]).wopal("apply --yes");
  world.clone().commit({ "skills/tdd/more.md": "mine\n" });
  await world.wopal("apply --yes");
  const unprotected = files();
  expect(unprotected).toHaveLength(6);

  await declare(["rule:code.md", "skill:tdd", "skill:plan"]).converge();
  expect(files()).toEqual(["free", "plan", "tdd"].map((name) => `skills/${name}/SKILL.md`));
  expect(work.read("rules/code.md")).toBe("test it\n");
  const { items } = (await world.json("skills list --space work")).data;
  expect(items.filter(({ source }) => source).map(({ name }) => name)).toEqual(["free"]);

  await declare([]).converge();
  expect(files()).toEqual(unprotected);
});

test("an edit that git was told to overlook is restored too", async () => {
  const world = await applied({ team: PROTECTED, spaces: { work: {} } });
  const work = world.worktree("work");
  const before = work.snapshot();
  work.git("update-index", "--assume-unchanged", "rules/tone.md");
  work.git("update-index", "--skip-worktree", "skills/plan/SKILL.md");
  work.write({ "rules/tone.md": "assumed\n", "skills/plan/SKILL.md": "skipped\n" });

  const done = await world.converge();
  expect([work.snapshot(), backedUp(world, done.run).sort()]).toEqual([before, ["assumed\n", "skipped\n"]]);
  await world.wopal("undo --yes");
  expect(work.read("skills/plan/SKILL.md")).toBe("skipped\n");
});

test("a blocked space is restored, and can still be merged by hand or give way", async () => {
  const world = await applied({ team: PROTECTED, spaces: { work: {} } });
  const work = world.worktree("work");
  work.commit({ "rules/tone.md": "mine\n", "agents/lead.md": "mine\n" });
  work.write({ "skills/plan/SKILL.md": "edited\n" });
  world.source.publish("main", { "rules/tone.md": "be brief\n", "agents/lead.md": "theirs\n" });

  const { data } = await world.json("ontology update --yes");
  expect(actions(data).slice(-2)).toEqual(["update space:work:.wopal", "blocked space:work:.wopal:update"]);
  expect([work.read("rules/tone.md"), work.git("status", "--short")]).toEqual(["be kind\n", ""]);
  work.commit({ "rules/tone.md": "again\n" });
  await world.wopal("space resolve --space work --yes");
  expect(work.git("diff", "--name-only", "--diff-filter=U")).toBe("agents/lead.md");

  work.git("commit", "--all", "--no-edit");
  world.declare({ team: PROTECTED, spaces: { work: { exclude: ["command:help"] } } });
  work.write({ "commands/help.md": "edited\n" });
  await world.wopal("space resolve --space work --theirs --yes");
  expect([work.read("agents/lead.md"), work.read("rules/tone.md")]).toEqual(["theirs\n", "be brief\n"]);
  expect(work.exists("commands/help.md")).toBe(false);
  expect(await world.plan()).toMatchObject({ changes: [], notices: [] });
});

onEitherKind("space reset drops own changes to the named paths, or all, and clears a conflict", async () => {
  const world = await applied();
  const work = world.worktree("work");
  work.commit({ "rules/tone.md": "mine\n", "skills/new/SKILL.md": "new\n" });
  work.write({ "skills/new/SKILL.md": "newer\n", "drafts/a.md": "a\n", ".env": "API_KEY=mine\n" });
  world.source.publish("main", { "rules/tone.md": "be brief\n" });
  expect((await world.json("ontology update --yes")).error.code).toBe("BLOCKED");

  const reset = (words, cwd = "spaces/work") => world.json(`space reset ${words}`, { cwd });
  expect((await reset("rules/tnoe.md ../x --yes")).error.message).toContain("is not a path in");
  expect((await reset("rules/tone.md rules/tnoe.md --yes")).error.message).toContain("no such file or folder");
  expect((await reset("tone.md --yes", "spaces/work/.wopal/rules")).error).toBeUndefined();
  expect([work.read("rules/tone.md"), work.read("skills/new/SKILL.md")]).toEqual(["be brief\n", "newer\n"]);

  const files = work.snapshot();
  const { data } = await reset("--yes");
  expect([work.exists("skills/new"), work.exists("drafts"), work.git("status", "--short")]).toEqual([false, false, ""]);
  expect(work.read(".env")).toBe("API_KEY=mine\n");
  expect(backedUp(world, data.run).sort()).toEqual(["a\n", "newer\n"]);
  expect(await world.plan()).toMatchObject({ changes: [], notices: [] });

  await world.wopal("undo --yes");
  expect(work.snapshot()).toEqual(files);
});

test("--ours and --theirs settle every kind of conflict, in a space and on main", async () => {
  const long = (last) => `${"a line that stays\n".repeat(20)}${last}\n`;
  const world = new World();
  world.source.publish("main", { "rules/old.md": long("first") });
  await world.declare({ spaces: { work: {} } }).wopal("apply --yes");
  const [work, main] = [world.worktree("work"), world.clone()];
  main.commit({ "commands/help.md": "my help\n" });
  const own = { "rules/tone.md": "mine\n", "agents/lead.md": "mine\n", docs: "a file\n", "rules/old.md": long("mine") };
  const mine = work.commit({ ...own, "rules/kept.md": "kept\n" });
  const incoming = { "rules/tone.md": "theirs\n", "docs/a.md": "a\n", "rules/new.md": long("theirs") };
  world.source.publish("main", {
    ...incoming,
    "agents/lead.md": null,
    "rules/old.md": null,
    "commands/help.md": "new help\n",
    "rules/added.md": "added\n",
  });
  await world.run("ontology update --yes");
  const read = (paths) => Object.fromEntries(paths.map((path) => [path, work.read(path)]));

  expect((await world.run("ontology resolve --ours --theirs")).code).toBe(1);
  expect((await world.json("ontology resolve --theirs --yes")).error.message).toContain("space:work");
  expect([main.read("commands/help.md"), main.git("show", "HEAD^:commands/help.md")]).toEqual([
    "new help\n",
    "my help",
  ]);

  await world.wopal("space resolve --space work --ours --yes");
  const { "rules/old.md": moved, ...unmoved } = own;
  expect(read([...Object.keys(unmoved), "rules/new.md"])).toEqual({ ...unmoved, "rules/new.md": moved });
  expect((await world.plan()).changes).toEqual([]);
  await world.wopal("undo --yes");
  expect(work.git("rev-parse", "HEAD")).toBe(mine);

  work.write({ "rules/tone.md": "uncommitted\n", "rules/added.md": "in the way\n", "rules/kept.md": "edited\n" });
  const { data } = await world.json("space resolve --space work --theirs --yes");
  expect(read(Object.keys(incoming))).toEqual(incoming);
  expect([work.exists("agents/lead.md"), work.read("rules/added.md")]).toEqual([false, "added\n"]);
  expect(work.git("status", "--short")).toBe(" M rules/kept.md");
  expect(work.git("ls-files")).not.toContain("~");
  expect(backedUp(world, data.run)).toEqual(expect.arrayContaining(["in the way\n", "uncommitted\n"]));
  expect(work.git("merge-base", "HEAD", mine)).toBe(mine);
  expect((await world.plan()).changes).toEqual([]);
});
