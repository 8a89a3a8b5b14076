import { hostname } from "node:os";
import { afterEach, describe, expect, test, vi } from "vitest";
import { stringify } from "yaml";
import { findHome } from "../src/manifest/find.js";
import { loadManifest } from "../src/manifest/load.js";
import { FULL, machine, ontologies } from "./support/manifests.js";

afterEach(() => vi.unstubAllEnvs());

const comparable = ({ path, placeOf, ...rest }) => rest;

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
