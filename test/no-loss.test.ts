import { utimesSync } from "node:fs";
import { expect, test } from "vitest";
import { cleanUpCheckout, moveCheckout } from "../src/git/checkout.js";
import { collision, makeRoom } from "../src/git/collision.js";
import { worktreeStatus } from "../src/git/status.js";
import { changesBetween } from "../src/git/trees.js";
import { applied, World } from "./support/world.js";

const FILES = { "a.md": "one\n", "lib/b.md": "two\n", ".gitignore": "*.log\n" };
const SUBMODULE = ["-c", "protocol.file.allow=always", "submodule", "--quiet"];

/** A repository on main, and the move to a later commit with these changes. */
function behind(update, prepare = () => {}) {
  const world = new World();
  const repo = world.repository("repo", FILES);
  prepare(repo, world);
  const before = repo.git("rev-parse", "HEAD");
  const after = world.repository("next", { "a.md": "" });
  after.git("fetch", "--quiet", repo.root, "main");
  after.git("reset", "--quiet", "--hard", "FETCH_HEAD");
  for (const [path, content] of Object.entries(update)) after.write({ [path]: null }).write({ [path]: content });
  after.git("add", "--all", "--force");
  after.git("commit", "--quiet", "--message", "Update");
  repo.git("fetch", "--quiet", "--no-recurse-submodules", after.root, "main");
  return { repo, move: { worktree: repo.root, branch: "main", before, after: after.git("rev-parse", "HEAD") } };
}

async function observe({ worktree, before, after }) {
  return [await worktreeStatus(worktree), await changesBetween(worktree, before, after)];
}

const withSubmodule = (repo, world) => {
  repo.git(...SUBMODULE, "add", world.repository("dep", { "d.md": "dep\n" }).root, "lib/dep");
  repo.git("commit", "--quiet", "--message", "Add a submodule");
};
const hiddenBy = (flag) => (repo) => {
  repo.git("update-index", flag, "a.md");
  repo.write({ "a.md": "mine\n" });
};

test.each([
  ["a submodule that becomes a file", { "lib/dep": "x" }, (repo) => repo.write({ "lib/dep/d.md": "mine" }), "lib/dep"],
  ["a submodule whose parent becomes a link", { lib: { link: "a.md" } }, () => {}, "lib/dep"],
  ["a nested repository", { new: "x" }, (repo) => repo.git("init", "--quiet", "new/inner"), "new/inner"],
  ["an ignored file", { "out/x.md": "x" }, (repo) => repo.write({ out: "mine", ".git/info/exclude": "out" }), "out"],
  ["an assume-unchanged edit", { "a.md": "x" }, hiddenBy("--assume-unchanged"), "a.md"],
  ["a skip-worktree edit", { "a.md": null }, hiddenBy("--skip-worktree"), "a.md"],
  [
    "content that only the index has",
    { new: "x" },
    (repo) => {
      repo.write({ "new/mine.md": "mine" }).git("add", "new");
      repo.remove("new");
    },
    "new/mine.md",
  ],
])("%s blocks a checkout that would take it", async (_, update, work, path) => {
  const { repo, move } = behind(update, withSubmodule);
  work(repo);
  expect(await collision(...(await observe(move)))).toMatchObject({ files: [path] });
});

test("converted line ends and caches are no work, and only the caches of what goes are set aside", async () => {
  const { repo, move } = behind({ "a.md": "x\n", lib: null, new: "x" }, (made) => {
    made.commit({ ".gitattributes": "*.md text eol=crlf\n" });
    made.write({ "a.md": null }).git("checkout", "a.md");
  });
  repo.write({ "lib/__pycache__/b.pyc": "", "new/node_modules/p/i.js": "", "other/.DS_Store": "" });
  const [status, changes] = await observe(move);
  expect([repo.read("a.md"), status.untracked, await collision(status, changes)]).toEqual(["one\r\n", [], undefined]);
  const aside = [];
  const keep = (path) => aside.push(path);
  await makeRoom(status, changes, { setAside: keep, backUp: keep });
  expect(aside).toEqual([repo.path("new/node_modules"), repo.path("lib/__pycache__")]);
});

test("a commit that lands between an undo's check and its checkout stays, and nothing else does", async () => {
  const { repo, move } = behind({ "a.md": "x\n", "lib/b.md": null, "new.md": "new\n" });
  repo.git("merge", "--quiet", move.after);
  const rewind = { ...move, before: move.after, after: move.before, rewinds: true };
  let landed = "";
  const land = async () => {
    landed = repo.commit({ "mine.md": "mine\n" });
  };
  await expect(moveCheckout(rewind, "token", land)).rejects.toThrow();
  expect(repo.read("a.md")).toBe("one\n");
  await cleanUpCheckout(repo.root, rewind, { token: "token", backUp: () => {} });
  expect([repo.git("rev-parse", "HEAD"), repo.git("status", "--short")]).toEqual([landed, ""]);
});

test("work in a submodule blocks the update that makes it a link, and a hidden edit the selection that drops it", async () => {
  const world = new World().declare({ spaces: { work: {} } });
  withSubmodule(world.source, world);
  await world.wopal("apply --yes");
  const worktree = world.worktree("work");
  worktree.git(...SUBMODULE, "update", "--init");
  worktree.write({ "lib/dep/d.md": "edited\n", "lib/dep/new.md": "added\n", "rules/tone.md": "hidden\n" });
  worktree.git("update-index", "--assume-unchanged", "rules/tone.md");
  const mine = worktree.snapshot();

  world.declare({ spaces: { work: { exclude: ["rule:tone.md"] } } });
  expect((await world.json("apply --yes")).error.message).toMatch(
    /leaving out a capability would remove .* rules\/tone\.md/,
  );
  world.declare({ spaces: { work: {} } });
  world.source.git("rm", "--quiet", "lib/dep");
  world.source.commit({ "lib/dep": { link: "../rules" } });
  expect((await world.json("ontology update --yes")).error.message).toMatch(/would overwrite .* lib\/dep/);
  expect(worktree.snapshot()).toEqual(mine);
});

test("a CRLF file that upstream mends is updated, and a skill's caches go to the backup with it", async () => {
  const world = new World().declare({ spaces: { work: {} } });
  world.source.commit({ "rules/crlf.md": "one\r\n", "skills/old/SKILL.md": "---\nname: old\n---\n" });
  world.source.commit({ ".gitattributes": "*.md text eol=lf\n" });
  await world.wopal("apply --yes");
  const worktree = world.worktree("work");
  for (const checkout of [worktree, world.clone()]) utimesSync(checkout.path("rules/crlf.md"), 1, 1);
  expect(worktree.git("status", "--short")).toBe(" M rules/crlf.md");
  worktree.write({ "skills/old/__pycache__/a.pyc": "old", "skills/plan/__pycache__/a.pyc": "plan" });
  worktree.write({ "rules/__pycache__/a.pyc": "rules" });

  world.source.commit({ "rules/crlf.md": "one\n", "skills/old/SKILL.md": null });
  world.declare({ spaces: { work: { exclude: ["skill:plan"] } } });
  await world.wopal("ontology update --yes");
  expect([worktree.read("rules/crlf.md"), worktree.exists("skills")]).toEqual(["one\n", false]);
  const backup = world.home.folder("reconcile/runs/2/backup");
  const caches = backup.list().filter((name) => name.endsWith("__pycache__"));
  expect(caches.map((name) => backup.read(`${name}/a.pyc`)).sort()).toEqual(["old", "plan"]);

  await world.declare().wopal("apply --yes --prune");
  expect(Object.keys(world.home.folder("reconcile/runs/3/backup").snapshot()).join()).toContain("__pycache__/a.pyc");
});

test("conflict marks that are committed in a space block it until they are edited out", async () => {
  const world = await applied({ spaces: { work: {} } });
  const worktree = world.worktree("work");
  worktree.commit({ "rules/tone.md": "be mine\n" });
  world.source.commit({ "rules/tone.md": "be brief\n" });
  await world.run("ontology update --yes");
  await world.wopal("space resolve --space work --yes");
  worktree.git("commit", "--quiet", "--all", "--no-edit");
  expect(await world.run("check")).toMatchObject({
    code: 2,
    stdout: expect.stringContaining("marks of a conflict in rules/tone.md"),
  });
  worktree.commit({ "rules/tone.md": "be both\n" });
  await world.converge();
});

test("what a clean filter hides from git goes to the backup, and a stash's conflict blocks", async () => {
  const world = await applied({ spaces: { work: {} } });
  const worktree = world.worktree("work");
  world.clone().write({ ".git/info/attributes": "*.md filter=strip\n" });
  worktree.git("config", "filter.strip.clean", "sed /^output/d");
  worktree.write({ "rules/tone.md": "be kind\noutput 1\n", "agents/lead.md": "lead\noutput 2\n" });
  worktree.git("add", "--update");
  expect(worktree.git("status", "--short")).toBe("");

  world.source.commit({ "rules/tone.md": "be brief\n" });
  await world.declare({ spaces: { work: { exclude: ["agent:lead"] } } }).wopal("ontology update --yes");
  const backup = world.home.folder("reconcile/runs/2/backup");
  const copies = backup.list().filter((name) => /-(lead|tone)\.md$/.test(name));
  expect(copies.map((name) => backup.read(name)).sort()).toEqual(["be kind\noutput 1\n", "lead\noutput 2\n"]);

  worktree.write({ "rules/tone.md": "stashed\n" }).git("stash");
  worktree.commit({ "rules/tone.md": "committed\n" });
  expect(() => worktree.git("stash", "pop")).toThrow();
  expect(await world.run("check")).toMatchObject({
    code: 2,
    stdout: expect.stringContaining("unresolved conflict in rules/tone.md"),
  });
});
