import { stripVTControlCharacters } from "node:util";
import { expect, test } from "vitest";
import { reversalSummary } from "../src/operations/undo.js";
import { planText } from "../src/ui/plan.js";
import { capability, change, planOf } from "./support/plans.js";

const view = (changes, options = {}) => stripVTControlCharacters(planText(planOf(changes), options));
const rules = (action, count) => Array.from({ length: count }, (_, index) => capability(action, "rule", `r${index}`));
const PLUGIN = capability("update", "plugin", "memory", true);

function update(capabilities, ...spaces) {
  return [
    change("ontology:team", "update", "main", "moves", { capabilities }),
    ...spaces.map((name) => change(`space:${name}`, "update", ".wopal", "takes main", { capabilities })),
  ];
}

test("a long list of capabilities is given once, and what runs code each time", () => {
  const changes = update([...rules("create", 30), PLUGIN], "a", "b");
  const text = view(changes);
  expect(text.match(/\+ rules r0/g)).toHaveLength(1);
  expect(text.match(/plugin memory \(runs code\)\n +and the 30 other changes listed above for main/g)).toHaveLength(2);
  expect(view(changes, { diff: true }).match(/\+ rules r0/g)).toHaveLength(3);
  expect(view(update(rules("create", 30), "a", "b", "c"))).toMatch(/3 spaces, each.*the 30 changes listed above/s);
  expect(view(update(rules("create", 30), "a", "b").slice(1))).toContain("listed above for space a");
});

test("a short list, and a list that differs, are given in full", () => {
  expect(view(update(rules("create", 20), "a")).match(/\+ rules r0/g)).toHaveLength(2);
  const [main] = update(rules("create", 30));
  const [, space] = update(rules("remove", 30), "a");
  expect(view([main, space])).toMatch(/\+ rules r0.*- rules r0/s);
});

test("the further lines of a list are indented", () => {
  const text = view(update([...rules("create", 12), ...rules("remove", 1)]), { width: 50 });
  expect(text).toMatch(/\n( +)\+ rules r0.*\n\1 {2}r\d.*r11\n\1- rule r0/);
});

test("the start of a diff names its file, unless the change does", () => {
  const diff = (path) => ({ path, patch: "@@ -1 +1 @@\n-old\n+new\n" });
  const edit = (target, ...paths) => view([change("space:a", "update", target, "edited", { diffs: paths.map(diff) })]);
  expect(edit("claude", "a.md", "b.md")).toMatch(/edited\s+a\.md\s+- old\s+\+ new\s+b\.md\s+- old/);
  expect(edit("claude", "a.md")).toMatch(/edited\s+a\.md\s+- old/);
  expect(edit("docs/a.md", "a.md")).toMatch(/edited\s+- old/);
});

test.each([
  [["removed", "moved to the backup"], "moved to the backup"],
  [["removed", "restored to what it was before the run"], "restored to what it was before the run"],
  [
    ["moved to the backup", "back to 87ada84", "restored from the backup"],
    "restored to what it was before the run; back to 87ada84",
  ],
  [["moved to the backup", "deletes the branch space/a"], "moved to the backup; deletes the branch space/a"],
  [[], "removes the folders that held it"],
])("an undo says once what happens to the files: %j", (steps, summary) => {
  expect(reversalSummary(steps)).toBe(summary);
});
