import { expect, test } from "vitest";
import { World } from "./support/world.js";

test("a source in a local folder may be silent for as long as git needs to pack a large file", async () => {
  const world = new World().declare({ spaces: { work: {} } });
  world.write({ ".gitconfig": `[uploadpack]\npackObjectsHook = "touch '${world.path("packed")}'; sleep 2;"\n` });
  await world.wopal("apply --yes", { env: { WOPAL_GIT_TIMEOUT: "1" } });
  expect([world.exists("packed"), world.worktree("work").read("rules/tone.md")]).toEqual([true, "be kind\n"]);
});
