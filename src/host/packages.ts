import { mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { lock } from "proper-lockfile";
import { WopalError } from "../common/errors.js";
import { serializeStored } from "../common/stored.js";
import { runProgram } from "./programs.js";

const INSTALL =
  "install --prefix=. --global=false --omit=optional --ignore-scripts --no-audit --no-fund --loglevel=error";
const INSTALL_MILLISECONDS = 15 * 60_000;

async function runNpm(cwd: string): Promise<void> {
  // On Windows npm is a batch file, which only the shell can run.
  const [command, ...first] = process.platform === "win32" ? (["cmd.exe", "/d", "/c", "npm"] as const) : ["npm"];
  const args = [...first, ...INSTALL.split(" ")];
  const { exitCode, stderr } = await runProgram(command, args, { cwd, timeout: INSTALL_MILLISECONDS });
  if (exitCode === 0) return;
  const reason = stderr.trim().split(/\r?\n/).slice(0, 3).join("; ");
  throw new WopalError("INSTALL_FAILED", { place: "npm install", cause: reason || `exited with ${exitCode}` });
}

/**
 * Makes `folder` hold these npm packages, without their optional dependencies.
 * They are installed beside it and then moved, so a folder that exists is complete.
 */
export async function installPackages(folder: string, dependencies: Record<string, string>): Promise<void> {
  const partial = `${folder}.partial`;
  mkdirSync(partial, { recursive: true });
  // The lock of a killed process lapses after ten seconds, which the retries outlast.
  const release = await lock(folder, { realpath: false, retries: { retries: 12, factor: 1 }, onCompromised: () => {} });
  try {
    rmSync(partial, { recursive: true, force: true });
    mkdirSync(partial);
    writeFileSync(join(partial, "package.json"), serializeStored({ private: true, dependencies }));
    await runNpm(partial);
    rmSync(folder, { recursive: true, force: true });
    renameSync(partial, folder);
  } finally {
    rmSync(partial, { recursive: true, force: true });
    await release();
  }
}
