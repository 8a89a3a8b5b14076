import { chmodSync } from "node:fs";
import { delimiter } from "node:path";
import { onTestFinished, vi } from "vitest";

/** Each package exports `origin`, its name and the range that was asked for. */
const NPM = `#!${process.execPath}
const fs = require("node:fs");
for (const [name, range] of Object.entries(require(process.cwd() + "/package.json").dependencies)) {
  if (name === "missing") (console.error("404 Not Found"), process.exit(1));
  fs.mkdirSync("node_modules/" + name, { recursive: true });
  fs.writeFileSync("node_modules/" + name + "/index.js", "exports.origin = " + JSON.stringify(name + "@" + range));
}`;

/** Puts a stand-in for npm on this process's PATH, until the test ends. */
export function useFakeNpm(folder) {
  chmodSync(folder.write({ "npm-bin/npm": NPM }).path("npm-bin/npm"), 0o755);
  vi.stubEnv("PATH", folder.path("npm-bin") + delimiter + process.env.PATH);
  onTestFinished(() => vi.unstubAllEnvs());
}
