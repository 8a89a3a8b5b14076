import { structuredPatch } from "diff";
import { expect, test } from "vitest";
import { fileDiff } from "../src/core/diff.js";
import { digestOf } from "../src/host/files.js";
import { LargeFile, readContent, writeContent } from "../src/host/large-files.js";
import { applied, Folder, scratch } from "./support/world.js";

const large = (word) => `${word}\n`.repeat(2_500_000 / (word.length + 1));

test("a diff names a large or binary file with its sizes", () => {
  const patchOf = (before, after) => fileDiff("a", before, after).patch;
  expect([
    patchOf(Buffer.from("small"), { length: 200_000_000 }),
    patchOf(Buffer.from(large("text")), undefined),
    patchOf(undefined, Buffer.alloc(1500)),
  ]).toEqual([
    "@@ not shown: a large file, 5 bytes → 200 MB @@",
    "@@ not shown: a large file, was 2.5 MB @@",
    "@@ not shown: not text, 1.5 KB @@",
  ]);
});

test.each(["a\n", "a\n\nb", "\n", "line\n".repeat(2500)])("a whole file that comes or goes is shown: %#", (text) => {
  for (const sides of [
    ["", text],
    [text, ""],
  ]) {
    const [{ oldStart, oldLines, newStart, newLines, lines }] = structuredPatch("a", "a", ...sides).hunks;
    expect(fileDiff("a", ...sides.map((side) => Buffer.from(side))).patch).toBe(
      [`@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`, ...lines].join("\n"),
    );
  }
});

test("a large file is not copied once it has changed", () => {
  const folder = new Folder(scratch()).write({ data: large("old1") });
  const content = readContent(folder.path("data"));
  expect([content instanceof LargeFile, digestOf(content)]).toEqual([true, digestOf(large("old1"))]);
  folder.write({ data: large("new1") });
  expect(() => writeContent(folder.path("copy"), content, {})).toThrow("has changed since");
});

test("large files of an ontology, an overlay and `files` are named, applied and undone", async () => {
  const world = await applied({ spaces: { work: {} } });
  const space = world.space("work").write({ "data.txt": large("mine") });
  const key = `-----BEGIN PRIVATE KEY-----\n${large("AAAA")}`;
  world.dotfiles.write({ "data.txt": large("file"), "overlay/own.txt": large("over"), "overlay/key": key });
  world.source.publish("main", { "shared.txt": large("team") });
  const work = { overlay: "./overlay", files: { "data.txt": "./data.txt" } };
  world.declare({ team: { ref: "main" }, spaces: { work } });

  const { changes } = (await world.json("apply --yes --diff")).data;
  const patches = changes.flatMap(({ group, diffs = [] }) => (group === "space:work" ? diffs : []));
  expect(Object.fromEntries(patches.map(({ path, patch }) => [path, patch]))).toEqual({
    "data.txt": "@@ not shown: a large file, 2.5 MB → 2.5 MB @@",
    "own.txt": "@@ not shown: a large file, 2.5 MB @@",
    "shared.txt": "@@ not shown: a large file, 2.5 MB @@",
  });
  const digests = (...paths) => paths.map((path) => digestOf(space.read(path)));
  expect(digests("data.txt", ".wopal/own.txt", ".wopal/shared.txt")).toEqual(
    ["file", "over", "team"].map((word) => digestOf(large(word))),
  );
  await world.wopal("undo --yes");
  expect([digests("data.txt"), space.exists(".wopal/own.txt")]).toEqual([[digestOf(large("mine"))], false]);

  const worktree = world.worktree("work");
  worktree.commit({ "notes.txt": `${large("note")}>>>>>>> ${worktree.git("rev-parse", "HEAD").trim()}\n` });
  expect(await world.wopal("plan")).toContain("marks of a conflict in notes.txt");
});
