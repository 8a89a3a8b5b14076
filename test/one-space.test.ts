import { chmodSync, chownSync, cpSync, statSync, truncateSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { asOrdinaryUser } from "./support/users.js";
import { actions, applied } from "./support/world.js";

const holdings = (world) => Object.values(JSON.parse(world.home.read("reconcile/state.json")).manifests)[0].holdings;
const blocks = ({ changes }) =>
  Object.fromEntries(changes.filter(({ action }) => action === "blocked").map((change) => [change.group, change]));

test("a closed folder, a loop of links or a damaged worktree blocks that space alone", async () => {
  const spaces = { work: { type: "coding" }, closed: {}, loop: {}, damaged: {} };
  const world = await applied({ spaces: { ...spaces, gone: {} } });
  const before = holdings(world);
  world.move("spaces/loop", "aside");
  world.write({ "spaces/loop": { link: "loop" }, "spaces/work/projects/pgdata/PG_VERSION": "16\n" });
  world.write({
    [world.worktree("damaged").git("rev-parse", "--path-format=absolute", "--git-path", "index")]: "junk",
  });
  world.declare({ spaces: { ...spaces, work: { type: "coding", dirs: ["projects", "labs"] } } });
  const user = asOrdinaryUser(world);
  const closed = ["spaces/work/projects/pgdata", "spaces/closed", "spaces/gone"].map((path) => world.path(path));
  for (const path of closed) user.uid ? [chownSync(path, 0, 0), chmodSync(path, 0o700)] : chmodSync(path, 0);
  onTestFinished(() => closed.forEach((path) => void chmodSync(path, 0o700)));

  const { data, error } = await world.json("apply --yes --prune", user);
  expect(error.code, error.message).toBe("BLOCKED");
  expect(blocks(data)).toEqual({
    "space:closed": expect.objectContaining({ next: expect.stringContaining("permissions") }),
    "space:gone": expect.objectContaining({ summary: expect.stringContaining("EACCES") }),
    "space:loop": expect.objectContaining({ next: expect.stringContaining("loop") }),
    "space:damaged": expect.objectContaining({ summary: expect.stringContaining("index") }),
  });
  expect(world.space("work").exists("labs")).toBe(true);
  expect({ ...holdings(world), "space:work": 0 }).toEqual({ ...before, "space:work": 0 });

  const status = await world.json("status", user);
  expect(status.data.items.map(({ state }) => state)).toEqual(["in-sync", "blocked", "blocked", "blocked"]);
  expect(await world.json("check", user)).toMatchObject({ code: 1, data: { result: "failed" } });
  expect((await world.json("space list", user)).data.total).toBe(5);
  await world.wopal("space scan --space work", user);
});

test("a missing overlay or a damaged clone keeps its error code and its pins, and the rest applies", async () => {
  const world = await applied({ spaces: {} });
  const other = world.repository("other", { "rules/a.md": "a\n" });
  const ontologies = { team: { source: world.source.root }, other: { source: other.root } };
  const declare = (work, blog) =>
    world.declare({
      ontologies,
      base: false,
      spaces: { work: { ontology: "team", ...work }, blog: { ontology: "team", ...blog }, lab: { ontology: "other" } },
    });
  await declare().wopal("apply --yes");
  const [lock, before] = [world.dotfiles.read("wopal.lock"), holdings(world)];
  world.clone("other").write({ ".git/HEAD": "junk" });
  declare({ dirs: ["labs"] }, { overlay: "./unmounted" });

  const failed = { code: 1, error: { code: "OVERLAY_INVALID" } };
  expect(await world.json("plan")).toMatchObject(failed);
  const result = await world.json("apply --yes");
  expect(result).toMatchObject(failed);
  expect(Object.keys(blocks(result.data))).toEqual(["ontology:other", "space:blog", "space:lab"]);
  expect([world.space("work").exists("labs"), world.dotfiles.read("wopal.lock")]).toEqual([true, lock]);
  expect({ ...holdings(world), "space:work": 0 }).toEqual({ ...before, "space:work": 0 });
});

test("two manifests that pin one ontology differently do not roll each other back", async () => {
  const world = await applied({ spaces: {} });
  cpSync(world.dotfiles.root, world.path("second"), { recursive: true });
  const second = { cwd: "second" };
  await world.wopal("apply --yes", second);
  world.source.publish("main", { "rules/new.md": "new\n" });

  expect(await world.wopal("ontology update --yes")).toContain("second/wopal.config.yaml shares this clone");
  const { data, code } = await world.json("apply --yes", second);
  expect([code, actions(data)]).toEqual([1, ["blocked ontology:team:pins"]]);
  expect(data.changes[0].summary).toContain("dotfiles/wopal.config.yaml");
  expect(world.clone().exists("rules/new.md")).toBe(true);

  await world.wopal("ontology update --yes", second);
  for (const options of [second, {}]) await world.wopal("check --strict", options);
});

test("an update passes by a space's damaged branch, and reaches the files of one that lost its tie", async () => {
  const world = await applied({ spaces: { work: {}, untied: {}, emptied: {}, lost: {} } });
  const tip = world.clone().git("rev-parse", "space/lost");
  const hasFiles = !world.clone().exists(".git/reftable");
  if (hasFiles)
    world.clone().write({ ".git/refs/heads/space/emptied": "", ".git/refs/heads/space/lost": `${"1".repeat(40)}\n` });
  const untied = world.worktree("untied").write({ ".git": "gitdir: /nowhere\n", "agents/lead.md": "mine\n" });
  world.source.publish("main", { "rules/new.md": "new\n" });

  const { data } = await world.json("ontology update --yes");
  expect(Object.keys(blocks(data))).toEqual(hasFiles ? ["space:emptied", "space:lost"] : []);
  expect([world.worktree("work").read("rules/new.md"), untied.read("rules/new.md")]).toEqual(["new\n", "new\n"]);
  expect(untied.git("status", "--porcelain")).toBe(" M agents/lead.md");
  for (const name of hasFiles ? ["emptied", "lost"] : [])
    world.clone().write({ [`.git/refs/heads/space/${name}`]: tip });
  await world.wopal("undo --yes");
  expect([untied.exists("rules/new.md"), untied.read("agents/lead.md")]).toEqual([false, "mine\n"]);
});

test("a space that moves, and a new one at its old path, wait with advice that works", async () => {
  const world = await applied({ spaces: { work: { path: "~/a" } } });
  const both = { spaces: { work: { path: "~/b" }, next: { path: "~/a" } } };
  const { output } = await world.declare(both).run("plan");
  expect(output).toContain("cannot move from ~/a while another space is declared there");
  await world.declare({ spaces: { work: both.spaces.work } }).wopal("apply --yes");
  await world.declare(both).wopal("apply --yes");
  expect([world.exists("a/.wopal/.git"), world.exists("b/.wopal/.git")]).toEqual([true, true]);
});

test.each([".env.example", "rules/mine.md"])(
  "a damaged object, %s, blocks only the space that has it",
  async (file) => {
    const world = await applied({ targets: ["claude"], spaces: { a: {}, b: {}, c: {} } });
    const worktree = world.worktree("b");
    worktree.write({ [file]: Array.from({ length: 5000 }, (_, n) => `${n}\n`).join("") });
    worktree.git("add", "--force", file);
    worktree.git("commit", "--message", "Mine");
    const object = world.clone().path(`.git/objects/${worktree.git("rev-parse", `HEAD:${file}`).replace(/../, "$&/")}`);
    chmodSync(object, 0o644);
    truncateSync(object, Math.floor(statSync(object).size / 2));

    expect(Object.keys(blocks((await world.json("plan")).data))).toEqual(["space:b"]);
  },
);
