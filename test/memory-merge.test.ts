import fc from "fast-check";
import { expect, test } from "vitest";
import { parseEntries } from "../src/memory/entries.js";
import { mergeMemory } from "../src/memory/merge.js";

/** `|` is a line break. */
const file = (text) => (text === undefined ? undefined : `${text.replaceAll("|", "\n")}\n`);

test.each([
  ["both add", "# M||- a", "# M||- a|- b", "# M||- a|- c", "# M||- a|- c|- b"],
  ["both make the file", undefined, "# Day||- a", "# Day||- b", "# Day||- b|- a"],
  ["both add the same, at different places", "- a", "- x|- a|- y", "- a|- x", "- a|- x|- y"],
  ["the same text under two headings", "# M", "# M|## A|- yes", "# M|## B|- yes", "# M|## B|- yes||## A|- yes"],
  ["an entry stays under its heading", "# M|- a", "# M|- a|- b", "# M|- a|# N|- c", "# M|- a|- b||# N|- c"],
  ["one new heading at two places", "- a", "# N|- b|- a", "- a|# N|- c", "# N|- b|- a|# N|- c"],
  ["both edit one entry", "- a|  1|  2", "- a|  x|  2", "- a|  1|  y", "- a|  1|  y|- a|  x|  2"],
  ["an edit and a deletion", "- a|- b", "- a2|- b", "- b", "- a2|- b"],
  ["a move and a deletion", "- a|- b|- c", "- b|- c|- a", "- b|- c", "- b|- c"],
  ["a deleted file gains an entry", "# Day||- a", undefined, "# Day||- a|- b", "# Day||- b"],
  ["a deleted file loses an entry", "# Day||- a|- b", "# Day||- a", undefined, undefined],
  ["paragraphs stay apart", "# M", "# M|one", "# M|two", "# M|two||one"],
  ["comments stay whole", "# M", "# M|<!--|a|-->", "# M|<!--|b|-->", "# M|<!--|b|-->||<!--|a|-->"],
  ["a comment stays in its entry", "- a <!--|x|-->|- b", "- a <!--|x|-->|- c", "- b", "- c"],
  ["a heading in code is none", "# M", "# M||```|# x|- y|```", "# M|- y", "# M|- y||```|# x|- y|```"],
  ["front matter", "---|a: 1|---|- a", "---|a: 2|---|- a", "---|a: 1|---|- a|- b", "---|a: 2|---||- a|- b"],
])("%s", (_, base, ours, theirs, merged) => {
  expect(mergeMemory(file(base), file(ours), file(theirs))).toBe(file(merged));
});

test("the remote's line ends and byte order mark stay, and a missing last line break is no edit", () => {
  expect(mergeMemory("- a", "- a\n- b", "\uFEFF- a\r\n- c\r\n")).toBe("\uFEFF- a\r\n- c\r\n- b\r\n");
});

test("whatever two files hold, a merge drops no line that either side added", () => {
  const starts = ["- ", "  ", "# ", "", "1. ", "<!-- ", "--> ", "``` ", "    - ", "> ", "\t"];
  const shapes = fc.array(fc.oneof(fc.constantFrom(...starts), fc.constantFrom("\n", "---\n", "```\n", "-\n")));
  const named = (side, lines) =>
    lines.map((line, n) => (line.endsWith("\n") ? line : `${line}${side}${n}.\n`)).join("");
  fc.assert(
    fc.property(shapes, shapes, shapes, (common, ours, theirs) => {
      const base = named("base", common);
      const sides = [base + named("ours", ours), named("theirs", theirs) + base];
      const merged = mergeMemory(base, ...sides);
      for (const word of sides.join("").match(/(ours|theirs)\d+\./g) ?? []) expect(merged).toContain(word);
    }),
    { numRuns: 300 },
  );
});

const SHAPES = [
  (word) => `- ${word}`,
  (word) => `- ${word}\n  more of it\n\n  - and a detail`,
  (word) => `\n${word} as a paragraph\n`,
  (word) => `- ${word} 数据库\n  \`\`\`\n  # code\n  \`\`\``,
  (word) => `\n## About ${word.length}\n\n- ${word}`,
];

const entriesOf = (text) => parseEntries("", text ?? "");
const wordsOf = (text) => entriesOf(text).map((entry) => /^w\d+/.exec(entry.text)[0]);

/** A machine's file, and the version that it last shared with the remote. */
class Copy {
  constructor(remote) {
    Object.assign(this, { remote, text: remote.text, base: remote.text });
  }

  sync() {
    this.remote.text = mergeMemory(this.base, this.text, this.remote.text);
    // A sync that is killed after its push is merged again, which must bring back nothing and drop nothing.
    const again = mergeMemory(this.base, this.text, this.remote.text);
    expect(new Set(wordsOf(again))).toEqual(new Set(wordsOf(this.remote.text)));
    this.text = this.remote.text;
    this.base = this.text;
  }

  /** Puts `added` above the entry at `position` or at the end; with `replaces`, in that entry's place. Gives what it removed. */
  edit(position, added, replaces) {
    const lines = (this.text ?? "# Memory\n").split("\n");
    const entries = entriesOf(this.text);
    const entry = entries[position % (entries.length + 1)];
    const length = entry && replaces ? entry.text.split("\n").length : 0;
    lines.splice(entry ? entry.line - 1 : lines.length - 1, length, ...(added ? [added, ""] : [""]));
    this.text = lines.join("\n");
    return length > 0 ? /^w\d+/.exec(entry.text) : [];
  }
}

test("machines that add, edit and delete entries converge on exactly the entries that nobody removed", () => {
  const action = fc.record({
    machine: fc.nat(2),
    kind: fc.constantFrom("add", "add", "add", "edit", "edit", "delete", "sync", "sync", "delete file"),
    position: fc.nat(20),
    shape: fc.constantFrom(...SHAPES),
  });
  fc.assert(
    fc.property(fc.array(action, { maxLength: 60, size: "max" }), (actions) => {
      const remote = { text: undefined };
      const machines = [0, 1, 2].map(() => new Copy(remote));
      const expected = new Map();
      for (const [n, { machine, kind, position, shape }] of actions.entries()) {
        const copy = machines[machine];
        let removed = [];
        if (kind === "sync") {
          copy.sync();
        } else if (kind === "delete file") {
          removed = wordsOf(copy.text);
          copy.text = undefined;
        } else {
          const added = kind === "delete" ? undefined : shape(`w${n}`);
          removed = copy.edit(position, added, kind !== "add");
          if (added) expected.set(`w${n}`, entriesOf(`# M\n${added}`)[0].text);
        }
        for (const word of removed) expected.delete(word);
      }
      for (const copy of [...machines, ...machines]) copy.sync();

      expect(new Set(machines.map(({ text }) => text)).size).toBe(1);
      const texts = entriesOf(remote.text).map(({ text }) => text);
      expect(texts.sort()).toEqual([...expected.values()].sort());
    }),
    { numRuns: 100 * Number(process.env.WOPAL_TEST_RUNS ?? 1) },
  );
});
