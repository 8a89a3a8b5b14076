import { expect, test } from "vitest";
import { applied } from "./support/world.js";

const WORK = { type: "coding" };
const manifest = (spaces = {}) => ({
  targets: ["claude"],
  team: { protect: ["rule:tone.md"] },
  spaces: { work: WORK, elsewhere: { when: { profile: ["office"] } }, ...spaces },
});

/** Requires that the three commands say the same of the machine and of each space, and gives what they say. */
async function agreed(world) {
  const [status, ontology] = await Promise.all([world.json("status"), world.json("ontology status")]);
  const check = await world.json("check");
  const spaces = status.data.items.filter(({ state }) => state !== "skipped");
  const { layers } = ontology.data.items[0];
  const due = check.data.changes.filter(({ refresh }) => !refresh);

  expect(check.code).toBe(status.data.inSync ? 0 : 2);
  expect(layers.every(({ state }) => state === "in-sync")).toBe(status.data.inSync);
  for (const { name, state, changes, ownCommits, uncommitted } of spaces) {
    const layer = layers.find(({ space }) => space === name);
    expect([
      layer.state.replace("due", "drift"),
      layer.changes,
      layer.ownCommits.length,
      layer.uncommitted.length,
    ]).toEqual([state, changes, ownCommits, uncommitted]);
    expect(due.filter(({ group }) => group === `space:${name}`)).toHaveLength(changes);
  }
  return spaces.map(({ name, state }) => `${name} ${state}`).join(", ");
}

test("check, status and ontology status agree on edits, protected files and a space that cannot be planned", async () => {
  const world = await applied(manifest());
  const worktree = world.worktree("work");

  worktree.write({ "rules/code.md": "edited\n" });
  expect(await agreed(world)).toBe("work in-sync");
  expect(await world.wopal("status")).toContain("Everything is as declared. The next apply refreshes");

  worktree.write({ "rules/tone.md": "be rude\n" });
  expect(await world.wopal("status")).toMatch(
    /1 change due in all.*\nLast check: just now, in sync; 1 change is due now/,
  );
  expect(await agreed(world)).toBe("work drift");
  worktree.commit({ "rules/code.md": "edited\n", "rules/tone.md": "be rude\n" });
  expect(await agreed(world)).toBe("work drift");

  world.write({ "spaces/taken": "a file" }).declare(manifest({ taken: {}, fresh: {} }));
  expect(await agreed(world)).toBe("work drift, taken blocked, fresh missing");
});

test("check, status and ontology status agree when the source is ahead, conflicts or is away", async () => {
  const world = await applied(manifest());
  world.worktree("work").commit({ "rules/code.md": "mine\n" });
  world.source.publish("type/coding", { "rules/code.md": "theirs\n" });
  expect(await agreed(world)).toBe("work in-sync");
  await world.run("check --remote");
  expect(await world.wopal("status")).toMatch(
    /Last check: just now, drift: .* \(with --remote\); no change is due now/,
  );

  await world.run("ontology update --yes");
  world.move("sources/team", "sources/away");
  expect(await agreed(world)).toBe("work blocked");
  expect(await world.wopal("ontology status")).toMatch(/space\/work +blocked.*Could not ask.*1 change due in all/s);
});
