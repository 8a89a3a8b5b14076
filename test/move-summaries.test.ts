import { expect, test } from "vitest";
import { World } from "./support/world.js";

test("a plan says why a space's .wopal changes", async () => {
  const world = new World().declare({ spaces: { work: { type: "coding" } } });
  const summariesOf = async (work) => {
    const { data } = await world.declare({ spaces: { work } }).json("apply --yes");
    return Object.fromEntries(data.changes.map(({ id, summary }) => [id.replace("space:work:", ""), summary]));
  };
  expect((await summariesOf({ type: "coding" }))[".wopal"]).toBe(
    "worktree of the branch space/work, built on type/coding",
  );

  world.dotfiles.write({ "mine/rules/tone.md": "be brief\n" });
  expect((await summariesOf({ type: "coding", overlay: "./mine" }))[".wopal"]).toBe("takes your overlay");
  expect((await summariesOf({ type: "coding" }))[".wopal"]).toBe("drops files that the manifest no longer adds");

  const skill = world.repository("pdf", { "SKILL.md": "---\nname: pdf\ndescription: Reads a PDF.\n---\n" });
  const skills = { pdf: skill.root };
  expect((await summariesOf({ type: "coding", skills }))[".wopal"]).toBe("takes what `skills` and `use` declare");

  expect(await summariesOf({ skills })).toMatchObject({
    ".wopal": "is now built on main",
    "settings.jsonc": "sets type to common in settings.jsonc",
  });
});
