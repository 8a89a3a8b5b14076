import { chmodSync } from "node:fs";
import fc from "fast-check";
import { parse } from "jsonc-parser";
import { expect, test } from "vitest";
import { coveredBy, patternFor, readPatterns, setPatterns } from "../src/git/sparse.js";
import { gitFolderOf } from "../src/git/worktrees.js";
import { withSetting } from "../src/host/jsonc.js";
import { applied, World } from "./support/world.js";

test("git checks out exactly the files that wopal expects of its patterns, whatever their names", async () => {
  const names = ["a*", "ab", "a?", "[ab]", "a", "!x", "#x", "x ", "x", "b\\c", "bc", "规则.md", 'q"', "l\nm"];
  const files = ["top", "d", "d/e", "w [1]"].flatMap((folder) => names.map((name) => `${folder}/${name}`));
  const world = new World();
  world.repository("odd", Object.fromEntries(files.map((file) => [file, ""])));
  world.folder("sources/odd").git("worktree", "add", "--quiet", world.path("tree"));
  const tree = world.folder("tree");
  const paths = [
    ...files.map((file) => patternFor(file)),
    ...["d", "d/e", "w [1]"].map((path) => patternFor(path, true)),
  ];
  const line = fc.tuple(fc.constantFrom("", "", "!"), fc.constantFrom(...paths, "/*", "/d/*.md"));

  for (const lines of fc.sample(fc.array(line, { minLength: 20, maxLength: 40 }), 12)) {
    const patterns = lines.map((parts) => parts.join(""));
    await setPatterns(tree.root, patterns);
    expect(readPatterns(gitFolderOf(tree.root))).toEqual(patterns);
    expect(
      files.filter((file) => tree.exists(file)),
      patterns.join(" "),
    ).toEqual(files.filter(coveredBy(patterns)));
  }
});

test.for([
  ['["a", "b"]', 1, '["a"]'],
  ['["b"]', 0, "[]"],
  ['["b",]', 0, "[]"],
  ['[\n  "a", // mine, kept\n  "b"\n]', 1, '[\n  "a" // mine, kept\n]'],
  ['[ // mine\n  "b", "a"]', 0, '[ // mine\n "a"]'],
  ['[["a", {}], "b", "c"]', 1, '[["a", {}], "c"]'],
])("an item leaves %j and the rest stays", ([text, index, expected]) => {
  expect(withSetting(text, [index], undefined)).toBe(expected);
  expect(parse(expected)).toEqual(parse(text, [], { allowTrailingComma: true }).toSpliced(index, 1));
});

test("after a kill in the middle of a new selection, the next apply converges", async () => {
  const declared = (exclude) => ({ spaces: { work: { type: "coding", exclude } } });
  const world = await applied(declared(["rule:code.md", "skill:plan"]));
  const worktree = world.worktree("work");
  // Git runs this filter as it checks the skill out: by then the agent is gone and the rule is there.
  world.write({ "kill.sh": '#!/bin/sh\nkill -9 -"$(cat "$HOME/group")"\n' });
  chmodSync(world.path("kill.sh"), 0o755);
  world
    .clone()
    .write({ ".git/info/attributes": "SKILL.md filter=kill\n" })
    .git("config", "filter.kill.smudge", world.path("kill.sh"));
  const { child, done } = world.declare(declared(["agent:lead"])).start("apply --yes", { detached: true });
  world.write({ group: String(child.pid) });
  expect((await done).signal).toBe("SIGKILL");
  expect([worktree.exists("agents/lead.md"), worktree.exists("rules/code.md")]).toEqual([false, true]);

  world.clone().remove(".git/info/attributes");
  worktree.write({ "rules/code.md": "test" });
  await world.converge();
  expect([worktree.exists("agents"), worktree.read("rules/code.md"), worktree.list("skills")]).toEqual([
    false,
    "test it\n",
    ["plan"],
  ]);
  expect(worktree.git("status", "--short")).toBe("");
});
