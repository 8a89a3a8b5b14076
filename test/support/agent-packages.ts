import { execFileSync } from "node:child_process";
import { join, resolve } from "node:path";
import { writeOwnFile } from "../../src/host/files.js";
import { hasPackages } from "../../src/host/packages.js";
import { findProgram } from "../../src/host/programs.js";

/** The makers' packages, by the program that each installs. The manual's facts about an agent hold for this version. */
export const AGENT_PACKAGES = {
  claude: ["@anthropic-ai/claude-code", "2.1.358"],
  codex: ["@openai/codex", "0.177.3"],
  opencode: ["opencode-ai", "1.19.5"],
  copilot: ["@github/copilot", "1.0.102"],
  gemini: ["@google/gemini-cli", "0.72.0"],
};

/** Apart from the root package: together they are 1 GB, and OpenCode breaks `npm ci` as a dependency. */
const FOLDER = resolve(process.env.WOPAL_TEST_AGENTS || join(import.meta.dirname, "../../.agents-cli"));

export const AGENTS_BIN = join(FOLDER, "node_modules", ".bin");

function isInstalled(program) {
  return hasPackages(FOLDER, Object.fromEntries([AGENT_PACKAGES[program]])) && findProgram(program, AGENTS_BIN);
}

/** Makes the folder hold these agents, beside those that it has already. */
export function installAgents(programs) {
  if (!findProgram("rg")) throw new Error("Install ripgrep: without `rg` on PATH, OpenCode tries to download it.");
  if (programs.every(isInstalled)) return;
  const wanted = Object.keys(AGENT_PACKAGES).filter((program) => programs.includes(program) || isInstalled(program));
  const dependencies = Object.fromEntries(wanted.map((program) => AGENT_PACKAGES[program]));
  // npm 12 runs only the install scripts that the folder's package.json allows.
  const allowScripts = Object.fromEntries(Object.keys(dependencies).map((name) => [name, true]));
  writeOwnFile(join(FOLDER, "package.json"), JSON.stringify({ dependencies, allowScripts }));
  execFileSync("npm", ["install", "--prefix", FOLDER, "--no-audit", "--no-fund"], { stdio: "inherit" });
}
