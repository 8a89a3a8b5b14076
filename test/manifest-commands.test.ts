import { spawnSync } from "node:child_process";
import { resolve } from "node:path";
import { Ajv } from "ajv";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { World } from "./support/world.js";

const TSC = resolve(import.meta.dirname, "../node_modules/.bin/tsc");
const TRAP = 'require("node:fs").writeFileSync(process.env.HOME + "/ran", "");';

const found = async (world, options, words = "validate") => {
  const { data, error } = await world.json(words, options);
  return data?.manifest ?? error.code;
};

function remember(world, home, manifests) {
  const entries = Object.entries(manifests).map(([path, space]) => [
    world.path(path),
    { holdings: { "space:work": { path: world.path(space), written: {} } } },
  ]);
  world.write({
    [`${home}/reconcile/state.json`]: JSON.stringify({ version: 1, manifests: Object.fromEntries(entries) }),
  });
}

test("init writes a TypeScript manifest that an editor can check with nothing installed", async () => {
  const world = new World();
  expect(await world.wopal("init")).toContain("Next: wopal apply\n");
  expect(await world.wopal("validate")).toContain("1 ontology, 1 space");
  expect(world.list()).toEqual(["dotfiles"]);

  const text = world.dotfiles.read("wopal.config.ts");
  expect(text).toContain('type: "coding"');
  world.dotfiles.write({ "typo.ts": text.replace("type:", "tpye:") });
  const { stdout } = spawnSync(TSC, ["--noEmit", "--strict", "wopal.config.ts", "typo.ts"], {
    cwd: world.dotfiles.root,
  });
  expect(String(stdout).trim()).toMatch(/^typo\.ts.*'tpye'.*$/);

  const before = world.files();
  expect((await world.json("init --format yaml")).error.code).toBe("MANIFEST_EXISTS");
  expect(world.files()).toEqual(before);
});

test.each(["yaml", "json"])("init points a %s manifest at its schema, with no machine path", async (format) => {
  const world = new World();
  await world.wopal(["init", "--format", format, "--source", "acme/team.git", "--path", world.path("my work")]);
  const text = world.dotfiles.read(`wopal.config.${format}`);
  const schema = JSON.parse(world.dotfiles.read(/\$schema\W+?(\.\/[\w.]+)/.exec(text)[1]));
  expect(new Ajv({ allowUnionTypes: true }).validate(schema, parse(text))).toBe(true);
  expect(parse(text)).toMatchObject({
    ontologies: { team: {} },
    spaces: { work: { path: "~/my work", type: "common" } },
  });
});

test("init names a bad flag and writes nothing", async () => {
  const world = new World();
  expect((await world.json("init --source nonsense --path ~")).error.message).toMatch(/^--source: .*\n--path: /);
  expect(world.dotfiles.list()).toEqual([]);
});

test("validate reports missing local files and a damaged lock together", async () => {
  const world = new World().declare({
    team: { source: "acme/team" },
    spaces: { work: { overlay: "./layer", files: { "a.md": "./a.md" } } },
  });
  world.dotfiles.write({ layer: "a file", "wopal.lock": '{"version": 1,' });
  const { error, code } = await world.json("validate");
  expect(error.message).toMatch(/overlay: .* is not a folder\n.*a\.md does not exist\n.*wopal\.lock: .*cut short/);
  expect(code).toBe(1);
});

test("a script imports its neighbours, prints beside the JSON, and is cached in the home without its token", async () => {
  const world = new World();
  world.write({ ".wopal/reconcile/keep": "" });
  world.dotfiles.write({
    "wopal.config.ts":
      'import { team } from "./team";\nconsole.log("hello");\nexport default { ontologies: { team } };',
    "team.ts": 'export const team = { source: "https://me:s3cret@example.com/team" };',
  });
  const { stdout, stderr } = await world.run("validate --json");
  expect([JSON.parse(stdout).data.ontologies.total, stderr]).toEqual([1, "hello\n"]);
  const cache = world.home.folder("reconcile/cache/manifests");
  expect(cache.list().map((name) => cache.read(name).includes("s3cret"))).toEqual([false]);
  expect(world.dotfiles.list()).toEqual(["team.ts", "wopal.config.ts"]);

  world.dotfiles.write({ "wopal.config.ts": "export default {};" });
  expect((await world.json("validate")).data.ontologies.total).toBe(0);
});

test("the manifest is the flag's, the variable's, the nearest, or the home's only one", async () => {
  const world = new World().write({ "a/wopal.config.yaml": "", "a/deep/keep": "", "b/wopal.config.json": "{}" });
  const [a, b] = [world.path("a/wopal.config.yaml"), world.path("b/wopal.config.json")];
  const env = { WOPAL_CONFIG: b };
  expect(
    await Promise.all([
      found(world, { env }, `validate --config ${a}`),
      found(world, { env, cwd: "a" }),
      found(world, { cwd: "a/deep" }),
      found(world),
    ]),
  ).toEqual([a, b, a, "MANIFEST_NOT_FOUND"]);

  remember(world, ".wopal", { [a]: "spaces/a", "gone/wopal.config.ts": "spaces/gone" });
  expect(await found(world)).toBe(a);
  remember(world, ".wopal", { [a]: "spaces/a", [b]: "spaces/b" });
  world.write({ "a/wopal.config.ts": "" });
  expect(await Promise.all([found(world), found(world, { cwd: "a" })])).toEqual(Array(2).fill("MANIFEST_AMBIGUOUS"));
});

test.each([
  [".config/config.js", TRAP],
  [".config/config.json", "{ not JSON"],
  ["package.json", "{ not JSON"],
  ["package.json", '{ "cosmiconfig": { "searchPlaces": ["trap.js"], "mergeSearchPlaces": false } }'],
  ["package.json", '{ "cosmiconfig": { "loaders": {} } }'],
  ["package.json", '{ "$import": "trap.js" }'],
])("cosmiconfig's own settings in %s are ignored: %s", async (name, text) => {
  const world = new World();
  world.write({ "team/wopal.config.yaml": "version: 1", "team/trap.js": TRAP, [`team/${name}`]: text });
  expect(await found(world, { cwd: "team" })).toBe(world.path("team/wopal.config.yaml"));
  expect(world.exists("ran")).toBe(false);
});

test("a manifest that is not a readable file is reported, and the one above it does not apply", async () => {
  const world = new World();
  world.write({
    "team/wopal.config.yaml": "version: 1",
    "team/dangling/wopal.config.yaml": { link: "gone" },
    "team/device/wopal.config.yaml": { link: "/dev/null" },
  });
  for (const cwd of ["team/dangling", "team/device"]) expect(await found(world, { cwd })).toBe("MANIFEST_NOT_FOUND");
});

test("--config takes any name of a known format, and runs no other file", async () => {
  const world = new World();
  world.write({ "team/package.json": '{ "unknown": 1 }', "team/trap.cjs": TRAP });
  for (const name of ["package.json", "trap.cjs"]) {
    expect(await found(world, { cwd: "team" }, `validate --config ${name}`)).toBe("MANIFEST_INVALID");
  }
  expect(world.exists("ran")).toBe(false);
});

test("a project cloned inside a space never has its code run", async () => {
  const world = new World();
  const project = "spaces/work/projects/api";
  world.write({
    "dotfiles/wopal.config.yaml": "home: ~/custom",
    "custom/ontologies/team/wopal.config.js": TRAP,
    "spaces/work/.wopal/.git": `gitdir: ${world.path("custom/ontologies/team/.git/worktrees/work")}\n`,
    [`${project}/wopal.config.js`]: TRAP,
    [`${project}/.config/config.js`]: TRAP,
    [`${project}/.wopal/.git`]: "gitdir: ../.git/modules/.wopal\n",
    "outside/wopal.config.js": TRAP,
    "spaces/work/linked": { link: world.path("outside") },
  });
  remember(world, "custom", { "dotfiles/wopal.config.yaml": "spaces/work" });
  const env = { WOPAL_HOME: world.path("custom") };
  expect(
    await Promise.all([
      found(world, { cwd: project }),
      found(world, { cwd: "spaces/work/linked", env: { PWD: world.path("spaces/work/linked") } }),
      found(world, { cwd: "custom/ontologies/team", env }),
    ]),
  ).toEqual(Array(3).fill(world.path("dotfiles/wopal.config.yaml")));

  world.remove("custom/reconcile");
  expect(await found(world, { cwd: project })).toBe("MANIFEST_NOT_FOUND");

  world.write({
    "spaces/work/.wopal": null,
    "custom/config/settings.jsonc": JSON.stringify({ spaces: { work: { path: world.path("spaces/work") } } }),
  });
  expect(await found(world, { cwd: project, env })).toBe("MANIFEST_NOT_FOUND");
  expect(world.exists("ran")).toBe(false);
});
