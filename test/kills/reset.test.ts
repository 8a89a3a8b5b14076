import { expect, test } from "vitest";
import { Crashes, checkpoint } from "../support/crashes.js";
import { applied } from "../support/world.js";

const RESET = "space reset --space work --yes";

test("a reset that is killed loses no edit, and the next one finishes it", async () => {
  const world = await applied({ spaces: { work: {} } });
  const work = world.worktree("work");
  work.commit({ "rules/mine.md": "mine\n" });
  work.write({ "rules/tone.md": "staged\n" }).git("add", "rules");
  work.write({ "rules/tone.md": "edited\n", "drafts/a.md": "draft\n" });
  const restore = checkpoint(world);
  const crashes = new Crashes(world, /^after (discard|branch)|^staged .*backup|checkout-index.*: files$/);
  const points = [];
  for (;;) {
    const { point, code, output } = await crashes.run(RESET);
    if (point === undefined) {
      expect(code, output).toBe(0);
      break;
    }
    points.push(point);
    await world.wopal(RESET);
    expect([work.git("status", "--short"), work.list("rules")], point).toEqual(["", ["tone.md"]]);
    const runs = world.home.folder("reconcile/runs");
    const copies = Object.entries(runs.snapshot()).filter(
      ([path, kind]) => /\/backup\//.test(path) && kind !== "folder",
    );
    expect(
      copies.map(([path]) => runs.read(path)),
      point,
    ).toEqual(expect.arrayContaining(["edited\n", "staged\n", "draft\n"]));
    restore();
  }
  expect(points.length, points.join("\n")).toBeGreaterThan(4);
});
