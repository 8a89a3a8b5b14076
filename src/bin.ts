#!/usr/bin/env node
// Runs the bundled program from the code that the build compiled for it. Another version of Node rejects that code
// and compiles its own. It is built as CommonJS.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { Script } from "node:vm";

const filename = join(__dirname, "cli.cjs");
const cachedData = readFileSync(join(__dirname, "cli.cache"));
const program = new Script(readFileSync(filename, "latin1"), { filename, cachedData }).runInThisContext();
program(require, (specifier: string) => import(specifier), pathToFileURL(__filename).href, filename);
