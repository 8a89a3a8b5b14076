import { hostname } from "node:os";
import { afterEach, describe, expect, test, vi } from "vitest";
import { stringify } from "yaml";
import { findHome } from "../src/manifest/find.js";
import { loadManifest, loadManifestText } from "../src/manifest/load.js";
import { Folder, scratch } from "./support/world.js";

afterEach(() => vi.unstubAllEnvs());

function machine() {
  const root = new Folder(scratch());
  vi.stubEnv("HOME", root.root);
  for (const name of ["WOPAL_HOME", "WOPAL_CONFIG", "WOPAL_PROFILE"]) vi.stubEnv(name, undefined);
  const load = (manifest, { format = "yaml", ...flags } = {}) =>
    loadManifestText(
      root.path(`dotfiles/wopal.config.${format}`),
      typeof manifest === "string" ? manifest : stringify(manifest),
      flags,
    );
  const errors = async (manifest, options) => {
    const error = await load(manifest, options).catch((thrown) => thrown);
    expect(error.code, error.stack).toBe("MANIFEST_INVALID");
    for (const problem of error.problems) expect(problem.next).toBeTruthy();
    return error.message.split("\n").map((line) => line.replace(/^\S*wopal\.config\.\w+/, ""));
  };
  return { root, load, errors };
}

const ontologies = { team: { source: "acme/ontology" } };
const withSpace = (work) => ({ ontologies, spaces: { work: { path: "~/work", ...work } } });
const withTeam = (team) => ({ ontologies: { team: { source: "acme/ontology", ...team } } });
const withSpaces = (spaces) => ({ ontologies, spaces });
const named = (name) => withSpaces({ [name]: { path: "~/work" } });
const comparable = ({ path, placeOf, ...rest }) => rest;

const FULL = {
  ontologies: { team: { source: "acme/ontology", version: "^1.2", types: { data: { extends: "coding" } } } },
  spaces: {
    工作: {
      path: "~/my spaces/工作",
      type: "data",
      overlay: "./layers/work",
      skills: { sheet: "acme/skills@xlsx", pdf: { source: "git@example.com:acme/skills.git", path: "./a/pdf/" } },
      include: ["skill:plan"],
      dirs: ["labs/", "projects"],
      repos: { "projects/api": { url: "acme/api", branch: "main", description: "API" } },
      files: { "docs/team.md": "./team.md", "RULES.md": { template: "REGULATIONS.md" } },
      memory: "$HOME/memory",
    },
  },
  drift: { every: "2h", notify: ["./alert.sh", "./as-is"] },
};

test("fills in defaults and makes paths absolute", async () => {
  const { root, load } = machine();
  expect(await load(FULL)).toMatchObject({
    home: root.path(".wopal"),
    lockPath: root.path("dotfiles/wopal.lock"),
    base: { ontology: "team", mode: "symlink", declared: false },
    ontologies: [{ name: "team", version: "^1.2", types: [{ name: "data", extends: "coding" }], skipped: false }],
    spaces: [
      {
        path: root.path("my spaces/工作"),
        ontology: "team",
        overlays: [{ folder: root.path("dotfiles/layers/work") }],
        skills: [
          { name: "sheet", nameInSource: "xlsx", source: { lockName: "github.com/acme/skills" } },
          { name: "pdf", nameInSource: "pdf", path: "a/pdf", accept: [] },
        ],
        dirs: ["labs", "projects"],
        repos: [{ path: "projects/api", source: { url: "https://github.com/acme/api.git" }, branch: "main" }],
        files: [{ from: root.path("dotfiles/team.md") }, { path: "RULES.md", template: "REGULATIONS.md" }],
        memory: root.path("memory"),
      },
    ],
    drift: { everyMinutes: 120, heal: false, notify: [root.path("dotfiles/alert.sh"), "./as-is"] },
  });
});

test("every format gives the same manifest, however it was saved", async () => {
  const { root, load } = machine();
  const json = JSON.stringify(FULL, null, "\t");
  const texts = {
    yml: `---\n# note\n${stringify(FULL)}`,
    json: `// note\n${json.replace(/\n}$/, ",\n}")}`,
    ts: `import { defineConfig, type Config } from "wopal";\nconst all: Config = ${json};\nexport default defineConfig(all);`,
    mjs: `import { defineConfig } from "wopal";\nexport default defineConfig(await ${json});`,
    js: `module.exports = ${json};`,
  };
  const expected = comparable(await load(FULL));
  for (const [format, text] of Object.entries(texts)) {
    root.write({ [`dotfiles/saved.${format}`]: `\uFEFF${text.replaceAll("\n", "\r\n")}` });
    expect(comparable(await loadManifest({ config: root.path(`dotfiles/saved.${format}`) })), format).toEqual(expected);
  }
});

test("old line ends and a capital extension are read, and a look-alike space is named", async () => {
  const { root, load } = machine();
  expect((await load("version: 1\rhome: /srv/h\r", { format: "YAML" })).home).toBe("/srv/h");
  expect((await load('export default { home: "~/h" as string };', { format: "TS" })).home).toBe(root.path("h"));
  await expect(load("home:\u00A0a\nbase: false")).rejects.toMatchObject({
    suggestion: expect.stringContaining("no-break"),
  });
});

test.each([
  ["home:\u00A0/srv/h", "Line 1, column 6 holds a no-break space (U+00A0)"],
  ["spaces:\u00A0\n\n  work:\n    path: /w", "Line 1, column 8 holds a no-break space (U+00A0)"],
  ["spaces:\n  work:\n    path:\u202F/w", "Line 3, column 10 holds a no-break space (U+202F)"],
  ["version: 1\nhome\u200B: /h", "Line 2, column 5 holds an invisible character (U+200B)"],
  ["spaces:\n\u00A0\u00A0work: {}", "Line 2, column 1 holds a no-break space (U+00A0)"],
  ["version: 1\nhome\uFF1A/h", "Line 2, column 5 holds a character that looks like a colon (U+FF1A)"],
  ["h\u043Eme: /h", "Line 1, column 2 holds a Cyrillic or Greek letter (U+043E)"],
])("the look-alike character in %j is named", async (text, hint) => {
  await expect(machine().load(text)).rejects.toMatchObject({ suggestion: expect.stringContaining(hint) });
});

test("a look-alike character is allowed in a path, and is not blamed for another error", async () => {
  const { load } = machine();
  expect((await load("home: /srv/a\u00A0b")).home).toBe("/srv/a\u00A0b");
  const error = await load("hom: /h # a\u00A0b").catch((thrown) => thrown);
  expect(error.suggestion).toMatch(/^Did you mean/);
});

test("keys and values keep their spelling", async () => {
  const { root, load } = machine();
  const manifest = await load(`
home: ~
ontologies:
  no: { source: a/b, version: 1.10 }
  2026: { source: a/c, ref: 0123456 }
  null: { source: a/d, ref: 1234e56 }
spaces:
  007: { path: /srv/007, ontology: no, type: true, dirs: [2026, 1.50] }`);
  expect(manifest.home).toBe(root.root);
  expect(Object.fromEntries(manifest.ontologies.map((o) => [o.name, o.version ?? o.ref]))).toEqual({
    no: "1.10",
    2026: "0123456",
    null: "1234e56",
  });
  expect(manifest.spaces).toMatchObject([{ name: "007", ontology: "no", type: "true", dirs: ["2026", "1.50"] }]);
  const json = await load('{"ontologies": {"a": {"source": "a/b", "version": 1.10}}}', { format: "json" });
  expect(json.ontologies[0].version).toBe("1.10");
});

test.each(["", "# nothing yet\n", "ontologies:\nspaces:\ndrift:\nbase:\n", "spaces: {}"])(
  "%j is empty",
  async (text) => {
    expect(await machine().load(text)).toMatchObject({ ontologies: [], spaces: [], base: undefined, drift: undefined });
  },
);

test("anchors and merges are shared by 1,000 spaces", async () => {
  const spaces = Array.from({ length: 1000 }, (_, n) => `  s${n}: { <<: *like, path: ~/s/${n} }`);
  const text = `${stringify({ ontologies })}spaces:\n  a: &like { path: ~/a, type: coding }\n${spaces.join("\n")}`;
  const { root, load } = machine();
  expect((await load(text)).spaces[1000]).toMatchObject({ name: "s999", type: "coding", path: root.path("s/999") });
});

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

describe("when", () => {
  const skipped = (items) => items.filter((item) => item.skipped).map(({ name }) => name);
  const manifest = {
    ontologies: { secret: { source: "a/secret" }, team: { source: "a/team" }, unused: { source: "a/unused" } },
    spaces: {
      job: { path: "~/w", ontology: "secret", when: { profile: ["work"] } },
      elsewhere: { path: "~/w", ontology: "team", when: { os: [process.platform], host: ["no-such-*"] } },
      here: { path: "~/h", ontology: "team", when: { host: [`${hostname().slice(0, 2).toUpperCase()}*`] } },
    },
  };

  test("skips spaces, and the ontologies that only they use", async () => {
    const loaded = await machine().load(manifest);
    expect(skipped(loaded.spaces)).toEqual(["job", "elsewhere"]);
    expect(skipped(loaded.ontologies)).toEqual(["secret"]);
    expect(loaded.base.ontology).toBe("team");
  });

  test("a declared base keeps its ontology in use", async () => {
    const { load } = machine();
    expect(skipped((await load({ ...manifest, base: { ontology: "secret" } })).ontologies)).toEqual([]);
    expect((await load({ ...manifest, base: false })).base).toBeUndefined();
  });

  test("the profile is the flag, else the variable, else the one remembered", async () => {
    const { root, load } = machine();
    const manifests = { [root.path("dotfiles/wopal.config.yaml")]: { profile: "work", holdings: {} } };
    root.write({ ".wopal/reconcile/state.json": JSON.stringify({ version: 1, manifests }) });
    expect(skipped((await load(manifest)).spaces)).toEqual(["elsewhere"]);
    vi.stubEnv("WOPAL_PROFILE", "home");
    expect((await load(manifest)).profile).toBe("home");
    expect((await load(manifest, { profile: "lab" })).profile).toBe("lab");
    expect((await load(manifest, { profile: "" })).profile).toBeUndefined();
  });
});

test("a command that needs no manifest takes only its home", async () => {
  const { root } = machine();
  root.write({ "d/wopal.config.yaml": "home: ./h\nspaces: 3" });
  const config = root.path("d");
  expect(await findHome({ config })).toBe(root.path("d/h"));
  vi.stubEnv("WOPAL_HOME", "~/from-env");
  expect(await findHome({ config })).toBe(root.path("from-env"));
  expect(await findHome({ config, home: root.path("flag") })).toBe(root.path("flag"));
});
