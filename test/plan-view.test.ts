import { stripVTControlCharacters } from "node:util";
import stringWidth from "string-width";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { outcomeText } from "../src/ui/outcome.js";
import { planText } from "../src/ui/plan.js";
import { paint } from "../src/ui/style.js";
import { capability, change, group, newSpace, planOf, STRUCTURE_ROW, upgradePlan } from "./support/plans.js";
import { asTerminal } from "./support/screen.js";

const view = (plan, options = {}) => stripVTControlCharacters(planText(plan, options));
const edit = (patch, rest = {}) =>
  planOf([change("space:work", "update", "notes.md", "edited", { diffs: [{ path: "notes.md", patch }], ...rest })]);
const names = Array.from({ length: 100 }, (_, index) => `s${index}`);

describe("a plan", () => {
  test("is grouped, and speaks of capabilities and reasons", () => {
    expect(view(upgradePlan())).toMatchInlineSnapshot(`
      "Manifest  /dotfiles/wopal.config.yaml
      Home      /data/wopal

      ontology team  acme/ontology
        ~ type/coding        3f2a1c9 → 8be04d1   + skill pdf   ~ plugin memory (runs code)   ~ 4 commands

      space work  ~/spaces/work
        ~ .wopal             takes the changes of type/coding, keeps your 2 commits
        + projects/api       clone git@github.com:acme/api.git
        ~ STRUCTURE.md       lists what is declared
                             + | \`projects/api/\` | projects | repo | Billing API |

      space 博客  ~/spaces/博客
        + 文档/写作指南.md   从模板生成，之后由你自己维护，再次应用时不会被覆盖或者删除
        ! .wopal             your commit and type/content both change rules/tone.md
                             → wopal space resolve --space 博客

      Plan: 2 to create, 3 to update, 0 to remove, 1 blocked."
    `);
  });

  test("with diff names every capability and shows every line", () => {
    const text = view(upgradePlan(), { diff: true });
    expect(text).toContain("~ commands review-a, review-b, review-c, review-d");
    expect(text).toMatch(/commands\/review-a.md\n +@@ -1 \+1 @@\n +- skim it\n +\+ read it twice/);
    expect(text).toContain("| `labs/` |");
  });

  test("names all that runs code, however many", () => {
    const capabilities = names.map((name, index) => capability("create", "skill", name, index < 5));
    const text = view(edit("", { capabilities }));
    expect(text).toMatch(/\+ skills s0, s1, s2, s3, s4 \(run code\) {3}\+ skills s5, s6, .*, s24 and 75 more/);
  });

  test("names rules, agents, skills and servers first, and counts documents last", () => {
    const five = (action, kind, name) => names.slice(0, 5).map((one) => capability(action, kind, name(one)));
    const capabilities = [
      ...five("create", "file", (name) => `docs/${name}.md`),
      ...five("create", "file", (name) => `assets/${name}.png`),
      capability("create", "mcp", "github", true),
      capability("create", "skill", "pdf"),
      capability("update", "agent", "fae"),
      ...five("remove", "rule", (name) => `${name}.md`),
    ];
    expect(view(edit("", { capabilities }))).toContain(
      "- rules s0.md, s1.md, s2.md, s3.md, s4.md   ~ agent fae   + skill pdf   + MCP server github (runs code)   + 5 files   + 5 documents",
    );
  });

  test("names a large file with its size", () => {
    expect(view(edit("@@ not shown: a large file, 2 MB → 200 MB @@"))).toContain("a large file, 2 MB → 200 MB");
  });

  test("shows the start of a long diff, and none of a new file", () => {
    const patch = `@@ -0,0 +1,100 @@\n${names.map((name) => `+line ${name}\n`).join("")}`;
    expect(view(edit(patch))).toMatch(/\+ line s4\n +… 95 more lines/);
    expect(view(edit(patch, { action: "create" }))).not.toContain("line s0");
    expect(view(edit(patch, { action: "create" }), { diff: true })).toContain("+ line s99");
  });

  test("shows a carriage return only where line endings differ", () => {
    expect(view(edit("@@ -1 +1 @@\n-a\r\n+b\r\n"))).not.toContain("\\x0d");
    expect(view(edit("@@ -1 +1 @@\n-a\r\n+a\n"))).toContain("- a\\x0d");
  });

  test("with no change says so, and lists notices and skipped groups", () => {
    const text = view(
      planOf([], {
        groups: [group("space:work"), group("space:blog"), group("space:mac", { skipped: true })],
        notices: [
          { id: "a", group: "space:work", summary: "has 2 commits of its own", next: "wopal space contribute" },
          { id: "b", group: "space:old", summary: "is no longer declared" },
        ],
      }),
    );
    expect(text).toContain("  i has 2 commits of its own\n    → wopal space contribute");
    expect(text).toContain("is no longer declared");
    expect(text).toContain("Unchanged: space blog.\nSkipped here by `when`: space mac.\nNothing to do");
  });

  test("shows other people's text as text, without credentials", () => {
    const evil = "\x1b]0;x\x07\u202e";
    const plan = planOf(
      [
        change(`space:${evil}`, "update", evil, `${evil} https://me:secret@host/x`, {
          capabilities: [capability("create", "plugin", evil, true)],
          details: [evil],
          diffs: [{ path: `${evil}2`, patch: `@@ ${evil}\n+\tindented${evil}\n${evil}\n` }],
          next: evil,
        }),
      ],
      { manifest: evil, home: evil, notices: [{ id: "a", group: evil, summary: evil, next: evil }] },
    );
    const changes = [{ id: plan.changes[0].id, status: "failed", reason: evil, next: evil }];
    const outcome = { changes, backup: evil, interrupted: false, milliseconds: 1 };
    for (const text of [planText(plan, {}), planText(plan, { diff: true }), outcomeText(plan, outcome, evil)]) {
      for (const banned of ["\x1b]", "\x07", "\u202e", "\t", "secret"]) expect(text).not.toContain(banned);
      expect(text).toContain("\\x1b]0;x\\x07\\u202e");
    }
  });

  test.each([20, 40, 60, 120])("fits %i columns and loses no word", (columns) => {
    const plan = upgradePlan();
    plan.changes.push(...newSpace("work"));
    const letters = (text) => text.replace(/[\s↪]/g, "");
    const piped = view(plan, { diff: true });
    asTerminal(process.stdout, columns);
    const lines = [view(plan), view(plan, { diff: true })].flatMap((text) => text.split("\n"));
    expect(lines.filter((line) => stringWidth(line) > columns && !line.includes("→ wopal"))).toEqual([]);
    expect(letters(view(plan, { diff: true }))).toBe(letters(piped));
    expect(view(plan)).toContain("→ wopal space resolve --space 博客");
  });
});

test("piped text has no colour, also with several styles", () => {
  vi.stubEnv("FORCE_COLOR", undefined);
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(planText(upgradePlan(), { diff: true }) + paint(["bold", "red"], "text")).not.toContain("\x1b");
});

describe("folding", () => {
  test("100 new spaces are a short text that names each", () => {
    const text = view(planOf(names.flatMap((name, index) => newSpace(name, index % 2 ? "coding" : "content"))));
    expect(text.split("\n").length).toBeLessThan(25);
    expect(text.match(/\bs\d+\b/g).sort()).toEqual([...names].sort());
    expect(text).toMatch(/s98\n.*\n.*space\/<name>, from type\/content/);
    expect(text).toContain("AGENTS.md, .gitignore, .wopal-space/memory/USER.md");
    expect(text).toContain("Plan: 900 to create");
  });

  test("blocked changes, removals and what one space alone has stay under its own name", () => {
    const text = view(
      planOf([
        ...names.flatMap((name) => newSpace(name)),
        ...["s1", "s2", "s3"].flatMap((name) => [
          change(`space:${name}`, "blocked", "labs/", "a file is in the way"),
          change(`space:${name}`, "remove", "a.md", "no longer declared"),
          change(`space:${name}`, "remove", "b.md", "no longer declared"),
        ]),
        change("space:s9", "create", "projects/api", "clone acme/api"),
      ]),
    );
    expect(text).toContain("100 spaces");
    for (const name of ["s1", "s2", "s3"]) {
      expect(text).toMatch(new RegExp(`space ${name}\\b.*\n  ! labs/.*\n  - a.md.*\n  - b.md`));
    }
    expect(text).toMatch(/space s9\b.*\n {2}\+ projects\/api/);
  });

  test("a space that lies elsewhere is named with its path", () => {
    const plan = planOf(["a", "b", "c"].flatMap((name) => newSpace(name)));
    plan.groups[1].detail = "/srv/other";
    expect(view(plan)).toContain("~/spaces/<name>\n  a, b (/srv/other), c");
  });

  test("spaces with different diffs are not passed off as alike", () => {
    const changes = ["a", "b", "c"].map((name, index) =>
      change(`space:${name}`, "update", "STRUCTURE.md", "adds a row", {
        diffs: [{ path: "STRUCTURE.md", patch: `@@ -1 +1 @@\n+${STRUCTURE_ROW}${index}\n` }],
      }),
    );
    expect(view(planOf(changes)).match(/Billing API \|\d/g)).toHaveLength(3);
  });
});

describe("the closing summary", () => {
  const plan = upgradePlan();
  const ended = (results, rest = {}, next = undefined) => {
    const changes = results.map((result, index) => ({ id: plan.changes[index].id, ...result }));
    return stripVTControlCharacters(
      outcomeText(plan, { changes, interrupted: false, milliseconds: 1234, ...rest }, next),
    );
  };
  const done = { status: "done" };

  test("gives the counts, the backup and the next command", () => {
    expect(ended([done, done, done], { backup: "/data/backup" }, "wopal start work")).toBe(
      "\nApplied in 1.2 s: 1 created, 2 updated.\nBackup: /data/backup\nNext: wopal start work",
    );
  });

  test("says what failed, was skipped and stays blocked, and why", () => {
    const failed = { status: "failed", reason: "repository not found", next: "Check the address." };
    const skipped = { status: "skipped", reason: "projects/api failed" };
    expect(ended([done, done, failed, skipped, skipped, { status: "blocked" }])).toMatchInlineSnapshot(`
      "
        ✗ work: projects/api   repository not found
                               → Check the address.
        ! 博客: .wopal         your commit and type/content both change rules/tone.md
                               → wopal space resolve --space 博客
        · 2 changes            skipped: projects/api failed
                               work: STRUCTURE.md, 博客: 文档/写作指南.md

      Partly applied in 1.2 s: 2 updated, 1 failed, 2 skipped, 1 blocked."
    `);
  });

  test("says what is left after an interrupt", () => {
    const text = ended([done, { status: "skipped" }], { interrupted: true, milliseconds: 61_000 });
    expect(text).toContain("Interrupted after 1 min 1 s: 1 updated, 1 skipped.\n4 changes are left");
  });
});
