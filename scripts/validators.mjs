import { mkdirSync, writeFileSync } from "node:fs";
import { Ajv } from "ajv";
import standaloneCode from "ajv/dist/standalone/index.js";
import { schemas } from "./schemas.mjs";

/** Compiles each schema ahead of time: doing it at start-up would cost more than a whole plan. */
export function writeValidators() {
  const folder = "src/generated/validators";
  mkdirSync(folder, { recursive: true });
  const ajv = new Ajv({
    schemas: schemas.map(({ schema }) => schema),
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
