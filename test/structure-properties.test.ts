import fc from "fast-check";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { listedPaths, reconcileStructure } from "../src/structure/edit.js";
import { declaredRows } from "../src/structure/rows.js";

const PATHS = [
  "api",
  "projects/web",
  "2026",
  "no",
  "项目/一",
  "a b",
  "a|b",
  "a`b",
  "#x",
  "a: b",
  "$&",
  "[x], y",
  "constructor",
];
const RUNS = { numRuns: Number(process.env.PROPERTY_RUNS) || 150 };
const json = JSON.stringify;
const pick = fc.constantFrom;
const owned = (text) => ({ text, owned: true });
const kept = (text) => ({ text, owned: false });
const anyText = fc.string({
  unit: fc.oneof(pick(..."|\\` \n\r$&#:", "<!-- MANAGED:END -->", "中"), fc.string({ unit: "binary", maxLength: 1 })),
});

const declarations = fc
  .record({
    space: pick("work", "2026", "no", "空间"),
    repos: fc.uniqueArray(
      fc.record({
        path: pick(...PATHS),
        url: pick("git@h:a/b.git", "/a, b #c", "x"),
        description: fc.option(anyText, { nil: undefined }),
      }),
      { selector: ({ path }) => path, maxLength: 4 },
    ),
    dirs: fc.subarray(PATHS, { maxLength: 3 }),
    formerRepos: fc.subarray(PATHS),
  })
  .map(({ space, repos, dirs, formerRepos }) => ({
    space,
    ontologyName: "team",
    worktreeRepo: `acme/team@space/${space}`,
    repos: Object.fromEntries(repos.map(({ path, url }) => [path, { url }])),
    formerRepos,
    rows: declaredRows({ capabilityFolders: ["skills"], dirs, repos }),
  }));

// A file is made of pieces, each of which wopal either may change or must keep.
const comment = pick("", "   # a comment");
const spaceKeys = fc
  .tuple(pick(" work", " 'old'", " 2026", "", "\n  old", " []", " !!str old", " &name old"), comment)
  .map(([value, note]) => [kept("space:"), owned(value), kept(`${note}\n`)]);
const worktreeKeys = pick(
  [],
  [kept("ontology-worktree:"), owned(""), kept("\n")],
  [kept("ontology-worktree: { mine: 1 ,  repo: "), owned("old"), kept(" } # note\n")],
  [kept("ontology-worktree: {\n  repo: "), owned("old"), kept(",\n  path: .wopal,\n }\n")],
  [kept("ontology-worktree:\n    # note\n    repo: "), owned(">-\n      old"), kept("\n    mine:\n    - a # last\n")],
  [kept("ontology-worktree:\n  mine: |\n    text\n\n    more\n")],
);
const reposKeys = fc.oneof(
  pick("", " {}", " { }", " []", " ~").map((empty) => [kept("repos:"), owned(empty), kept(" # note\n")]),
  fc
    .tuple(fc.shuffledSubarray(PATHS, { maxLength: 3 }), fc.nat(3))
    .map(([paths, place]) => [
      kept("repos: {"),
      ...paths.slice(0, place).map((path) => owned(`${json(path)}: {url: old}, `)),
      kept("mine: {url:   x}"),
      ...paths.slice(place).map((path) => owned(`, ${json(path)}: old`)),
      kept("}\n"),
    ]),
  fc
    .tuple(fc.shuffledSubarray(PATHS, { maxLength: 4 }), pick(" {url: old}", "\n      url: old", "", " old"))
    .map(([paths, value]) => [
      kept("repos:"),
      owned(""),
      kept("\n"),
      ...paths.flatMap((path) => [kept("   # about it\n"), owned(`   ${json(path)}:${value}\n`)]),
    ]),
);
const otherKeys = fc.subarray(["version: 1\n", "\n# 注释\n", "list: [a,   b]\n", "text: |\n  space: x\n"]);
const frontMatters = fc
  .tuple(spaceKeys, worktreeKeys, reposKeys, otherKeys)
  .chain(([space, worktree, repos, others]) => {
    const keys = [space, worktree, repos, ...others.map((text) => [kept(text)])];
    return fc.shuffledSubarray(keys, { minLength: keys.length });
  })
  .map((keys) => keys.flat());

const prose = fc.array(
  pick("\n", "# 标题\n", "text | more  \n", "---\n", "<!-- note -->\n", "~~~\n<!-- USER:END -->\n~~~\n"),
  { maxLength: 3 },
);
const rowText = (path, cells) => `| \`\` ${path.replace("|", "\\|")} \`\`${cells}\n`;
const cells = pick(" | a | b | c |", "|a|b|c", " |", "", "  |  |  |  |  ", " | a | b | c \\| d | e |", "|a|b|c\\");
const managedLines = fc.array(
  fc.oneof(
    fc.tuple(pick(...PATHS, ".wopal"), cells).map(([path, rest]) => owned(rowText(path, rest))),
    cells.map((rest) => kept(rowText("exists", rest))),
    pick("| path | type | level | description |\n", "|:--|--|\n", "\n", "prose\n").map(kept),
  ),
  { maxLength: 6 },
);

const files = fc
  .tuple(
    frontMatters,
    prose,
    managedLines,
    fc.subarray(PATHS, { maxLength: 2 }),
    pick("", "\uFEFF"),
    pick("\n", "\r\n"),
    pick("", "\n"),
  )
  .map(([frontMatter, text, managed, user, bom, lineBreak, ending]) =>
    [
      kept(`${bom}---\n`),
      ...frontMatter,
      kept(`---\n${text.join("")}<!-- MANAGED:START -->\n`),
      ...managed,
      kept(
        `<!-- MANAGED:END -->\n${text.join("")}<!--USER:START-->\n${user.map((path) => rowText(path, " | mine |")).join("")}<!--USER:END-->${ending}`,
      ),
    ].map((piece) => ({ ...piece, text: piece.text.replaceAll("\n", lineBreak) })),
  );

const exists = (path) => path === "exists";
const textOf = (pieces) => pieces.map(({ text }) => text).join("");
const dataOf = (text) => parse(text.split(/^\uFEFF?---\r?$/m)[1]);

function forAnyEdit(check) {
  fc.assert(
    fc.property(files, declarations, (pieces, declaration) => {
      check(reconcileStructure(textOf(pieces), declaration, exists), pieces, declaration);
    }),
    RUNS,
  );
}

test("an edit keeps every byte that wopal does not own, in order, and the file's line endings", () => {
  forAnyEdit((edited, pieces) => {
    let offset = 0;
    for (const { text } of pieces.filter((piece) => !piece.owned)) {
      // In braces, a new key goes in before the closing one.
      for (const part of text.split(/(?=,?\s*\}|,\r?\n)/)) {
        offset = edited.indexOf(part, offset);
        expect(offset, `${json(part)} in\n${edited}`).toBeGreaterThanOrEqual(0);
        offset += part.length;
      }
    }
    expect(edited.startsWith(pieces[0].text) && edited.endsWith(pieces.at(-1).text)).toBe(true);
    expect(new Set(edited.match(/\r?\n/g)).size).toBe(1);
  });
});

test("an edit gives what is declared, and other keys keep their values", () => {
  forAnyEdit((edited, pieces, { space, worktreeRepo, repos, formerRepos, rows }) => {
    const [before, after] = [dataOf(textOf(pieces)), dataOf(edited)];
    const undeclared = Object.entries(before.repos ?? {}).filter(([path]) => !formerRepos.includes(path));
    expect({ ...after, repos: { ...after.repos } }).toEqual({
      ...before,
      space,
      "ontology-worktree": { ...before["ontology-worktree"], path: ".wopal", repo: worktreeRepo },
      repos: { ...Object.fromEntries(undeclared), ...repos },
    });
    expect(listedPaths(edited)).toEqual(expect.arrayContaining(rows.map(({ path }) => path.replace(/\/$/, ""))));
  });
});

test("a second edit changes nothing", () => {
  forAnyEdit((edited, _, declaration) => {
    expect(reconcileStructure(edited, declaration, exists)).toBe(edited);
  });
});
