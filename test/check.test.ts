import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { actions, applied, onEitherKind } from "./support/world.js";

onEitherKind(
  "check tells in sync from drift offline, writes only its own record, and never takes doubt for in sync",
  async () => {
    const world = await applied({ spaces: { work: { dirs: ["labs"] } } });
    world.source.publish("main", { "rules/new.md": "new\n" });
    world.worktree("work").write({ "rules/tone.md": "mine\n" });
    const before = world.files();

    const remote = await world.json("check --remote");
    expect(remote).toMatchObject({ code: 2, ok: true, data: { result: "drift" } });
    expect(actions(remote.data)).toContain("update manifest:lock");
    expect(world.files()).toEqual(before);

    world.move("sources/team", "sources/away");
    expect(await world.run("check --quiet")).toMatchObject({ code: 0, output: "" });
    expect(await world.run("check --strict --quiet")).toMatchObject({
      code: 2,
      stdout: expect.stringMatching(/uncommitted.*Drift: --strict counts notices/s),
    });
    expect(await world.json("check --remote")).toMatchObject({
      code: 1,
      ok: false,
      error: { code: "SOURCE_UNREACHABLE" },
    });
    expect(await world.wopal("status")).toMatch(/Last check: just now, failed: .*cannot read/);

    world.space("work").remove("labs");
    expect(await world.run("check")).toMatchObject({
      code: 2,
      stdout: expect.stringMatching(/\+ labs.*Drift: run `wopal apply`/s),
    });
    expect(world.space("work").exists("labs")).toBe(false);

    world.space("work").write({ labs: "a file" });
    expect((await world.run("check --strict --profile job")).stdout).toMatch(
      /Drift: clear what is blocked.*; run `wopal apply --profile job`; --strict counts notices/,
    );
  },
);

onEitherKind("check waits for a run that is under way, and does not take its half-done work for drift", async () => {
  const world = await applied({ spaces: { work: { dirs: ["labs"] } } });
  const holder = `reconcile/writer/${process.pid}@${hostname()}`;
  world.home.write({ [holder]: "" });
  world.move("spaces/work/labs", "labs");

  const { child, done } = world.start("check");
  await sleep(1500);
  expect(child.exitCode).toBeNull();
  world.move("labs", "spaces/work/labs");
  world.home.remove(holder);

  expect(await done).toMatchObject({ code: 0, stdout: "In sync.\n" });
});
