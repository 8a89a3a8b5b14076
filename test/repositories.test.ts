import { expect, test } from "vitest";
import { parse } from "yaml";
import { actions, World } from "./support/world.js";

const MEMORY = ".wopal-space/memory/MEMORY.md";
const REGULATIONS = ".wopal-space/REGULATIONS.md";
const CONTEXT = ".claude/rules/wopal.md";
const OWN = {
  "AGENTS.md": "Use tabs.\n",
  "CLAUDE.md": "Be brief.\n",
  ".gitignore": "dist/\n",
  "projects/a.txt": "a\n",
};

const status = (folder) => folder.git("status", "--porcelain", "--untracked-files=all");
/** The files of a checkout, and the one file of git's that wopal edits. */
const filesOf = (folder) => folder.snapshot(/^\.git\/(?!info)/);
const spacesOf = (world) => parse(world.dotfiles.read("wopal.config.yaml")).spaces;

function cloned(world, source, path) {
  world.git("clone", "--quiet", source.root, world.path(path));
  return world.folder(path);
}

test("a repository is cloned and furnished in one plan, and its memory outlives git clean, a rename, a move and a removal", async () => {
  const world = new World();
  const source = world.repository("api", OWN);
  world.dotfiles.write({ "notes.md": "notes\n" });
  const declared = { repo: source.root, files: { "docs/notes.md": "./notes.md" } };
  const declare = (spaces) => world.declare({ targets: ["claude", "codex"], spaces });
  declare({ api: declared });
  const api = world.space("api");

  await world.converge();
  expect(status(api)).toBe("");
  expect(api.list().filter((name) => !name.startsWith("."))).toEqual(["AGENTS.md", "CLAUDE.md", "docs", "projects"]);
  expect(api.read(".git/info/exclude").match(/# BEGIN/g)).toHaveLength(1);
  // Claude Code reads no AGENTS.md beside a CLAUDE.md, and Codex reads it by itself.
  expect(api.read(CONTEXT).match(/Use tabs|Be brief/g)).toEqual(["Use tabs"]);
  expect(api.read(".codex/config.toml")).not.toContain("Use tabs");

  api.write({ [MEMORY]: "learnt\n", [REGULATIONS]: "No pushes on Friday.\n" });
  for (const flags of ["-fdx", "-ffdx"]) {
    api.git("clean", flags);
    expect(api.exists(".wopal-space")).toBe(false);
    await world.converge();
    expect([api.read(MEMORY), api.exists(".wopal/rules/tone.md"), status(api)]).toEqual(["learnt\n", true, ""]);
    expect(api.read(CONTEXT)).toContain("No pushes on Friday.");
  }

  await declare({ core: { ...declared, path: api.root } }).converge();
  expect([api.read(MEMORY), world.home.list("spaces")]).toEqual(["learnt\n", ["core"]]);
  await declare({ core: declared }).converge();
  const core = world.space("core");
  expect([world.list("spaces"), core.read(MEMORY), status(core)]).toEqual([["core"], "learnt\n", ""]);

  expect(await world.wopal("space remove core --yes")).toContain("stay in ~/.wopal/spaces/core");
  expect(filesOf(core)).toEqual(filesOf(source));
  expect(world.home.read("spaces/core/memory/MEMORY.md")).toBe("learnt\n");
  expect(await world.plan()).toMatchObject({ changes: [], notices: [] });
  await world.wopal("undo --yes");
  expect([core.read(MEMORY), status(core), (await world.plan()).changes]).toEqual(["learnt\n", "", []]);
});

test("space init declares a repository, a linked worktree and a submodule, and never uses a manifest that it finds there", async () => {
  const world = new World();
  await world.declare({ targets: ["claude"] }).wopal("apply --yes");
  const source = world.repository("api", { ...OWN, "wopal.config.js": 'throw new Error("it ran");\n' });
  const api = cloned(world, source, "code/api");
  const before = filesOf(api);

  await world.wopal("space init --yes", { cwd: "code/api/projects" });
  expect(spacesOf(world).api).toEqual({ path: "~/code/api", repo: "~/sources/api", type: "common" });
  api.write({ [MEMORY]: "learnt\n" });
  await world.run("undo --yes");
  expect(filesOf(api)).toEqual(before);
  expect(world.home.read("spaces/api/memory/MEMORY.md")).toBe("learnt\n");

  api.git("-c", "protocol.file.allow=always", "submodule", "add", "--quiet", source.root, "lib");
  api.git("commit", "--quiet", "--message", "Add lib");
  api.git("worktree", "add", "--quiet", "../fix");
  const [fix, lib] = [world.folder("code/fix"), api.folder("lib")];
  await world.wopal("space init --yes", { cwd: lib.root });
  await world.wopal("space init patch --path ../code/fix --yes");
  expect((await world.json("space init --yes", { cwd: fix.root })).data.changes).toEqual([]);
  expect(Object.keys(spacesOf(world))).toEqual(["lib", "patch"]);
  expect([api, fix, lib].map(status)).toEqual(["", "", ""]);
  expect([fix, lib].map((folder) => folder.exists(CONTEXT))).toEqual([true, true]);

  await world.wopal("space remove patch --yes");
  expect([fix.exists(".wopal"), lib.exists(".wopal")]).toEqual([false, true]);
  expect(api.read(".git/info/exclude")).not.toContain("wopal");
  expect((await world.json("space init --yes")).error.message).toContain("is in no git repository");
  expect((await world.json("space remove lob --yes")).error.message).toContain("lob");
});

test("a repository and its linked worktree are two spaces in one plan, with a block each in the file that they share", async () => {
  const world = new World();
  const api = cloned(world, world.repository("api", OWN), "spaces/api");
  api.git("worktree", "add", "--quiet", "../fix");
  const both = [api, world.space("fix")];
  const before = both.map(filesOf);
  const spaces = { api: { repo: true, memory: "./memory" }, fix: { repo: true } };
  await world.declare({ targets: ["claude"], spaces }).converge();
  expect([both.map(status), world.dotfiles.exists("memory/MEMORY.md")]).toEqual([["", ""], true]);

  world.declare({ spaces: { ...spaces, fix: { repo: true, path: "~/elsewhere" } }, targets: ["claude"] });
  expect((await world.plan()).changes).toMatchObject([{ summary: expect.stringContaining("is a linked worktree") }]);

  await world.declare().converge(["--prune"]);
  expect(both.map(filesOf)).toEqual(before);
  await world.wopal("undo --yes");
  expect([both.map(status), api.read(".git/info/exclude").match(/# BEGIN/g).length]).toEqual([["", ""], 2]);
});

test("a folder that is not the declared repository is blocked with the cause, and left as it is", async () => {
  const world = new World();
  const [source, other] = [world.repository("api", OWN), world.repository("other", { ".wopal/x": "x\n" })];
  world.space("files").write({ "a.txt": "a\n" });
  cloned(world, source, "spaces/holder/api");
  cloned(world, source, "spaces/another");
  cloned(world, source, "spaces/unhidden").write({ ".git/info/exclude": Buffer.from([0xff, 0xfe]) });
  const linking = world.repository("linking", { [REGULATIONS]: { link: "../../../dotfiles/wopal.config.yaml" } });
  cloned(world, linking, "spaces/linked");
  const repo = source.root;
  const cases = {
    files: [{ repo }, "has files, and is not the root of a git repository"],
    holder: [{ repo: true }, "has files, and is not the root of a git repository"],
    another: [{ repo: other.root }, `its remote is ${source.root}`],
    missing: [{ repo: true }, "names none to clone"],
    gone: [{ repo: "~/sources/gone" }, "cannot clone ~/sources/gone"],
    tracks: [{ repo: other.root }, "it tracks .wopal,"],
    replaces: [{ repo, files: { "AGENTS.md": "./wopal.config.yaml" } }, "it tracks AGENTS.md"],
    links: [{ repo: linking.root }, "REGULATIONS.md as a link"],
    linked: [{ repo: true }, "REGULATIONS.md as a link"],
    unhidden: [{ repo }, "it is not UTF-8 text"],
  };
  world.declare({ spaces: Object.fromEntries(Object.entries(cases).map(([name, [space]]) => [name, space])) });
  const before = world.folder("spaces").snapshot();
  const { data } = await world.json("apply --yes");
  expect(data.changes.filter(({ action }) => action === "blocked")).toMatchObject(
    Object.entries(cases).map(([name, [, cause]]) => ({
      group: `space:${name}`,
      summary: expect.stringContaining(cause),
    })),
  );
  expect(world.folder("spaces").snapshot()).toEqual(before);
});

test("a space's own root, once pushed, brings its regulations and structure to a second machine", async () => {
  const [first, second] = [new World(), new World()];
  const declare = (world, work) =>
    world.declare({ team: { source: first.source.root }, targets: ["claude"], spaces: { work, blog: {} } });
  await declare(first, {}).wopal("apply --yes");
  const root = first.space("work");
  const structure = ".wopal-space/STRUCTURE.md";
  root.write({ [REGULATIONS]: "No pushes on Friday.\n", [structure]: `${root.read(structure)}\nMy own note.\n` });
  root.git("add", "--all");
  root.git("commit", "--quiet", "--message", "Start");
  first.git("clone", "--quiet", "--bare", root.root, "work.git");
  const repo = first.path("work.git");

  const { changes } = await declare(second, { repo }).converge();
  expect(changes.find(({ id }) => id === "space:work:.").summary).toMatch(/brings .*STRUCTURE.md, REGULATIONS.md/);
  expect(second.space("work").read(CONTEXT)).toMatch(/My own note.*No pushes on Friday/s);
  expect([status(second.space("work")), second.home.exists("spaces")]).toEqual(["", false]);
  await second.wopal("undo --yes");
  expect(second.exists("spaces")).toBe(false);

  // A root that was never committed becomes a guest, and its memory moves to the home.
  root.git("remote", "add", "origin", repo);
  first.space("blog").write({ [MEMORY]: "learnt\n" });
  first.declare({ targets: ["claude"], spaces: { work: { repo }, blog: { repo: true } } });
  expect(actions(await first.converge())).toContain("update space:blog:.wopal-space");
  expect([status(root), first.home.read("spaces/blog/memory/MEMORY.md")]).toEqual(["", "learnt\n"]);
  expect(
    first
      .space("blog")
      .read(".git/info/exclude")
      .match(/# BEGIN/g),
  ).toHaveLength(1);
});
