// Writes the TypeScript types of every schema in schemas/. With --check, fails when the committed ones are stale.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { compileFromFile } from "json-schema-to-typescript";
import { schemas } from "./schemas.mjs";

for (const { name, file } of schemas) {
  const target = `src/generated/${name}.ts`;
  const types = await compileFromFile(file, {
    bannerComment: `// Generated from ${file} by \`npm run generate\`. Do not edit.`,
    cwd: "schemas",
    ignoreMinAndMaxItems: true,
    style: { printWidth: 120 },
  });
  if (!process.argv.includes("--check")) {
    writeFileSync(target, types);
  } else if (!existsSync(target) || readFileSync(target, "utf8") !== types) {
    console.error(`${target} is stale: run \`npm run generate\`.`);
    process.exitCode = 1;
  }
}
