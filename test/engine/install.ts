import { execFileSync } from "node:child_process";
import { join, resolve } from "node:path";
import { installLanceDb, lanceDbFolder } from "../../src/engine/memory.js";
import { writeOwnFile } from "../../src/host/files.js";
import { hasPackages } from "../../src/host/packages.js";
import { findProgram } from "../../src/host/programs.js";

const OPENCODE_VERSION = "1.19.5";

/** Apart from the root package: OpenCode is 420 MB, and breaks `npm ci` as a dependency. */
const TOOLS = resolve(import.meta.dirname, "../../.engine");
const OPENCODE = join(TOOLS, "opencode");

export const OPENCODE_BIN = join(OPENCODE, "node_modules", ".bin");
export const LANCEDB = lanceDbFolder(TOOLS);

export async function setup() {
  if (!findProgram("rg")) throw new Error("Install ripgrep: without `rg` on PATH, OpenCode tries to download it.");
  if (!hasPackages(OPENCODE, { "opencode-ai": OPENCODE_VERSION }) || !findProgram("opencode", OPENCODE_BIN)) {
    const args = ["install", "--prefix", OPENCODE, "--no-audit", "--no-fund", `opencode-ai@${OPENCODE_VERSION}`];
    // npm 12 runs only the install scripts that the folder's package.json allows.
    writeOwnFile(join(OPENCODE, "package.json"), JSON.stringify({ allowScripts: { "opencode-ai": true } }));
    execFileSync("npm", args, { stdio: "inherit" });
  }
  await installLanceDb(TOOLS);
}
