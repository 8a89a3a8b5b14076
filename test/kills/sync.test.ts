import { expect, test } from "vitest";
import { Crashes, checkpoint } from "../support/crashes.js";
import { Machine } from "../support/machines.js";

test("a sync that is killed at any step or inside git is finished by the next, with every lesson once", async () => {
  const machine = new Machine().declare({ team: { source: "builtin:starter" }, spaces: { work: { memory: "./m" } } });
  const { dotfiles } = machine;
  dotfiles.write({ "m/MEMORY.md": "- old\n- stale\n" });
  const remote = machine.shareDotfiles();
  dotfiles.write({ "m/MEMORY.md": "- old\n- stale\n- theirs\n" });
  machine.pushDotfiles();
  dotfiles.git("reset", "--quiet", "--hard", "HEAD^");
  dotfiles.write({ "m/MEMORY.md": "- old\n- mine\n", "m/diary/day.md": "- note\n" }).git("add", "m/MEMORY.md");

  const reset = checkpoint(machine);
  const crashes = new Crashes(machine, /^(after|staged|empty|journal) |: (refs|files)$/);
  const points = [];
  for (;;) {
    reset();
    const { point } = await crashes.run("sync --yes", { CRASH_SKIP: 0 });
    if (point === undefined) break;
    points.push(point);
    const { code, output } = await machine.run("sync --yes");
    expect.soft(code, `${point}\n${output}`).toBe(0);
    expect.soft(dotfiles.read("m/MEMORY.md"), point).toBe("- old\n- mine\n- theirs\n");
    expect.soft(machine.git("-C", remote, "show", "main:m/diary/day.md"), point).toBe("- note");
    expect.soft(dotfiles.git("status", "--short", "--branch"), point).toBe("## main...origin/main");
  }
  console.log(`${points.length} points`);
  expect(points.join("\n")).toMatch(/after push.*after put.*after pull/s);
});
