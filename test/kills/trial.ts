import { expect } from "vitest";
import {
  beforeFirstApply,
  beforePull,
  beforeResolve,
  beforeUpdate,
  checkpoint,
  outcomeOf,
} from "../support/crashes.js";
import { World } from "../support/world.js";

const SLOWEST_MILLISECONDS = 10_000;

async function updating(world, ...change) {
  await beforeFirstApply(world).wopal("apply --yes");
  beforeUpdate(world, ...change);
  return "ontology update --yes";
}

/** Each prepares a world, and gives the command to interrupt. */
const STORIES = {
  "a first apply": (world) => beforeFirstApply(world) && "apply --yes",
  "an update that renames": (world) => updating(world, { memory: "./memory" }, "job"),
  "an update that moves": (world) => updating(world, { path: "~/elsewhere/work" }),
  "a pull": async (world) => {
    await beforePull(beforeFirstApply(world)).wopal("apply --yes");
    return "apply --pull --yes";
  },
  "a resolve": async (world) => {
    await beforeFirstApply(world).wopal("apply --yes");
    await beforeResolve(world);
    return "space resolve --space work --yes";
  },
  "an undo": async (world) => {
    await world.wopal(await updating(world, {}, "job"));
    return "undo 2 --yes";
  },
  "three new spaces": (world) => {
    beforeFirstApply(world).declare({ spaces: { a: {}, b: {}, c: { type: "coding" } } });
    return "apply --yes";
  },
  "a prune": async (world) => {
    await beforeFirstApply(world).wopal("apply --yes");
    world.declare({ base: { ontology: "team", mode: "copy" } });
    return "apply --yes --prune";
  },
};

/** `KILL_STRIDE=10` thins every sweep: it tries the first point, and then every tenth. */
export const STRIDE = Number(process.env.KILL_STRIDE ?? 1);

/** Runs a story once undisturbed, to compare every interrupted run of it with. */
export async function prepareTrial(story, world = new World()) {
  const command = await STORIES[story](world);
  const reset = checkpoint(world);
  const started = performance.now();
  await world.wopal(command);
  const duration = performance.now() - started;
  const [clean, lock] = [outcomeOf(world), world.dotfiles.read("wopal.lock")];
  const times = [];

  const recover = async (label) => {
    // An update that was stopped before it moved the pins has not happened, and is asked for again.
    const hasBegun = world.dotfiles.exists("wopal.lock") && world.dotfiles.read("wopal.lock") === lock;
    const began = performance.now();
    const { code, output } = await world.run(hasBegun ? command.replace("ontology update", "apply") : command);
    times.push(Math.round(performance.now() - began));
    expect.soft(code, `${label}\n${output}`).toBe(0);
    if (code === 0) expect.soft(outcomeOf(world), label).toEqual(clean);
    expect.soft(times.at(-1), label).toBeLessThan(SLOWEST_MILLISECONDS);
  };
  const report = (what) => {
    const sorted = times.splice(0).sort((a, b) => a - b);
    const median = sorted[Math.floor(sorted.length / 2)];
    console.log(`${sorted.length} ${what}; recovery: median ${median} ms, slowest ${sorted.at(-1)} ms`);
    expect(sorted).not.toEqual([]);
  };
  return { world, command, duration, reset, recover, report };
}
