import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { addRows, listedPaths, reconcileStructure } from "../src/structure/edit.js";
import { declaredRows } from "../src/structure/rows.js";
import { renderTemplate } from "../src/structure/template.js";

const FILE = `---
version: 1
space: work
ontology-worktree: {project: team, path: .wopal, repo: acme/team@space/work}
repos: {}   # clones
---

# Work

<!-- MANAGED:START -->
| path | type | level | description |
|------|------|-------|-------------|
| \`.wopal\` | ontology-worktree | worktree | the layer |
| \`labs/\` | labs | dir | experiments |

<!-- MANAGED:END -->

<!-- USER:START -->
| path | type | level | description |
| \`notes\` | docs | dir | mine |
<!-- USER:END -->`;

const API = { path: "projects/api", url: "git@example.com:acme/api.git" };
const LABS_ROW = "| `labs/` | labs | dir | experiments |\n";

function reconcile(text, { repos = [], dirs = ["labs"], exists = () => true, ...rest } = {}) {
  const declaration = {
    space: "work",
    ontologyName: "team",
    worktreeRepo: "acme/team@space/work",
    repos: Object.fromEntries(repos.map(({ path, url }) => [path, { url }])),
    formerRepos: [],
    rows: declaredRows({ capabilityFolders: [], dirs, repos }),
    ...rest,
  };
  const edited = reconcileStructure(text, declaration, exists);
  expect(reconcileStructure(edited, declaration, exists)).toBe(edited);
  return edited;
}

const frontMatter = (text, version = "1.2") => parse(text.split(/^\uFEFF?---\r?$/m)[1], { version });

describe("what is not drift", () => {
  test.each([
    ["the file as it is", FILE],
    ["CRLF and a BOM", `\uFEFF${FILE.replaceAll("\n", "\r\n")}`],
    ["comments, quotes and unknown keys", FILE.replace("space: work", "# 注释\nspace:   'work' # name\nowner: [me]")],
    ["aligned columns", FILE.replace(LABS_ROW, "  |`labs`      |   labs  | dir   | whatever I like\n")],
    ["no delimiter row", FILE.replace(/\|---.*\n/, "")],
    ["no project key", FILE.replace("project: team, ", "")],
    ["no USER block", FILE.replace(/<!-- USER:START.*/s, "")],
    [
      "markers in prose or in a code fence",
      `${FILE}\nSee \`<!-- USER:END -->\`.\n\`\`\`\n<!-- MANAGED:START -->\n\`\`\`\n`,
    ],
  ])("%s", (_, text) => {
    expect(reconcile(text)).toBe(text);
  });
});

describe("the table", () => {
  test("a deleted row comes back", () => {
    expect(reconcile(FILE.replace(LABS_ROW, ""))).toBe(FILE);
  });

  test("a description stays unless one is declared, and the row keeps its spacing", () => {
    const row = "| `projects/api`   |  projects | clone |   ours   | extra |\n";
    const text = FILE.replace(LABS_ROW, LABS_ROW + row);
    expect(reconcile(text, { repos: [API] })).toContain(row.replace("clone", "repo"));
    expect(reconcile(text, { repos: [{ ...API, description: "Billing" }] })).toContain(
      "| repo |   Billing   | extra |",
    );
  });

  test("a description stays text in one cell", () => {
    const description = "a|b\r\n<!-- MANAGED:END -->\n$& https://me:token@example.com/x \\";
    const first = reconcile(FILE, { repos: [{ ...API, description: "old" }] });
    for (const text of [FILE, first]) {
      expect(reconcile(text, { repos: [{ ...API, description }] })).toContain(
        "| `projects/api/` | projects | repo | a\\|b <!-- MANAGED:END --> $& https://example.com/x \\ |\n",
      );
    }
  });

  test("a row that is cut short is completed", () => {
    expect(reconcile(FILE.replace(LABS_ROW, "| `labs/` |\n"))).toContain("| `labs/` | labs | dir |\n");
  });

  test("an undeclared row stays while its path exists", () => {
    expect(reconcile(FILE, { dirs: [], exists: (path) => path === "labs" })).toBe(FILE);
    expect(reconcile(FILE, { dirs: [], exists: () => false })).toBe(FILE.replace(LABS_ROW, ""));
  });

  test("a row that names nothing in the space is never taken for a missing path", () => {
    const text = FILE.replace(LABS_ROW, "| **Elsewhere** |\n| `../other` | a |\n| `/srv` | a |\n| `~/x` | a |\n");
    expect(reconcile(text, { dirs: [], exists: () => false })).toBe(text);
  });

  test("a path in the USER block gets no MANAGED row", () => {
    expect(reconcile(FILE, { dirs: ["labs", "notes"] })).toBe(FILE);
    const moved = FILE.replace("`notes`", "`labs`");
    expect(reconcile(moved)).toBe(moved.replace(LABS_ROW, ""));
  });

  test("new rows go beside their relatives, and the runtime folder gets none", () => {
    const text = reconcile(FILE, { dirs: ["labs", "a/b", ".wopal/x", "a", ".wopal-space/x"] });
    expect(listedPaths(text)).toEqual([".wopal", ".wopal/x", "labs", "a", "a/b", "notes"]);
  });

  test("with no markers, the blocks are appended", () => {
    const oldest = FILE.replace(/<!--.*\n?/g, "");
    const text = reconcile(oldest);
    expect(text.startsWith(oldest)).toBe(true);
    expect(text.match(/<!--.*/g)).toEqual(FILE.match(/<!--.*/g));
    expect(listedPaths(text)).toEqual([".wopal", "labs"]);
  });

  test("addRows adds what neither block has, and nothing else", () => {
    const rows = ["labs", "notes/", "a|`b`/"].map((path) => ({ path, type: "t", level: "repo", description: "d" }));
    const text = addRows(FILE.replace("space: work", "space: ["), rows);
    expect(text).toBe(
      FILE.replace("space: work", "space: [").replace(
        LABS_ROW,
        () => `${LABS_ROW}| \`\` a\\|\`b\`/ \`\` | t | repo | d |\n`,
      ),
    );
    expect(listedPaths(text)).toContain("a|`b`");
  });
});

describe("the front matter", () => {
  test("a repository comes and goes without a trace", () => {
    const added = reconcile(FILE, { repos: [API] });
    expect(added).toContain(`repos:   # clones\n  projects/api: {url: "${API.url}"}\n---`);
    expect(reconcile(added, { formerRepos: [API.path], exists: () => false })).toBe(FILE);
  });

  test("other repositories and other keys of a declared one stay", () => {
    const repos = "repos:\n    mine: {url: x}\n    projects/api:\n        role: billing # why\n        url: old # note";
    const text = reconcile(FILE.replace(/repos:.*/, repos), { repos: [API] });
    expect(text).toContain(repos.replace("old", `"${API.url}"`));
  });

  test("a token in a URL is not written", () => {
    const text = reconcile(FILE, { repos: [{ path: "api", url: "https://me:token@example.com/api" }] });
    expect(frontMatter(text).repos).toEqual({ api: { url: "https://example.com/api" } });
  });

  test("a copy of another space's file takes this space's names", () => {
    expect(reconcile(FILE.replace("space: work", "space: workshop"))).toBe(FILE);
    expect(reconcile(FILE.replace("@space/work", "@space/workshop"))).toBe(FILE);
    expect(reconcile(FILE.replace("project: team", "project: old"))).toBe(FILE);
  });

  test("a name that was written as a number becomes a string", () => {
    expect(reconcile(FILE.replace("space: work", "space: 2026"), { space: "2026" })).toContain('space: "2026"\n');
  });

  test.each(["", "\uFEFF# Notes", "---\n# nothing\n---\n"])("it is supplied in %j", (text) => {
    expect(frontMatter(reconcile(text))).toEqual({
      version: 1,
      space: "work",
      "ontology-worktree": { path: ".wopal", repo: "acme/team@space/work" },
    });
  });
});

const bomb = [..."bcdefghi"].map((name, i) => `${name}: &${name} [${`*${"abcdefgh"[i]},`.repeat(9)}]`).join("\n");

test.each([
  ["a missing end", FILE.replace("<!-- MANAGED:END -->", ""), "line 10: the marker MANAGED:START has no MANAGED:END"],
  ["a missing start", FILE.replace("<!-- USER:START -->", ""), "line 21: the marker USER:END has no USER:START"],
  ["a doubled marker", `${FILE}\n<!-- MANAGED:END -->`, "lines 16, 22: the marker MANAGED:END is there more than once"],
  ["reversed markers", "<!-- USER:END -->\n<!-- USER:START -->", "lines 1, 2: the marker USER:END comes before"],
  ["nested blocks", `${FILE.replace("<!-- MANAGED:END -->", "")}\n<!-- MANAGED:END -->`, "lines 10, 18, 21, 22: the"],
  ["bad YAML", FILE.replace("version: 1", "version: 1\nversion: 1"), "line 3: the front matter is not valid YAML"],
  ["an unclosed front matter", FILE.replace("\n---\n", "\n"), 'line 1: the front matter has no closing "---"'],
  ["a list for a front matter", "---\n- a\n---\n", "line 2: the front matter is not a map"],
  ["a list of repositories", FILE.replace("repos: {}", "repos: [mine]"), "line 5: wopal cannot update repos."],
  ["shared repositories", FILE.replace("repos: {}", "all: &all {a: b}\nrepos: *all"), "line 6: wopal cannot update"],
  ["a later version", FILE.replace("version: 1", "version: 2"), "line 2: the file's version is later"],
  ["an alias bomb", `---\na: &a [x]\n${bomb}\n---\n`, "the front matter cannot be read"],
  ["a merge conflict", FILE.replace("# Work", "<<<<<<< HEAD"), "line 8: this is a merge conflict marker"],
  ["UTF-16", Buffer.from(FILE, "utf16le").toString(), "UTF-16"],
  ["CR line endings", FILE.replaceAll("\n", "\r"), "carriage return"],
  ["over 5 MB", FILE + "x".repeat(5 * 2 ** 20), "larger than 5 MB"],
])("%s is refused, with the cause and the way out", (_, text, cause) => {
  expect(() => reconcile(text, { repos: [API] })).toThrow(
    expect.objectContaining({
      code: "STRUCTURE_INVALID",
      message: expect.stringContaining(cause),
      suggestion: expect.stringMatching(/\w/),
    }),
  );
});

describe("templates", () => {
  const template = `---
space: {space-name} # of {space-name}
layer: {project: \${ONTOLOGY_NAME}, repo: \${ONTOLOGY_REPO}@space/{space-name}}
roots: [<space-root-path>, 'at <space-root-path>']
note: |
  in <space-root-path>
---
# {space-name} at <space-root-path>, \${OTHER}
`;

  test.each(["work", "2026", "no", "null", "1e3", "0x1f", "2026-01-01", "-", ".inf", "空间"])(
    "the name %s stays a string",
    (name) => {
      const root = "/it's: a, #root $& {space-name}";
      const text = renderTemplate(template, {
        spaceName: name,
        spaceRoot: root,
        ontologyRepo: `a/${name}`,
        ontologyName: name,
      });
      for (const version of ["1.1", "1.2"]) {
        expect(frontMatter(text, version)).toEqual({
          space: name,
          layer: { project: name, repo: `a/${name}@space/${name}` },
          roots: [root, `at ${root}`],
          note: `in ${root}\n`,
        });
      }
      expect(text).toContain(` # of ${name}\n`);
      expect(text).toContain(`---\n# ${name} at ${root}, \${OTHER}\n`);
    },
  );
});
