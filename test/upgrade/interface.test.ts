import { execFileSync, spawnSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { Folder, scratch } from "../support/world.js";
import { helpTree, lost, schemaFacts } from "./facts.js";
import { CURRENT, install, packageOf, RELEASES } from "./releases.js";

async function commandsOf(folder) {
  const tree = await helpTree(folder);
  return tree.flatMap(({ words, takes }) => ["", ...takes].map((taken) => ["wopal", ...words, taken].join(" ").trim()));
}

function schemasOf(folder) {
  const files = new Folder(folder).folder("schemas");
  const schemas = Object.fromEntries(files.list().map((name) => [name, JSON.parse(files.read(name))]));
  return files.list().flatMap((name) => schemaFacts(schemas, name));
}

/** What a project that depends on the package can run and import. */
function exportsOf(folder) {
  const project = new Folder(scratch());
  const installed = project.folder("node_modules/wopal");
  install(folder, installed.root);
  const { bin, exports } = JSON.parse(installed.read("package.json"));
  const script = `for (const [name, value] of Object.entries(await import("wopal"))) console.log(typeof value, name)`;
  const values = execFileSync(process.execPath, ["--input-type=module", "--eval", script], { cwd: project.root });
  const declarations = Object.keys(installed.snapshot()).filter((path) => path.endsWith(".d.ts"));
  const types = declarations.flatMap((path) => installed.read(path).match(/(?<=^export (type|interface) )\w+/gm) ?? []);
  const facts = [
    ...Object.entries(bin).map(([name, path]) => `program ${name} at ${path}`),
    ...Object.keys(exports).map((path) => `entry ${path}`),
    ...String(values).trim().split("\n"),
  ];
  return { project, types, facts };
}

describe.each(RELEASES)("what the release %s offers", (release) => {
  test("every command, argument, flag and choice", async () => {
    const [released, current] = await Promise.all([packageOf(release), CURRENT].map(commandsOf));

    expect(released).toEqual(expect.arrayContaining(["wopal skills install -y", 'wopal init --format "json"']));
    expect(lost(released, current)).toEqual([]);
  });

  test("every key and constant of the schemas", () => {
    const released = schemasOf(packageOf(release));

    expect(released).toContain("manifest.schema.json.spaces.*.repos.*.branch may be a string");
    expect(lost(released, schemasOf(CURRENT))).toEqual([]);
  });

  test("every export, types included", () => {
    const [released, { facts, project }] = [packageOf(release), CURRENT].map(exportsOf);

    expect([...released.facts, ...released.types]).toEqual(expect.arrayContaining(["function defineConfig", "Config"]));
    expect(lost(released.facts, facts)).toEqual([]);

    project.write({ "uses.mts": `export type { ${released.types.join(", ")} } from "wopal";\n` });
    const compile = ["--noEmit", "--module", "nodenext", "uses.mts"];
    const { stdout, status } = spawnSync(`${CURRENT}/node_modules/.bin/tsc`, compile, { cwd: project.root });
    expect(status, String(stdout)).toBe(0);
  });
});
