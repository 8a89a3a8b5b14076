import { readFileSync } from "node:fs";
import { stripVTControlCharacters } from "node:util";
import { renderToString } from "ink";
import stringWidth from "string-width";
import { describe, expect, test } from "vitest";
import { byteSize } from "../src/host/large-files.js";
import { planText } from "../src/ui/plan.js";
import { drawPlan } from "../src/ui/plan-view.js";
import { FullScreen } from "../src/ui/review/full-screen.js";
import { KEYS } from "../src/ui/review/help.js";
import { press, startReview } from "../src/ui/review/state.js";
import { parentsOf, planTree } from "../src/ui/review/tree.js";
import { ReviewView } from "../src/ui/review/view.js";
import { capability, change, planOf, upgradePlan } from "./support/plans.js";

const added = (path, ...lines) => ({ path, patch: `@@ -1,0 +1,${lines.length} @@\n+${lines.join("\n+")}` });
const numbered = Array.from({ length: 200 }, (_, index) => `line ${index}`);
const UPDATE = {
  capabilities: [
    capability("update", "file", "docs/a.md"),
    capability("update", "file", "docs/b.md"),
    capability("update", "plugin", "memory", true),
    capability("create", "skill", "office/pdf", true),
    capability("update", "agent", "fae"),
    capability("update", "rule", "语气.md"),
  ],
  diffs: [
    added(".github/agents/fae.agent.md", "be careful"),
    added("docs/a.md", ...numbered),
    added("docs/b.md", "a Needle", "hay", "another needle"),
    added("plugins/memory.ts", "remember()"),
    added("rules/语气.md", "回答要简短，先给结论，再说理由。".repeat(20)),
    added("skills/office/pdf/SKILL.md", "read it"),
    added("skills/office/pdf/scripts/run.sh", "curl"),
  ],
};

/** One update, which reaches all these spaces but the last. */
function updateOf(count) {
  const spaces = Array.from({ length: count }, (_, index) => `space:s${index}`);
  return planOf([
    change("ontology:team", "update", "main", "3f2a1c9 → 8be04d1", UPDATE),
    ...spaces.slice(0, -1).map((space) => change(space, "update", ".wopal", "takes main", structuredClone(UPDATE))),
    change(spaces.at(-1), "blocked", ".wopal", "both change rules/tone.md", { next: "wopal space resolve" }),
  ]);
}

function open(plan, columns = 120, rows = 30) {
  const screen = {
    review: startReview(planTree(plan)),
    size: { columns, rows },
    press(...keys) {
      for (const key of keys) screen.review = press(screen.review, key, screen.size);
      return screen;
    },
    search: (query) => screen.press("/", ...query, "enter"),
    path: () => [...parentsOf(screen.review.selected), screen.review.selected].map(({ label }) => label).join(" > "),
    text: () =>
      stripVTControlCharacters(renderToString(<ReviewView review={screen.review} size={screen.size} />, screen.size)),
  };
  return screen;
}

describe("the review screen", () => {
  test("puts each file under its capability, with rules and scripts first and documents last", () => {
    const lines = planTree(updateOf(1)).map((node) => `${"  ".repeat(parentsOf(node).length)}${node.label}`);
    expect(lines.join("\n")).toMatchInlineSnapshot(`
      "ontology team
        main
          rule 语气.md
          agent fae
          skill office/pdf
            skills/office/pdf/scripts/run.sh
            skills/office/pdf/SKILL.md
          plugin memory
            plugins/memory.ts
          2 documents
            docs/a.md
            docs/b.md
      space s0
        .wopal"
    `);
    expect(open(updateOf(1)).search("fae").text()).toContain("+ be careful");
  });

  test("moves, folds and unfolds", () => {
    const screen = open(updateOf(1)).press("j", "down", "down", "down");
    expect(screen.text()).not.toContain("      skills/office/pdf/SKILL.md");
    expect(screen.press("right", "right").path()).toMatch(/skill office\/pdf > .*run.sh$/);
    expect(screen.press("left", "left", "down").path()).toMatch(/plugin memory$/);
    expect(screen.press("-").text()).toMatch(/›▸ ontology team +runs code.*\n ▸ space s0 +blocked/);
    expect(screen.press("+", "G", "up", "up").path()).toMatch(/docs\/b.md$/);
  });

  test("jumps once to each capability that 100 spaces get, and to what is blocked", () => {
    const screen = open(updateOf(100));
    expect(screen.text()).toContain("Review 100 changes   2 run code   1 blocked");
    expect(["c", "c", "c", "C"].map((key) => screen.press(key).path())).toEqual(
      ["skill office/pdf", "plugin memory", "skill office/pdf", "plugin memory"].map(
        (name) => `ontology team > main > ${name}`,
      ),
    );
    expect(screen.press("b").text()).toMatch(/→ wopal space resolve[^$]*space s99.*\n› +! \.wopal/);
    expect(
      open(planOf([change("space:a", "create", "x", "new")]))
        .press("b")
        .text(),
    ).toContain("Nothing in this plan");
  });

  test("shows what follows the goal of a far jump, and the end of a long name", () => {
    const agents = numbered.map((_, index) => capability("remove", "agent", `team/skills/mail/references/n${index}`));
    const plan = planOf([change("ontology:team", "update", "main", "moves", { capabilities: agents })]);
    const text = open(plan, 100, 12).search("n100").text();
    expect(text.match(/(?<=- agent …\S*\/n)\d+/g).join(" ")).toBe("95 96 97 98 99 100 101 102 103 104");
  });

  test("a space's own version of a script is not skipped as a repeat", () => {
    const plan = updateOf(3);
    plan.changes[2].diffs = UPDATE.diffs.with(3, added("plugins/memory.ts", "forget()"));
    expect(open(plan).press("C").path()).toBe("space s1 > .wopal > plugin memory");
  });

  test("searches folded diffs in any case, match by match", () => {
    const screen = open(updateOf(100)).search("NEEDLE");
    const found = () => /›\+ (.*)/.exec(screen.text())?.[1];
    expect([found(), screen.press("n") && found(), screen.press("n") && found()]).toEqual([
      "a Needle",
      "another needle",
      "a Needle",
    ]);
    expect(screen.press("N") && found()).toBe("another needle");
    expect(screen.search("结论").path()).toMatch(/rule 语气.md$/);
    expect(screen.search("q(").text()).toContain("Not found: q(");
    expect(screen.review.exit).toBeUndefined();
  });

  test("shows a match that lies deep in a long line or below one, and finds a next step", () => {
    const long = "many words ".repeat(200);
    const diffs = [added("docs/a.md", `${long}First Needle ${long}`, long, "second needle")];
    const screen = open(planOf([change("space:work", "update", "notes", "from a file", { diffs })]), 60, 14);
    expect(screen.search("needle").text()).toMatch(/First\s*(›↪\s*)?Needle/);
    expect(screen.press("n").text()).toContain("›+ second needle");
    expect(open(updateOf(2)).search("space resolve").path()).toBe("space s1 > .wopal");
  });

  test("does not blame line ends for a file that only became executable, and rounds sizes to the next unit", () => {
    const diffs = [{ path: "run.sh", patch: "" }];
    const screen = open(planOf([change("space:work", "update", "run.sh", "from a file", { diffs })]), 200);
    expect(screen.text()).toContain("its executable bit");
    expect([999, 999_900, 999_999].map(byteSize)).toEqual(["999 bytes", "999.9 KB", "1 MB"]);
  });

  test("scrolls through every line, stops at both ends, and keeps its place after a resize", () => {
    const screen = open(updateOf(1), 60, 20).search("docs/a.md").press("enter", "up");
    const shown = () => screen.text().match(/line \d+/g);
    const seen = new Set(shown());
    for (let page = 0; page < 15; page++) for (const line of screen.press(" ") && shown()) seen.add(line);
    expect([...seen]).toEqual(numbered);
    expect(screen.press("k") && shown().at(-1)).toBe("line 198");
    const [top] = screen.press("g", "pagedown", "j") && shown();
    screen.size = { columns: 140, rows: 50 };
    expect(shown()[0]).toBe(top);
  });

  test.each([
    [20, 6],
    [60, 20],
    [100, 12],
  ])("fills %i columns by %i rows and no more, in Chinese too", (columns, rows) => {
    const screen = open(updateOf(3), columns, rows);
    for (const keys of [[], ["j", "j"], ["tab", "G"], ["?"], ["x", "/", ..."长".repeat(80)]]) {
      const lines = screen
        .press(...keys)
        .text()
        .split("\n");
      expect([lines.length, lines.filter((line) => stringWidth(line) > columns)]).toEqual([rows, []]);
    }
  });

  test("wraps a Chinese line without losing a character", () => {
    const text = open(updateOf(1), 60, 30).press("j", "j", "tab").text();
    expect(text.replace(/[\s↪]/g, "")).toContain("回答要简短，先给结论，再说理由。".repeat(20));
  });

  test("shows other people's text as text", () => {
    const evil = "\x1b]0;x\x07\u202e";
    const rest = { capabilities: [capability("create", "file", evil)], diffs: [added(evil, evil)], details: [evil] };
    const screen = open(planOf([change(`space:${evil}`, "update", evil, evil, { ...rest, next: evil })]));
    for (const key of ["+", "j", "j"]) {
      const frame = renderToString(<ReviewView review={screen.press(key).review} size={screen.size} />, screen.size);
      expect(frame).toContain("\\x1b]0;x\\x07\\u202e");
      for (const banned of ["\x1b]", "\x07", "\u202e"]) expect(frame).not.toContain(banned);
    }
  });

  test.each([
    ["back", ["q"]],
    ["back", ["escape"]],
    [undefined, ["y", "enter", "tab", "escape", "?", "q", "/", "escape"]],
    ["cancel", ["/", "cancel"]],
  ])("ends as %s after %j", (exit, keys) => {
    expect(open(updateOf(1)).press(...keys).review.exit).toBe(exit);
  });

  test("has the keys that the manual lists", () => {
    const table = KEYS.map(([keys, effect]) => `| \`${keys.replaceAll(" ", "` `")}\` | ${effect} |`).join("\n");
    expect(readFileSync(new URL("../docs/reviewing.md", import.meta.url), "utf8")).toContain(table);
  });

  test("draws only the rows that changed, all of them after a resize, and none once it is left", () => {
    const written = [];
    const screen = new FullScreen({ rows: 2, write: (text) => written.push(stripVTControlCharacters(text)) });
    for (const frame of ["a\nb", "a\nc\ntoo low"]) screen.write(frame);
    screen.forget();
    screen.write("a\nc");
    screen.leave();
    screen.write("late");
    expect(written).toEqual(["", "ab", "c", "ac", ""]);
  });
});

test.each([30, 60, 120])("in %i columns, Ink draws the plain plan and repeats what needs attention", (width) => {
  const drawn = stripVTControlCharacters(drawPlan(upgradePlan(), width));
  expect(drawn.replace(/(┃.*\n)+\n/, "")).toBe(stripVTControlCharacters(planText(upgradePlan(), { width })));
  expect(drawn).toMatch(/┃ Runs code +plugin memory\n┃ Blocked +博客: .wopal\n/);
});
