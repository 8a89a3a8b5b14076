import { stripVTControlCharacters } from "node:util";
import { expect, test } from "vitest";
import { lossLines } from "../src/resources/space/targets.js";
import { planText } from "../src/ui/plan.js";
import { targetsText } from "../src/ui/targets.js";
import { change, planOf } from "./support/plans.js";

const rules = (count) => Array.from({ length: count }, (_, n) => ({ kind: "permission", name: `rule-${n}` }));
const linesFor = (losses) => lossLines({ losses: losses.map((loss) => ({ folder: "", ...loss })), arrived: new Map() });

test("a few lost permission rules are named, and many are counted", () => {
  const lost = (count) => linesFor(rules(count).map((rule) => ({ ...rule, reason: "it has none" })));
  expect(lost(2)).toEqual(["without permission rule-0, rule-1: it has none"]);
  expect(lost(11)).toEqual(["without 11 permission rules: it has none"]);
});

test("a plan names each whole loss, and counts the partial ones unless it shows the diff", () => {
  const details = linesFor([
    { kind: "skill", name: "pdf", reason: "it has its own", isPartial: true },
    { kind: "agent", name: "rook", reason: "it has no sub-agents" },
    ...rules(11).map((rule) => ({ ...rule, reason: "it matches whole words", isPartial: true })),
  ]);
  const plan = planOf([change("space:work", "create", "codex", "2 rules", { details })]);
  const [short, full] = [false, true].map((diff) => stripVTControlCharacters(planText(plan, { diff, width: 200 })));

  expect(short).toMatch(/without agent rook.*\n.*2 partial losses \(skill, permission\)/);
  expect(short).not.toContain("pdf");
  for (const line of details) expect(full).toContain(line);
});

test("the table has one row for many permission rules that fare alike", () => {
  const capabilities = rules(12).map((rule, n) => ({ ...rule, state: n === 0 ? "lost" : "arrives" }));
  const status = { targets: [{ name: "codex", capabilities, details: [], prompts: [] }], unsetVariables: [] };
  const rows = stripVTControlCharacters(targetsText(status)).split("\n").slice(1);
  expect(rows.map((row) => row.split(/ {2,}/))).toEqual([
    ["permission rule-0", "no"],
    ["11 permission rules", "yes"],
  ]);
});
