import { expect, test } from "vitest";
import { applied } from "./support/world.js";

/** A space that another program made, on a branch that is not named after it. */
async function adopted() {
  const world = await applied({ spaces: { work: {}, other: {} } });
  const work = world.worktree("work");
  work.git("branch", "--move", "my-work");
  await world.converge();
  expect(work.git("branch", "--show-current")).toBe("my-work");
  return { world, work };
}

test("a space on a branch of another name is reset, and no other space", async () => {
  const { world, work } = await adopted();
  for (const worktree of [work, world.worktree("other")]) worktree.commit({ "rules/mine.md": "mine\n" });

  await world.wopal("space reset --space work --yes");

  expect(work.list("rules")).toEqual(["tone.md"]);
  expect(world.worktree("other").list("rules")).toEqual(["mine.md", "tone.md"]);
});

test("a space on a branch of another name takes one side of a conflict", async () => {
  const { world, work } = await adopted();
  for (const worktree of [work, world.worktree("other")]) worktree.commit({ "rules/tone.md": "mine\n" });
  world.source.publish("main", { "rules/tone.md": "theirs\n" });
  expect((await world.json("ontology update --yes")).error.code).toBe("BLOCKED");

  await world.wopal("space resolve --space work --theirs --yes");

  expect(work.read("rules/tone.md")).toBe("theirs\n");
  expect(world.worktree("other").read("rules/tone.md")).toBe("mine\n");
});
