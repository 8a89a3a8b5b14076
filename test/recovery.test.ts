import { expect, test } from "vitest";
import { processStatus } from "../src/host/processes.js";
import {
  beforeFirstApply,
  beforePull,
  beforeResolve,
  beforeUpdate,
  Crashes,
  checkpoint,
  outcomeOf,
} from "./support/crashes.js";
import { applied, World } from "./support/world.js";

// Each run is killed one point later than the one before, and must first recover from that one.
// `npm run test:kills` tries every point on its own.

/** Gives the points at which runs were interrupted, once one has got through to what a clean run leaves. */
async function chainOfCrashes(world, command, points) {
  const reset = checkpoint(world);
  await world.wopal(command);
  const clean = outcomeOf(world);
  reset();

  const crashes = new Crashes(world, points);
  const passed = [];
  for (;;) {
    const { point, code, signal, output } = await crashes.run(command);
    if (point === undefined) {
      expect(code, `after ${passed.at(-1)}\n${output}`).toBe(0);
      expect(outcomeOf(world)).toEqual(clean);
      return passed.join("\n");
    }
    expect(signal, output).toBe("SIGKILL");
    passed.push(point);
  }
}

test("a first apply and an update, killed at each step and inside git, end as clean ones do", async () => {
  const world = beforeFirstApply(new World());
  const first = /^after (?!put .*\/(agents|skills)\/)|^empty .*@|^git (fetch .*: refs|(clone|read-tree) .*: files)/;
  const passed = await chainOfCrashes(world, "apply --yes", first);
  // Steps run side by side, so one may end unseen while another is killed.
  for (const kind of ["install", "init", "setting"]) expect(passed).toContain(`after ${kind}`);
  for (const command of ["fetch", "read-tree"]) expect(passed).toContain(`git ${command}`);

  beforeUpdate(world, {}, "job");
  const update =
    /^after ((rename-)?branch|sparse|setting|put .*plan\/SKILL)|^git (merge|branch|update-ref) .*: (refs|files)|state\.json$/;
  const later = await chainOfCrashes(world, "ontology update --yes", update);
  for (const point of [/git merge .*work\|\.wopal: files/, /git merge .*team: refs/, /git branch/, /after setting/])
    expect(later).toMatch(point);
  expect(world.worktree("work").read("rules/mine.md")).toBe("uncommitted\n");
}, 300_000);

async function dueForUpdate() {
  const world = beforeFirstApply(new World());
  await world.wopal("apply --yes");
  return beforeUpdate(world);
}

const IN_THE_CHECKOUT = /^git merge .*spaces.*: files/;

test("what a killed run made is wopal's, and what the user edits after a kill is theirs", async () => {
  const world = beforeFirstApply(new World());
  await new Crashes(world, /state\.json$/).run("apply --yes");
  expect(world.home.exists("reconcile/state.json")).toBe(false);
  beforeUpdate(world);

  // Only files on record follow their template, or leave the base.
  expect((await new Crashes(world, IN_THE_CHECKOUT).run("ontology update --yes")).point).toBeDefined();
  expect([world.space("work").read("AGENTS.md"), world.home.list("skills")]).toEqual([
    "agents, second edition\n",
    ["next"],
  ]);

  const worktree = world.worktree("work").write({ "rules/new.md": "ne", "rules/tone.md": "my own\n" });
  const { data } = await world.json("apply --yes");
  expect(data.changes).toContainEqual(
    expect.objectContaining({ action: "blocked", summary: expect.stringContaining("uncommitted rules/tone.md") }),
  );
  expect(worktree.git("status", "--short")).toBe(" M rules/mine.md\n M rules/tone.md");
  expect(worktree.read("rules/tone.md")).toBe("my own\n");
  const backups = world.home.folder("reconcile/runs/2/backup");
  expect(backups.list().map((name) => backups.read(name))).toContain("ne");
});

test("Ctrl-C backs a checkout out and says what is left; a git that outlives wopal is ended first", async () => {
  const world = await dueForUpdate();
  const worktree = world.worktree("work");

  const stopped = await new Crashes(world, IN_THE_CHECKOUT, "ctrl-c").run("ontology update --yes");
  expect(stopped).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/Interrupted.*changes? \w+ left for the next/s),
  });
  expect([worktree.git("status", "--short"), worktree.read("rules/tone.md")]).toEqual([
    " M rules/mine.md",
    "be kind\n",
  ]);
  expect(outcomeOf(world).leftInGit).toEqual([]);

  const crashes = new Crashes(world, IN_THE_CHECKOUT, "alone");
  expect((await crashes.run("apply --yes", { CRASH_LINGER: "20" })).signal).toBe("SIGKILL");
  const gitIsOver = async () => (await processStatus(Number(crashes.folder.read("git")))).hasExited;
  expect(await gitIsOver()).toBe(false);
  await world.wopal("apply --yes");
  expect([await gitIsOver(), worktree.git("status", "--short"), worktree.read("rules/tone.md")]).toEqual([
    true,
    " M rules/mine.md",
    "be brief\n",
  ]);
});

test("a killed pull is taken back before the manifest is read, even if only the manifest names the home", async () => {
  const world = beforePull(beforeFirstApply(new World()), { home: "~/elsewhere" });
  const reset = checkpoint(world);
  const kill = async (points) =>
    expect((await new Crashes(world, points).run("apply --pull --yes")).signal).toBe("SIGKILL");

  await kill(/^git merge .*dotfiles: refs/);
  expect(world.dotfiles.read("wopal.config.yaml")).toContain("blog");
  await world.wopal("apply --yes");
  expect([world.list("spaces"), world.dotfiles.git("status", "--short")]).toEqual([["work"], "?? wopal.lock"]);

  reset();
  await kill(/^git merge .*dotfiles: files/);
  // As a kill a moment later leaves it.
  world.dotfiles.remove("wopal.config.yaml");
  expect((await world.json("plan")).error).toMatchObject({
    code: "INTERRUPTED",
    message: expect.stringContaining("run 1 was interrupted"),
  });
  await world.wopal("apply --pull --yes");
  expect([world.list("spaces"), world.dotfiles.exists(".git/wopal-pull")]).toEqual([["blog", "work"], false]);
});

test("a checkout that was killed is taken back in a repository or space that has moved since", async () => {
  const world = beforePull(beforeFirstApply(new World()));
  expect((await new Crashes(world, /^git merge .*dotfiles: files/).run("apply --pull --yes")).signal).toBe("SIGKILL");
  world.move("dotfiles", "moved");
  await world.wopal("apply --yes", { cwd: "moved" });
  world.move("moved", "dotfiles");
  expect(world.dotfiles.git("status", "--short")).toBe("?? wopal.lock");
  expect(world.dotfiles.list(".git").filter((name) => /^wopal|lock$/.test(name))).toEqual([]);

  world.source.publish("main", { "agents/lead.md": "new lead\n", "rules/tone.md": "be brief\n" });
  const crashes = new Crashes(world, /^git merge .*spaces\/work.*: files/);
  expect((await crashes.run("ontology update --yes")).signal).toBe("SIGKILL");
  world.move("spaces/work", "spaces/moved");
  const manifest = world.dotfiles.read("wopal.config.yaml").replace("spaces/work", "spaces/moved");
  world.dotfiles.write({ "wopal.config.yaml": manifest });
  await world.wopal("apply --yes");
  const worktree = world.worktree("moved");
  expect([worktree.read("rules/tone.md"), worktree.git("status", "--short")]).toEqual(["be brief\n", ""]);
});

test("a pull that is refused still clears what a killed run left", async () => {
  const world = await applied({ spaces: { work: {} } });
  world.source.publish("main", { "agents/lead.md": "new lead\n", "rules/tone.md": "be brief\n" });
  await new Crashes(world, /^git merge .*spaces\/work.*: files/).run("ontology update --yes");
  expect(world.worktree("work").exists("rules/tone.md")).toBe(false);
  expect((await world.json("apply --pull --yes")).error.code).toBe("PULL_FAILED");
  expect(world.worktree("work").git("status", "--short")).toBe("");
});

test("a merge that was killed half way is not called the user's work, and resolve starts it again", async () => {
  const world = beforeFirstApply(new World());
  await world.wopal("apply --yes");
  await beforeResolve(world);
  const [worktree, resolve] = [world.worktree("work"), "space resolve --space work --yes"];
  expect((await new Crashes(world, IN_THE_CHECKOUT).run(resolve)).signal).toBe("SIGKILL");
  expect(worktree.read("agents/lead.md")).toContain("<<<<<<<");

  const plan = await world.wopal("plan");
  expect(plan).toContain("run 3 was interrupted");
  expect(plan).not.toContain("uncommitted");
  await world.wopal(resolve);
  expect(worktree.git("status", "--short").split("\n").sort()).toEqual([
    "A  rules/new.md",
    "D  skills/plan/SKILL.md",
    "UU agents/lead.md",
    "UU rules/tone.md",
  ]);
});

test("an undo that was killed after it renamed a branch back is finished by the next", async () => {
  const world = beforeFirstApply(new World());
  await world.wopal("apply --yes");
  const tip = beforeUpdate(world, {}, "job").worktree("work").git("rev-parse", "HEAD");
  await world.wopal("ontology update --yes");
  expect((await new Crashes(world, /^after rename-branch/).run("undo --yes")).signal).toBe("SIGKILL");
  await world.wopal("undo --yes");
  expect(world.clone().git("rev-parse", "space/work")).toBe(tip);
});
