import { expect, test } from "vitest";
import { commitAdvice } from "../src/operations/commit-advice.js";
import { World } from "./support/world.js";

test("a commit is advised only where a repository would take the file, and where a link leads", async () => {
  const world = new World().write({ "loose/wopal.lock": "" });
  const repo = world.repository("config", { ".gitignore": "demo/\n" }).write({ "wopal.lock": "" });
  world.write({ "linked/wopal.lock": { link: repo.path("wopal.lock") } });

  expect(await commitAdvice([world.path("loose/wopal.lock")], "Update")).toBeUndefined();
  expect(await commitAdvice([repo.path("demo/wopal.lock")], "Update")).toBeUndefined();
  const advice = await commitAdvice([world.path("linked/wopal.lock")], "Update");
  for (const command of advice.split(" && ")) world.git(...command.split(" ").slice(1));
  expect(repo.git("show", "--name-only", "--format=")).toBe("wopal.lock");
});
