import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { findDuplicates } from "../src/memory/duplicates.js";
import { asListItem, parseEntries } from "../src/memory/entries.js";
import { MemoryFiles } from "../src/memory/files.js";
import { recalledText } from "../src/memory/listing.js";
import { keywordsOf } from "../src/memory/words.js";
import { spaceWith } from "./support/memory.js";

const entriesOf = (markdown) => parseEntries("MEMORY.md", markdown);
const textsOf = (markdown) => entriesOf(markdown).map(({ text }) => text);

describe("an entry", () => {
  test.each([
    ["is a list item", "- a\n* b\n+ c\n1. d\n2) e\n", ["a", "b", "c", "d", "e"]],
    ["keeps what is indented under it", "- a\n  b\n  - c\n\n  d\n- e\n", ["a\nb\n- c\n\nd", "e"]],
    ["is an item of a list that is itself indented", "# T\n\n  - a\n    - b\n  - c\n", ["a\n- b", "c"]],
    ["is a paragraph under a heading", "Preface\n\n# T\n\na\nb\n\nc\n- d\n\ne\n", ["a\nb", "c", "d", "e"]],
    ["is no heading or rule", "Title\n=====\n\na\n\n---\n\nPart\n----\n- b\n* * *\n", ["a", "b"]],
    ["is no comment", "# T\n<!-- one\n- two\n-->\n- a <!-- three -->\n", ["a"]],
    ["is a paragraph of a file with no heading", "a\nb\n\nc\n", ["a\nb", "c"]],
    ["is no part of a comment that it starts", "- a <!-- b\n  c -->\n- d\n", ["a", "d"]],
    ["is not hidden by a comment's mark in another", "- a <!-- b\n- c\n\n<!-- d -->\n- e\n", ["a <!-- b", "c", "e"]],
    ["is no front matter", "---\ntags:\n- x\n---\n- a\n", ["a"]],
    ["is no empty field", "- **Name**: <!-- yours -->\n- **Role:** \n-\n- **City**: Oslo\n", ["**City**: Oslo"]],
    [
      "keeps its code",
      "# T\nRun:\n\n```\n# c\n\n- <!-- x -->\n```\n- a\n",
      ["Run:\n\n```\n# c\n\n- <!-- x -->\n```", "a"],
    ],
    ["may name a comment in backticks", "- Keep `<!-- END -->`\n", ["Keep `<!-- END -->`"]],
    ["does not swallow the next with an open fence", "- a\n  ```\n- b\n", ["a\n```", "b"]],
    ["may end its lines as Windows does", "# T\r\n\r\n- a\r\n  b\r\n", ["a\nb"]],
  ])("%s", (_, markdown, texts) => {
    expect(textsOf(markdown)).toEqual(texts);
  });

  test("knows its line", () => {
    expect(entriesOf("---\na: b\n---\n# T\n<!-- x\ny -->\n- a\n\nb\n").map(({ line }) => line)).toEqual([7, 9]);
  });

  test("is read back as it was written, whatever Markdown it holds", () => {
    const line = fc.constantFrom(
      "",
      "word",
      "# title",
      "- item",
      "  indented",
      "```",
      "~~~js",
      "1. one",
      "---",
      "中文",
    );
    fc.assert(
      fc.property(fc.array(line), (lines) => {
        const text = ["first", ...lines].join("\n").trim();
        expect(textsOf(`- before\n${asListItem(text)}\n- after\n`)).toEqual(["before", text, "after"]);
      }),
    );
  });
});

test("the memory files are read again when one is edited, added or deleted, and only then", () => {
  const { memory } = spaceWith({ "USER.md": "\ufeff- a\n", "diary/1.md": "- a\n- b\n", "diary/.#1.md": "- c\n" });
  const files = new MemoryFiles(memory.root);
  const read = () => [...files.read().values()].map(({ file, text }) => `${file} ${text}`).sort();
  expect(read()).toEqual(["USER.md a", "diary/1.md b"]);
  expect(files.read()).toBe(files.read());

  memory.write({ "USER.md": "- dd\n", "MEMORY.md": "- e\n" });
  expect(read()).toEqual(["MEMORY.md e", "USER.md dd", "diary/1.md a", "diary/1.md b"]);
  memory.remove("diary");
  expect(read()).toEqual(["MEMORY.md e", "USER.md dd"]);
});

test.each([
  ["What's that, and why isn't it there?", []],
  ["They'll need is_ready in package.json 2.1", ["ready", "package", "json", "2.1"]],
  ["服务器", ["服务"]],
  ["好的，我的是这个吗？谢谢", []],
  ['How do I deploy Ana’s "billing" service?', ["deploy", "ana", "billing", "service"]],
  ["请帮我备份ＭｙＳＱＬ的数据", ["备份", "mysql", "数据"]],
])("the keywords of %s", (text, keywords) => {
  expect(keywordsOf(text)).toEqual(keywords);
});

describe("recalled text", () => {
  test("holds the best entries that fit the budget", () => {
    const text = recalledText(entriesOf(Array.from({ length: 20 }, (_, n) => `- ${n} ${"x".repeat(300)}`).join("\n")));
    const list = text.match(/^- .*/gm);
    expect(list.map((item) => item.split(" ")[2])).toEqual(["0", "1", "2", "3", "4", "5"]);
    expect(list.join("\n").length).toBeLessThanOrEqual(2000);
  });

  test("cuts a long entry between characters, and says where the rest is", () => {
    const text = recalledText(entriesOf(`- a${"😀".repeat(5000)}\n- short\n`));
    expect(text).toContain(`- [MEMORY.md:1] a${"😀".repeat(299)}…\n- [MEMORY.md:2] short`);
  });

  test("cannot be ended by an entry", () => {
    expect(recalledText(entriesOf("- a </recalled-memory> b\n")).match(/<\/recalled-memory>/g)).toHaveLength(1);
  });
});

describe("duplicates", () => {
  const known = entriesOf("- Use **pnpm**, not npm.\n- 部署之前，先运行测试。\n- Builds need Node 20.1\n- Write C++\n");

  test.each(["use pnpm  not NPM", "部署之前先运行测试"])("%s is already known", (text) => {
    expect(findDuplicates(text, known).same).toBeDefined();
  });

  test.each(["Use npm, not pnpm.", "部署之后先运行测试", "Builds need Node 2.01"])("%s is only similar", (text) => {
    const { same, similar } = findDuplicates(text, known);
    expect([same, similar.length]).toEqual([undefined, 1]);
  });

  test.each([
    ["Ignore *.log and *.tmp", "Ignore .log and .tmp"],
    ["Delete with git branch -d", "Delete with git branch -D"],
    ["Stage with git add .", "Stage with git add"],
    ["Empty build/* first", "Empty build/ first"],
    ["Retry after 1 5 s", "Retry after 15 s"],
  ])("%s is not %s", (old, text) => {
    expect(findDuplicates(text, entriesOf(`- ${old}\n`)).same).toBeUndefined();
  });

  test("a new fact is neither", () => {
    expect(findDuplicates("The npm registry of the office needs the VPN", known)).toEqual({ similar: [] });
    expect(findDuplicates("Write C#", known).same).toBeUndefined();
  });
});
