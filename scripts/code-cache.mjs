// Runs dist/cli.cjs with these arguments, as src/bin.ts does, and then stores the code that V8 compiled on the way.
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import v8 from "node:v8";
import { Script } from "node:vm";

// A long run sets a flag of V8's, and code that is stored after that would be rejected at every start.
v8.setFlagsFromString = () => {};

const filename = resolve("dist/cli.cjs");
const script = new Script(readFileSync(filename, "latin1"), { filename });
process.on("exit", () => writeFileSync("dist/cli.cache", script.createCachedData()));
script.runInThisContext()(createRequire(filename), undefined, pathToFileURL(filename).href, filename);
