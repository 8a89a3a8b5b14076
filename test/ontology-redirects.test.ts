import { expect, test } from "vitest";
import { mentionedCommands, unknownParts } from "./support/command-lines.js";
import { World } from "./support/world.js";

test("ontology status says whether each ontology has a fork", async () => {
  const world = new World();
  const source = world.source.root;
  world.git("clone", "--quiet", "--bare", source, "sources/mine.git");
  world.declare({ ontologies: { team: { source }, mine: { source, fork: world.path("sources/mine.git") } } });
  const text = await world.wopal("ontology status --offline");
  expect(text).toMatch(/^ontology team .*\nMode: clone$/m);
  expect(text).toMatch(/^ontology mine .*\nMode: fork$/m);
});

test.each([
  ["reconcile --type coding --theirs --confirm", ["ontology update", "ontology resolve"]],
  ["apply --confirm --from space/ann/ws --to type/coding", ["space contribute"]],
  ["apply team --from type/coding --to main", ["ontology promote --from type/coding"]],
  ["apply --from main --to type/coding", ["apply"]],
  ["apply", ["apply", "space contribute", "ontology promote --from type/TYPE"]],
])("ontology %s says what to run, and writes nothing", async (words, commands) => {
  const world = new World();
  const before = world.snapshot();
  const { code, error } = await world.json(`ontology ${words}`);
  expect([code, mentionedCommands(error.suggestion)]).toEqual([1, commands]);
  expect(commands.flatMap(unknownParts)).toEqual([]);
  expect(world.snapshot()).toEqual(before);
});
