import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { applied, Folder } from "./support/world.js";

test("an update combines the packs of the clone and the cache, and keeps objects that no ref reaches", async () => {
  const world = await applied();
  const folders = [world.clone().path(".git"), world.home.path("reconcile/cache/objects.git")];
  const packsIn = (folder) => new Folder(folder).list("objects/pack").filter((name) => name.endsWith(".pack"));
  const git = (folder, args, input) => execFileSync("git", [`--git-dir=${folder}`, ...args], { input }).toString();
  const unreachable = folders.map((folder) =>
    Array.from({ length: 8 }, (_, n) => {
      const id = git(folder, ["hash-object", "-w", "--stdin"], `dropped ${n}`);
      git(folder, ["pack-objects", "--quiet", `${folder}/objects/pack/pack`], id);
      git(folder, ["prune-packed"]);
      return id;
    }).join(""),
  );

  world.source.publish("main", { "rules/new.md": "new\n" });
  await world.wopal("ontology update --yes");

  expect(world.worktree("work").read("rules/new.md")).toBe("new\n");
  for (const [index, folder] of folders.entries()) {
    expect(packsIn(folder).length).toBeLessThanOrEqual(4);
    expect(git(folder, ["cat-file", "--batch-check"], unreachable[index]).match(/ blob /g)).toHaveLength(8);
  }
});
