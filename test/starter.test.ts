import { basename, dirname, resolve } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { mentionedCommands, unknownParts } from "./support/command-lines.js";
import { Folder } from "./support/world.js";

const starter = new Folder(resolve(import.meta.dirname, "../starter"));
const entries = Object.entries(starter.snapshot());
const files = entries.filter(([, content]) => content !== "folder").map(([path]) => path);
const matching = (pattern) => files.filter((path) => pattern.test(path));
const frontMatter = (path) => parse(starter.read(path).split(/^---$/m)[1]);

const mentioned = [...new Set(files.flatMap((path) => mentionedCommands(starter.read(path))))];

test.each(mentioned)("`wopal %s` exists", (line) => {
  expect(unknownParts(line)).toEqual([]);
});

test("the check finds the starter's commands, and notices a wrong one", () => {
  expect(mentioned).toEqual(expect.arrayContaining(["space scan --write --yes", "apply"]));
  expect(["strat", "space lsit", "start --web", "start --port"].map(unknownParts)).toEqual([
    ["strat"],
    ["lsit"],
    ["--web"],
    ["--port with no value"],
  ]);
});

test("it survives npm: no dotfile and no link", () => {
  expect(entries.filter(([path, content]) => basename(path).startsWith(".") || content.startsWith("link"))).toEqual([]);
});

test("the skeleton has every template that it names", () => {
  const { runtime, space } = parse(starter.read("main/templates/wopalspace-schema.yaml"));
  const named = [...runtime.files, ...space.files].map(({ template }) => `main/templates/${template}`);
  expect(files).toEqual(expect.arrayContaining(named));
});

test.each(matching(/SKILL\.md$/))("%s is named after its folder and says when to use it", (path) => {
  expect(frontMatter(path)).toEqual({
    name: basename(dirname(path)),
    description: expect.stringMatching(/^(?=.*\bUse ).{1,1024}$/),
  });
});

test.each(matching(/\/agents\/.*\.md$/))("%s ends with a rule that guards memory", (path) => {
  const guard = path.endsWith("rook.md") ? "deny" : { "*.wopal-space/memory/*": "ask" };
  expect(Object.entries(frontMatter(path).permission).at(-1)).toEqual(["edit", guard]);
});
