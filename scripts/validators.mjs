import { mkdirSync, writeFileSync } from "node:fs";
import { Ajv } from "ajv";
import standaloneCode from "ajv/dist/standalone/index.js";
import { schemas } from "./schemas.mjs";

/** Lets Ajv choose a branch of a `oneOf` by its `kind`. Trying each branch is slow for the thousands of entries in a state. */
function withDiscriminators(schema) {
  const hasKinds = (value) => value?.oneOf?.every((branch) => branch.properties?.kind?.const);
  return JSON.parse(JSON.stringify(schema), (_, value) =>
    hasKinds(value) ? { ...value, type: "object", discriminator: { propertyName: "kind" } } : value,
  );
}

/** Compiles each schema ahead of time: doing it at start-up would cost more than a whole plan. */
export function writeValidators() {
  const folder = "src/generated/validators";
  mkdirSync(folder, { recursive: true });
  const ajv = new Ajv({
    schemas: schemas.map(({ schema }) => withDiscriminators(schema)),
    discriminator: true,
    allErrors: true,
    allowUnionTypes: true,
    verbose: true,
    code: { source: true },
  });
  for (const { name, schema } of schemas) {
    writeFileSync(`${folder}/${name}.cjs`, standaloneCode(ajv, ajv.getSchema(schema.$id)));
    writeFileSync(
      `${folder}/${name}.d.cts`,
      `declare const validate: import("ajv").ValidateFunction<import("../${name}.js").${schema.title}>;\nexport = validate;\n`,
    );
  }
}
