import fc from "fast-check";
import { parse as parseJsonc } from "jsonc-parser";
import { expect, test } from "vitest";
import { parse as parseYaml } from "yaml";
import { editManifest } from "../src/manifest/edit.js";

const edit = (format, text, keyPath, value) =>
  editManifest(`/dotfiles/wopal.config.${format}`, text, [{ keyPath: keyPath.split("."), value }]);

const B = { path: "~/b" };

test.each([
  [
    "yaml",
    "spaces:\n    a:   {path: x}  # mine\n\n# end\n",
    "spaces.b",
    B,
    "spaces:\n    a:   {path: x}  # mine\n    b:\n        path: ~/b\n\n# end\n",
  ],
  ["yaml", "spaces: # none\nhome: h", "spaces.b", B, "spaces: # none\n  b:\n    path: ~/b\nhome: h"],
  ["yaml", "spaces: {} # none\n", "spaces.2026", B, 'spaces: # none\n  "2026":\n    path: ~/b\n'],
  ["yaml", "# only this", "home", "h", "# only this\nhome: h\n"],
  ["yaml", "\uFEFFhome: a # why\r\n", "base", false, "\uFEFFhome: a # why\r\nbase: false\r\n"],
  ["yaml", "home: a   # why\n", "home", "b", "home: b   # why\n"],
  ["yaml", "drift:\n  heal: true\n# end\n", "drift.heal", undefined, "drift: {}\n# end\n"],
  ["yaml", "base: { mode: copy }\n", "base.ontology", "a", 'base: { mode: copy, ontology: "a" }\n'],
  [
    "yaml",
    "spaces:\n  a: &x {}\n  b:\n    <<: *x\n",
    "spaces.b.type",
    "t",
    "spaces:\n  a: &x {}\n  b:\n    <<: *x\n    type: t\n",
  ],
  [
    "json",
    '{\n\t"home": "h" // why\n}',
    "spaces.b",
    B,
    '{\n\t"home": "h", // why\n\t"spaces": {\n\t\t"b": {\n\t\t\t"path": "~/b"\n\t\t}\n\t}\n}',
  ],
  ["json", '{\n  "a": 1, // one\n  "b": 2 // two\n}', "b", undefined, '{\n  "a": 1 // one\n}'],
  ["ts", "export default { spaces: [] };", "spaces.b", B, 'export default { spaces: { b: { path: "~/b" } } };'],
  ["json", "", "home", "h", '{\n  "home": "h"\n}\n'],
  [
    "ts",
    "export default defineConfig({\r\n\tspaces: {\r\n\t\ta: {path:'x'}, // mine\r\n\t},\r\n})",
    "spaces.my-b",
    B,
    "export default defineConfig({\r\n\tspaces: {\r\n\t\ta: {path:'x'}, // mine\r\n\t\t'my-b': { path: '~/b' },\r\n\t},\r\n})",
  ],
  [
    "ts",
    "const spaces = {\n  // none\n};\nexport default { spaces } satisfies Config;",
    "spaces.b",
    B,
    'const spaces = {\n  // none\n  b: { path: "~/b" },\n};\nexport default { spaces } satisfies Config;',
  ],
  [
    "ts",
    "const all = { spaces: { ...made } };\nexport default all;",
    "spaces.b",
    B,
    'const all = { spaces: { ...made, b: { path: "~/b" } } };\nexport default all;',
  ],
])("an edit keeps every other byte: %s %j", async (format, text, keyPath, value, expected) => {
  expect(await edit(format, text, keyPath, value)).toBe(expected);
});

test.each([
  ["ts", "export default defineConfig({ spaces: make() });"],
  ["ts", "export default { ...shared };"],
  ["ts", "export default { spaces: {}, ...shared };"],
  ["ts", "const spaces = {}; spaces.a = {}; export default { spaces };"],
  ["ts", 'import spaces from "./spaces"; export default { spaces };'],
  ["ts", "export default merge({ spaces: {} });"],
  ["yaml", "ontologies: &all {}\nspaces: *all\n"],
])("%s %j cannot be edited, and the lines to add are given", async (format, text) => {
  await expect(edit(format, text, "spaces.b", B)).rejects.toMatchObject({
    code: "MANIFEST_NOT_EDITABLE",
    suggestion: expect.stringMatching(/under spaces:\n {2}b:\s.*path: "?~\/b/s),
  });
});

const OBJECT = `{ // KEEP
  "home": "h", /* one */ "a": { "a": 1, "b": {}, "c": [1,
    2] },
  "b": {
    "a": { "a": "x" }, // two
    // three
    "c": null
  }
}`;

const SAMPLES = [
  ["json", OBJECT, parseJsonc],
  [
    "ts",
    `export default ${OBJECT.replace("null", "null,")};`,
    (text) => new Function(text.replace("export default", "return"))(),
  ],
  ["yaml", OBJECT.replace("/* one */", "").replaceAll("//", "#"), parseYaml],
  [
    "yaml",
    "# KEEP\nhome: h\na:\n  a: |\n    text\n\n  b:   # one\n  c:\n  - 1\n  - k: 2\n    # two\nb: {a: {a: x},\n   c: 1, b: } # three",
    parseYaml,
  ],
];

function assign(target, [key, ...below], value) {
  if (below.length === 0) {
    return value === undefined ? delete target[key] : Object.assign(target, { [key]: structuredClone(value) });
  }
  if (target[key]?.constructor !== Object) {
    if (value === undefined) return;
    target[key] = {};
  }
  assign(target[key], below, value);
}

test.each(SAMPLES)("any edits of %s sample %# give the wanted values", async (format, sample, parse) => {
  const text = fc.oneof(
    fc.string(),
    fc.constantFrom("2026", "no", "~", "a: b # c", "it's \\", "one\ntwo", "$&", "工作"),
  );
  const keyPath = fc.array(fc.constantFrom("a", "b", "2026", "x/y z"), { minLength: 1, maxLength: 3 });
  const value = fc.oneof(
    fc.constant(undefined),
    text,
    fc.record({ a: text, b: fc.array(text, { maxLength: 2 }) }, { noNullPrototype: true }),
  );
  await fc.assert(
    fc.asyncProperty(fc.array(fc.record({ keyPath, value }), { maxLength: 5 }), fc.boolean(), async (edits, crlf) => {
      const saved = crlf ? sample.replaceAll("\n", "\r\n") : sample;
      const wanted = parse(saved);
      for (const { keyPath, value } of edits) assign(wanted, keyPath, value);
      const edited = await editManifest(`/wopal.config.${format}`, saved, edits);
      expect(parse(edited)).toEqual(wanted);
      expect(edited).toContain("KEEP");
      expect(edited).not.toMatch(crlf ? /(?<!\r)\n/ : /\r/);
    }),
    { numRuns: 150, seed: 1 },
  );
});
