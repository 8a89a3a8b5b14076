import { chmodSync, rmSync, statSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { expect, test } from "vitest";
import { Machine } from "./support/machines.js";
import { actions, applied, ONTOLOGY_FILES, onEitherKind, World } from "./support/world.js";

const MEMORY = ".wopal-space/memory";

test("--frozen refuses any change to the lock, and --space applies one space with the whole lock", async () => {
  const world = new Machine().declare({ spaces: { work: { type: "coding" }, blog: { type: "content" } }, drift: {} });
  expect(await world.json("apply --yes --frozen --space work")).toMatchObject({
    code: 1,
    error: { code: "LOCK_FROZEN" },
  });
  expect([world.dotfiles.list(), world.home.list()]).toEqual([["wopal.config.yaml"], ["reconcile"]]);
  expect((await world.json("plan --space wrok")).error.suggestion).toContain('Did you mean "work"?');

  expect(actions(await world.converge(["--space", "work"]))).not.toContain("create drift:job");
  expect(world.list("spaces")).toEqual(["work"]);

  world.declare({ spaces: { work: { type: "coding" }, blog: { type: "content" } } });
  await world.wopal("apply --yes --frozen");
  expect(world.list("spaces")).toEqual(["blog", "work"]);

  world.declare({ spaces: { work: { type: "coding" }, blog: { type: "coding" } } });
  expect((await world.json("apply --yes --frozen")).error.message).toContain("drops team type/content");
});

onEitherKind(
  "a saved plan holds no secret, is applied from anywhere with its scope, and is refused once it is stale",
  async () => {
    const files = { "team.env": "./team.env", "notes.md": "./notes.md" };
    const world = new World().declare({ spaces: { work: { files, when: { profile: ["job"] } }, blog: {} } });
    world.dotfiles.write({ "team.env": "KEY=hunter2\n", "notes.md": "the door code is hunter2\n" });
    await world.wopal("plan --diff --space work --profile job --out ../next.plan");
    expect(world.read("next.plan")).not.toMatch(new RegExp(`hunter2|${btoa("KEY=hunter2\n")}`));

    world.dotfiles.write({ "team.env": "KEY=other\n" });
    const stale = await world.json("apply next.plan", { cwd: "." });
    expect(stale.error).toMatchObject({ code: "PLAN_STALE", message: expect.stringContaining("space:work:team.env") });
    expect(world.exists("spaces")).toBe(false);

    world.dotfiles.write({ "team.env": "KEY=hunter2\n" });
    await world.wopal("apply next.plan", { cwd: "." });
    expect(world.list("spaces")).toEqual(["work"]);
    expect(world.space("work").read("team.env")).toBe("KEY=hunter2\n");

    expect((await world.json("plan --out wopal.config.yaml")).error.code).toBe("FILE_EXISTS");
    expect((await world.json("apply .")).error.message).toContain("this is a folder");
    expect((await world.json("apply ../next.plan --pull")).error.code).toBe("USAGE");
  },
);

test("`when` chooses by system, host and remembered profile, and every machine keeps the same lock", async () => {
  const office = new World();
  const secret = office.repository("secret", ONTOLOGY_FILES);
  const manifest = {
    ontologies: { secret: { source: secret.root }, team: { source: office.source.root } },
    spaces: {
      here: { ontology: "team", when: { os: [process.platform], host: [`${hostname()[0]}*`] } },
      windows: { ontology: "team", type: "content", when: { os: ["win32"] } },
      server: { ontology: "team", when: { os: [process.platform], host: ["no-such-host-*"] } },
      work: { ontology: "secret", when: { profile: ["work"] } },
    },
  };
  await office.declare(manifest).wopal("apply --yes", { env: { WOPAL_PROFILE: "work" } });
  expect(office.list("spaces")).toEqual(["here", "work"]);
  expect(await office.plan()).toMatchObject({ changes: [], skipped: ["space:windows", "space:server"] });

  const lock = office.dotfiles.read("wopal.lock");
  office.remove("sources/secret");
  const laptop = new World().declare(manifest);
  laptop.dotfiles.write({ "wopal.lock": lock });
  await laptop.wopal("apply --yes --frozen");
  await laptop.wopal("check --remote");
  expect([laptop.list("spaces"), laptop.home.list("ontologies")]).toEqual([["here"], ["team"]]);
  expect(laptop.dotfiles.read("wopal.lock")).toBe(lock);

  const before = office.space("work").snapshot();
  await office.wopal(["apply", "--yes", "--prune", "--frozen", "--profile", ""]);
  expect(office.space("work").snapshot()).toEqual(before);

  laptop.declare({ ontologies: { team: manifest.ontologies.team }, spaces: { here: { when: { profile: ["x"] } } } });
  expect(actions(await laptop.plan())).toEqual(["update manifest:lock"]);
});

onEitherKind(
  "memory moves into its declared folder: a seed gives way, and a file edited on both sides blocks",
  async () => {
    const world = await applied({ spaces: { work: {} } });
    const space = world.space("work");
    space.write({ [`${MEMORY}/MEMORY.md`]: "here\n", [`${MEMORY}/diary/day.md`]: "rain\n" });
    space.write({
      [`${MEMORY}/diary/rules.md`]: { link: "../../REGULATIONS.md" },
      [`${MEMORY}/today.md`]: { link: "diary/day.md" },
    });
    space.write({ [`${MEMORY}/private/pay.md`]: "" });
    chmodSync(space.path(MEMORY, "private"), 0o700);
    world.dotfiles.write({ "memory/USER.md": "likes tea\n", "memory/MEMORY.md": "there\n" });
    world.declare({ spaces: { work: { memory: "./memory" } } });

    const before = world.files();
    const { data } = await world.json("apply --yes");
    expect(data.changes).toMatchObject([{ action: "blocked", summary: expect.stringContaining("MEMORY.md differs") }]);
    expect(world.files()).toEqual(before);

    world.dotfiles.write({ "memory/MEMORY.md": "here\nthere\n" });
    space.remove(`${MEMORY}/MEMORY.md`);
    // A move that could not finish does not begin.
    const garbled = Buffer.from(space.path(MEMORY, "caf\xe9.md"), "latin1");
    if (process.platform === "linux") {
      writeFileSync(garbled, "");
      expect((await world.json("plan")).data.changes).toMatchObject([
        { action: "blocked", next: expect.stringContaining("Rename") },
      ]);
      rmSync(garbled);
    }
    await world.converge();
    expect(space.snapshot()[MEMORY]).toBe(`link to ${world.dotfiles.path("memory")}`);
    const kept = ["USER.md", "MEMORY.md", "diary/day.md"].map((file) => world.dotfiles.read(`memory/${file}`));
    expect(kept).toEqual(["likes tea\n", "here\nthere\n", "rain\n"]);
    expect(space.read(`${MEMORY}/diary/rules.md`)).toBe(space.read(".wopal-space/REGULATIONS.md"));
    expect(space.read(`${MEMORY}/today.md`)).toBe("rain\n");
    expect(statSync(space.path(MEMORY, "private")).mode & 0o777).toBe(0o700);

    // The dotfiles move, and take the memory along.
    world.move("dotfiles", "moved");
    await world.converge([], { cwd: "moved" });
    expect(space.read(`${MEMORY}/USER.md`)).toBe("likes tea\n");

    // A pull renames the folder, but for a file that was never committed.
    world.move("moved/memory", "moved/notes");
    world.write({ "moved/memory/diary/new.md": "sun\n" });
    world
      .declare({ spaces: { work: { memory: "./notes" } } })
      .move("dotfiles/wopal.config.yaml", "moved/wopal.config.yaml");
    expect((await world.json("apply --yes", { cwd: "moved" })).data.changes).toMatchObject([
      { action: "blocked", summary: "diary/new.md would be left behind in ~/moved/memory" },
    ]);
    world.move("moved/memory/diary/new.md", "moved/notes/diary/new.md");
    await world.wopal("apply --yes", { cwd: "moved" });
    expect(space.read(`${MEMORY}/diary/new.md`)).toBe("sun\n");

    // With the key gone, the memory stays where it is, and so does the link.
    world.declare({ spaces: { work: {} } }).move("dotfiles/wopal.config.yaml", "moved/wopal.config.yaml");
    expect((await world.plan([], { cwd: "moved" })).changes).toEqual([]);
  },
);
