import { mkdirSync, writeFileSync } from "node:fs";
import { Ajv } from "ajv";
import standaloneCode from "ajv/dist/standalone/index.js";
import { schemas } from "./schemas.mjs";

/** wopal writes these itself, and reports only the first fault in one, so their validators can be small and fast. */
const STORED = ["lock", "state", "journal", "plan", "check"];

/** Lets Ajv choose a branch of a `oneOf` by its `kind` or `event`. Trying each branch is slow for thousands of entries. */
function withDiscriminators(schema) {
  const resolved = (branch) => schema.definitions?.[branch.$ref?.replace("#/definitions/", "")] ?? branch;
  const tagOf = (value) =>
    ["kind", "event"].find((tag) => value?.oneOf?.every((branch) => resolved(branch).properties?.[tag]?.const));
  return JSON.parse(JSON.stringify(schema), (_, value) =>
    tagOf(value) ? { ...value, type: "object", discriminator: { propertyName: tagOf(value) } } : value,
  );
}

/** Compiles each schema ahead of time: doing it at start-up would cost more than a whole plan. */
export function writeValidators() {
  const folder = "src/generated/validators";
  mkdirSync(folder, { recursive: true });
  const options = {
    schemas: schemas.map(({ schema }) => withDiscriminators(schema)),
    discriminator: true,
    allowUnionTypes: true,
    code: { source: true },
  };
  const [brief, detailed] = [new Ajv(options), new Ajv({ ...options, allErrors: true, verbose: true })];
  for (const { name, schema } of schemas) {
    const ajv = STORED.includes(name) ? brief : detailed;
    writeFileSync(`${folder}/${name}.cjs`, standaloneCode(ajv, ajv.getSchema(schema.$id)));
    writeFileSync(
      `${folder}/${name}.d.cts`,
      `declare const validate: import("ajv").ValidateFunction<import("../${name}.js").${schema.title}>;\nexport = validate;\n`,
    );
  }
}
