import { expect, test } from "vitest";
import { FileTree } from "../../src/git/file-tree.js";
import { parseLfsPointer } from "../../src/git/lfs.js";
import { skillFiles, skillFolders } from "../../src/skills/layout.js";

/** A file's content stands for its id, and `-> target` is a link. */
function treeOf(contents) {
  const entries = Object.entries(contents);
  const links = new Map(entries.filter(([, id]) => id.startsWith("-> ")).map(([path, id]) => [path, id.slice(3)]));
  return new FileTree(
    entries.map(([path, id]) => ({ path, id, mode: links.has(path) ? "120000" : "100644" })),
    links,
  );
}

const filesOf = (tree, folder) => Object.fromEntries(skillFiles(tree, folder).map(({ path, id }) => [path, id]));

test("a link that leaves the skill is replaced by what it leads to in the repository, and any other stays", () => {
  const stay = { inner: "-> notes.md", out: "-> ../../../etc", root: "-> /etc", gone: "-> ../gone", up: "-> .." };
  const tree = treeOf({
    "docs/guide.md": "guide",
    "shared/a.sh": "a",
    "shared/guide": "-> ../docs/guide.md",
    "shared/back": "-> ../skills/guide",
    "skills/guide/SKILL.md": "-> ../../docs/guide.md",
    "skills/guide/lib": "-> ../../shared",
    "skills/guide/notes.md": "notes",
    ...Object.fromEntries(Object.entries(stay).map(([name, link]) => [`skills/guide/${name}`, link])),
    ".claude/skills": "-> ../skills",
  });
  const lib = { "lib/a.sh": "a", "lib/guide": "guide", "lib/back": "-> ../skills/guide" };
  expect(filesOf(tree, "skills/guide")).toEqual({ "SKILL.md": "guide", "notes.md": "notes", ...lib, ...stay });
  expect(filesOf(tree, ".claude/skills/guide")).toEqual(filesOf(tree, "skills/guide"));
  expect(skillFolders(tree, ".claude/skills")).toEqual([".claude/skills/guide"]);
});

test("links that multiply a file a billion times are stopped at the limit", () => {
  const levels = Array.from({ length: 30 }, (_, n) => ["a", "b"].map((name) => [`${n}/${name}`, `-> ../${n + 1}`]));
  const tree = treeOf({ ...Object.fromEntries(levels.flat()), "30/.DS_Store": "x" });
  expect(skillFiles(tree, "0")).toHaveLength(5001);
});

test("copies for several agents are one skill, and namesakes that differ are two", () => {
  const tree = treeOf({
    ".cursor/skills/lint/SKILL.md": "for cursor",
    ".claude/skills/lint/SKILL.md": "for claude",
    ".agents/skills/lint/SKILL.md": "for all",
    ".claude/skills/pdf": "-> ../../skills/.curated/pdf",
    "skills/.curated/pdf/SKILL.md": "pdf",
    "plugins/a/skills/pdf/SKILL.md": "pdf",
    "plugins/a/skills/review/SKILL.md": "a",
    "plugins/b/skills/review/SKILL.md": "b",
    "node_modules/x/SKILL.md": "x",
  });
  expect(skillFolders(tree)).toEqual([
    ".agents/skills/lint",
    "plugins/a/skills/pdf",
    "plugins/a/skills/review",
    "plugins/b/skills/review",
  ]);
});

test("a Git LFS pointer that names an extension does not pass for the file", () => {
  const [before, digest] = ["a", "b"].map((letter) => letter.repeat(64));
  const text = `version https://git-lfs.github.com/spec/v1\next-0-zip sha256:${before}\noid sha256:${digest}\nsize 12\n`;
  expect(parseLfsPointer(Buffer.from(text))).toMatchObject({ digest, size: 12 });
});
