import { resolve } from "node:path";
import fg from "fast-glob";
import { expect, test } from "vitest";
import schema from "../schemas/manifest.schema.json";
import { loadManifestText } from "../src/manifest/load.js";
import { Folder, scratch } from "./support/world.js";

const MAPS = [schema, ...Object.values(schema.definitions)].filter(({ properties }) => properties);
const project = new Folder(resolve(import.meta.dirname, ".."));

test("the reference has a table of each map's keys, as in the schema", () => {
  const tables = project.read("docs/manifest.md").match(/^\| Key \|.*\n(\|.*\n)+/gm);
  const documented = tables.map((table) => [...table.matchAll(/^\| `([^`]+)`/gm)].map(([, key]) => key).join(" "));
  const declared = MAPS.map((map) => Object.keys(map.properties).join(" "));
  expect(documented.sort()).toEqual(declared.sort());
});

test("every key has a description for editors", () => {
  const keys = MAPS.flatMap((map) => Object.entries(map.properties));
  const described = (key) => (schema.definitions[key.$ref?.split("/").at(-1)] ?? key).description;
  expect(keys.filter(([, key]) => !described(key))).toEqual([]);
});

const MANIFEST_BLOCK = {
  yaml: /^(ontologies|spaces|drift|base):/m,
  ts: /defineConfig\(/,
  json: /^ {2}"(ontologies|spaces)": \{$/m,
};

test("every manifest in the manual is valid", async () => {
  const home = scratch();
  const blocks = fg
    .sync(["README*.md", "docs/*.md"], { cwd: project.root })
    .flatMap((page) =>
      [...project.read(page).matchAll(/^```(yaml|ts|json)\n(.*?)^```/gms)].map((block) => [page, ...block.slice(1)]),
    )
    .filter(([, format, text]) => MANIFEST_BLOCK[format].test(text) && !/"apiVersion"|"commit"/.test(text));
  expect(blocks.length).toBeGreaterThan(1);
  for (const [page, format, text] of blocks) {
    // An excerpt about spaces may leave out their ontology.
    const excerpt = format === "yaml" && !/^ontologies:/m.test(text);
    const ontology = /ontology: (\w+)/.exec(text)?.[1] ?? "team";
    const whole = excerpt ? `${text}ontologies: { ${ontology}: { source: acme/ontology } }` : text;
    await expect(loadManifestText(`${home}/${page}.${format}`, whole, { home: `${home}/home` })).resolves.toBeDefined();
  }
});
