import { execFileSync, spawnSync } from "node:child_process";
import { statfsSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { World } from "../support/world.js";
import { prepareTrial, STRIDE } from "./trial.js";

const ROOMY = "size=64m";
const STRIDE_BYTES = 5 * 4096 * STRIDE;

test.for(["a first apply", "an update that renames"])("%s on a disk that fills up", async (story, { skip }) => {
  const world = new World();
  skip(spawnSync("mount", ["-t", "tmpfs", "-o", ROOMY, "tmpfs", world.root]).status !== 0, "cannot mount a tmpfs");
  onTestFinished(() => void execFileSync("umount", [world.root]));
  const resize = (size) => execFileSync("mount", ["-o", `remount,${size}`, world.root]);
  world.write({ "dotfiles/.keep": "" });
  const { command, reset, recover, report } = await prepareTrial(story, world);

  for (let free = 0; ; free += STRIDE_BYTES) {
    reset();
    const { blocks, bfree, bsize } = statfsSync(world.root);
    resize(`size=${(blocks - bfree) * bsize + free}`);
    const { code, output } = await world.run(command);
    resize(ROOMY);
    if (code === 0) return report("sizes");
    expect.soft([code, output], `${free} bytes free`).toEqual([1, expect.stringMatching(/space|write|disk/i)]);
    expect.soft(output).not.toMatch(/--debug|\n\s+at /);
    await recover(`${free} bytes free\n${output}`);
  }
});
