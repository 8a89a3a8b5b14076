import { afterEach, expect, test, vi } from "vitest";
import { loadManifest } from "../src/manifest/load.js";
import { FULL, machine, named, ontologies, withSpace, withSpaces, withTeam } from "./support/manifests.js";

afterEach(() => vi.unstubAllEnvs());

test("all errors come at once, in the order of their lines", async () => {
  const text = `ontologies:
  team:
    sorce: acme/ontology
spaces:
  work:
    path: $WORK/x
    dirs:
      - labs
      - ../out
    ontology: taem
  blog: ~/blog
base: { mode: link }`;
  const { errors, load } = machine();
  expect(await errors(text)).toEqual([
    ":2  ontologies.team.source: this key is missing",
    ":3  ontologies.team.sorce: unknown key",
    ":6  spaces.work.path: the variable $WORK does not expand here",
    ':9  spaces.work.dirs.1: "../out" is not a path inside the space',
    ':10  spaces.work.ontology: the manifest declares no ontology "taem"',
    ":11  spaces.blog: must be a map of keys",
    ':12  base.mode: "link" is not one of the choices',
  ]);
  await expect(load(text)).rejects.toMatchObject({ suggestion: expect.stringMatching(/mean "source".*mean "team"/s) });
});

const bomb = Array.from({ length: 9 }, (_, n) => `k${n + 1}: &k${n + 1} [${`*k${n},`.repeat(9)}]`).join("\n");

test.each([
  [withSpaces({ a: { path: "~/a" }, b: { path: "~/a/b" } }), 'b.path: ~/a/b lies inside the folder of space "a"'],
  [withSpaces({ b: { path: "~/a/b" }, a: { path: "~/a" } }), 'a.path: ~/a contains the folder of space "b"'],
  [withSpaces({ a: { path: "~/a" }, b: { path: "~/A/" } }), 'is also the folder of space "a"'],
  [withSpaces({ a: { path: "~/a" }, A: { path: "~/b" } }), "only by case"],
  [withSpaces({ a: { path: "~/a", memory: "./m" }, b: { path: "~/b", memory: "./m" } }), 'memory of space "a"'],
  [withSpace({ path: "~/.wopal/work" }), "lies inside the home"],
  [withSpace({ path: "~" }), "contains the home"],
  [withSpace({ path: "~bob/work" }), "your own home folder"],
  [withSpace({ path: "" }), "must not be empty"],
  [withSpace({ path: ["a"] }), "must be text"],
  [withSpace({ dirs: "labs" }), "must be a list"],
  [withSpace({ dirs: ["/etc"] }), "not a path inside"],
  [withSpace({ dirs: ["~/labs"] }), "not a path inside"],
  [withSpace({ dirs: ["a/.GIT/hooks"] }), "git's own"],
  [withSpace({ dirs: [".wopal/rules"] }), "worktree"],
  [withSpace({ dirs: ["a/b"], repos: { a: "a/b" } }), 'inside the repository "a"'],
  [withSpace({ repos: { a: "a/b", "./a/": "a/c" } }), "has the same path"],
  ...[".", "a/../../b", "/a"].flatMap((path) => [
    [withSpace({ repos: { [path]: "a/b" } }), "not a path inside"],
    [withSpace({ files: { [path]: "./a" } }), "not a path inside"],
  ]),
  [withSpace({ dirs: ["../labs"] }), "not a path inside"],
  [withTeam({ ref: "--upload-pack=x" }), "cannot be the name"],
  [withSpace({ repos: { a: "builtin:starter" } }), "not a repository"],
  [withSpace({ repos: { a: null } }), "must be text, or a map"],
  [withSpace({ repos: { a: { url: "a/b", branch: "--upload-pack=x" } } }), "cannot be the name of a branch"],
  [withSpace({ dirs: ["a/b"], files: { a: "./a" } }), 'inside the file "a"'],
  [withSpace({ files: { ".wopal-space/structure.md": "./a" } }), "STRUCTURE.md itself"],
  [withSpace({ files: { "a.md": "~/work/a.md" } }), "copy of itself"],
  [withSpace({ files: { "a.md": { template: "../../x" } } }), "inside the templates folder"],
  [withSpace({ files: { ".wopal-space/memory/USER.md": "./a" }, memory: "./m" }), "is a link"],
  [withSpace({ memory: "~/work/.wopal-space/memory" }), "lies inside .wopal-space"],
  [withSpace({ memory: "./l/m", overlay: "./l" }), "spaces.work.overlay"],
  [withSpace({ overlay: "." }), "contains the manifest"],
  [withSpace({ overlay: "~/work/.wopal" }), "is also .wopal"],
  [withSpace({ skills: { a: { source: "a/b", path: "../a" } } }), "inside the skill's repository"],
  [withSpace({ include: ["pdf"] }), "not <kind>:<name>"],
  [withSpace({ include: ["skills:pdf"] }), "not a kind"],
  [withSpace({ include: ["path:../x"] }), "inside the ontology"],
  [withSpace({ include: ["skill:a"], exclude: ["skill:a"] }), "also in `include`"],
  [withSpace({ when: { os: ["macos"] } }), "not one of the choices"],
  [withSpace({ constructor: 1 }), "unknown key"],
  ...["a b", "a/b", "a\u001b[2J"].map((name) => [named(name), "only letters"]),
  ...["-a", ".a"].map((name) => [named(name), "cannot start"]),
  ...["a..b", "a.", "a.lock"].map((name) => [named(name), "git allows no"]),
  ...["__proto__", "constructor"].map((name) => [named(name), "reserved"]),
  [named("a".repeat(200)), "at most"],
  [{ spaces: { a: { path: "~/a" } } }, "declares no ontology"],
  [{ ...withSpace({}), ontologies: { ...ontologies, b: { source: "a/b" } } }, "when there are several"],
  [withTeam({ ref: "main", version: "1" }), "exclude each other"],
  [withTeam({ version: "latest" }), "not a range"],
  [withTeam({ source: "builtin:starter", ref: "main" }), "has no ref"],
  [withTeam({ source: "ext::sh -c id" }), "can run a program"],
  [withTeam({ types: { common: { extends: "coding" } } }), "the ontology's main"],
  [withTeam({ types: { c: { extends: "a" }, a: { extends: "b" }, b: { extends: "a" } } }), "in a loop with b"],
  ...["0m", "90", "1.5h", "99d"].map((every) => [{ drift: { every } }, "not a time"]),
  [{ drift: { heal: "no" } }, "true or false"],
  [{ version: 2 }, "reads format 1"],
  [{ $import: "./other.yaml" }, "unknown key"],
  ["- a", "must be a map"],
  ["home: a\nhome: b", ':2: the key "home" is already on line 1'],
  ["spaces:\n\ta: 1", ":2: it is not valid YAML"],
  ["a: 1\n<<<<<<< HEAD\n", ":2: this line is a merge conflict marker"],
  ["h\0o\0", "not UTF-8"],
  ["```yaml\nhome: a\n```", ":1: this line is a Markdown code fence"],
  ["spaces: &a { a: *a }", "no earlier anchor"],
  [`k0: &k0 x\n${bomb}`, "aliases repeat"],
])("refusal %#: %j", async (manifest, message) => {
  expect(await machine().errors(manifest)).toEqual([expect.stringContaining(message)]);
});

test.each([
  ["json", '{\n"spaces": {\n"a": { "path": "a" "type": "b" }}}', ":3: it is not valid JSON: comma expected"],
  ["json", '{"spaces":\n{},\n"basis": false}', ":3  basis: unknown key"],
  ["json", "[".repeat(10_000), "nested too deeply"],
  ["ts", "export const a = 1;", "no default export"],
  ["ts", "const a = 1;\nexport default {{;", ":2: it failed to run"],
  ["ts", 'const a = 1;\n\nthrow new Error("no");', ":3: it failed to run: no"],
  ["ts", 'import a from "./gone";\nexport default a;', "Cannot find module './gone'"],
  ["ts", "const a: any = {}; a.spaces = a; export default a;", "hold themselves"],
  ["ts", "export default () => ({});", "must be a map"],
  ["ts", "export default { spaces: new Map() };", "spaces: must be a map"],
])("refusal in %s %#", async (format, text, message) => {
  expect(await machine().errors(text, { format })).toEqual([expect.stringContaining(message)]);
});

test("a wrong value at any key is at worst a manifest error", async () => {
  const { load } = machine();
  const all = { ...FULL, home: "~/h", base: { ontology: "team" }, drift: { ...FULL.drift, when: { host: ["a"] } } };
  const variants = (value) => [
    ...[null, true, 1, "", "\0", "[", [], [null], {}, { x: 1 }],
    ...Object.entries(typeof value === "object" ? value : {}).flatMap(([key, inner]) =>
      variants(inner).map((wrong) => Object.assign(structuredClone(value), { [key]: wrong })),
    ),
  ];
  const crashes = [];
  for (const variant of variants(all)) {
    await load(JSON.stringify(variant), { format: "json" }).catch((error) => {
      if (error.code !== "MANIFEST_INVALID") crashes.push(error.stack);
    });
  }
  expect(crashes).toEqual([]);
});

test("an oversized manifest is refused", async () => {
  const { root, errors } = machine();
  const spaces = Object.fromEntries(Array.from({ length: 5001 }, (_, n) => [`s${n}`, { path: `~/${n}` }]));
  expect(await errors(JSON.stringify({ spaces }), { format: "json" })).toEqual([
    ":1  spaces: there are over 5,000 spaces",
  ]);
  root.write({ "big.yaml": "#".repeat(6 << 20) });
  await expect(loadManifest({ config: root.path("big.yaml") })).rejects.toThrow("over 5 MB");
});

test("overlaps are seen through links", async () => {
  const { root, errors } = machine();
  root.write({ "real/keep": "", alias: { link: "real" }, loop: { link: "loop" } });
  expect(
    await errors(withSpaces({ a: { path: "~/real/a" }, b: { path: "~/alias/a" }, c: { path: "~/loop" } })),
  ).toEqual([expect.stringContaining("is also the folder")]);
});
