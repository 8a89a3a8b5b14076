#!/usr/bin/env node
// Runs the bundled program from the code that the build compiled for it. Another version of Node rejects that code
// and compiles its own. `getBuiltinModule` spares the work of presenting each built-in as a module.
const { readFileSync } = process.getBuiltinModule("node:fs");
const { createRequire } = process.getBuiltinModule("node:module");
const { join } = process.getBuiltinModule("node:path");
const { Script } = process.getBuiltinModule("node:vm");

const filename = join(import.meta.dirname, "cli.cjs");
const cachedData = readFileSync(join(import.meta.dirname, "cli.cache"));
const program = new Script(readFileSync(filename, "utf8"), { filename, cachedData }).runInThisContext();
program(createRequire(filename), (specifier: string) => import(specifier), import.meta.url, filename);
