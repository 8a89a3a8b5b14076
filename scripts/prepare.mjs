// Builds the package for npm. `npm install --global git+…` hands `--global` down to the install that it runs inside
// its temporary clone, which has two effects to undo.
import { execSync } from "node:child_process";
import { existsSync, mkdirSync, realpathSync, unlinkSync } from "node:fs";
import { basename, join } from "node:path";

const { npm_config_global_prefix: prefix = "", _PACOTE_NO_PREPARE_: isInnerInstall } = process.env;
const isTemporaryClone = basename(process.cwd()).startsWith("git-clone");

// npm runs this script again when it packs the clone.
if (isTemporaryClone && isInnerInstall) process.exit();

// The inner install left out the tools that the build needs.
if (!existsSync("node_modules/esbuild")) {
  execSync("npm ci --global=false --include=dev --ignore-scripts --no-audit --no-fund", { stdio: "inherit" });
}

// It also made the destination a link to this clone, which npm is about to delete.
const destination = join(prefix, process.platform === "win32" ? "" : "lib", "node_modules", "wopal");
if (isTemporaryClone && existsSync(destination) && realpathSync(destination) === process.cwd()) {
  unlinkSync(destination);
  mkdirSync(destination);
}

await import("./build.mjs");
