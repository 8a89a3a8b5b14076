import { join } from "node:path";
import { hasCode, WopalError } from "../common/errors.js";
import { serializeStored } from "../common/stored.js";
import { removeTree, rename } from "./disk.js";
import { exists, readText, writeNewFile } from "./files.js";
import { withLock } from "./lock.js";
import { runProgram } from "./programs.js";

const INSTALL = "--ignore-scripts --prefix=. --global=false --no-audit --no-fund --loglevel=error";
const INSTALL_MILLISECONDS = 15 * 60_000;

async function runNpm(cwd: string, flags: string[]): Promise<void> {
  const { exitCode, stderr } = await runProgram("npm", ["install", ...flags, ...INSTALL.split(" ")], {
    cwd,
    timeout: INSTALL_MILLISECONDS,
  });
  if (exitCode === 0) return;
  const reason = stderr.trim().split(/\r?\n/).slice(0, 3).join("; ");
  throw new WopalError("INSTALL_FAILED", { place: "npm install", cause: reason || `exited with ${exitCode}` });
}

/** Whether the folder holds each of these npm packages, in exactly that version. */
export function hasPackages(folder: string, versions: Record<string, string>): boolean {
  return Object.entries(versions).every(([name, version]) =>
    readText(join(folder, "node_modules", name, "package.json"))?.includes(`"version": "${version}"`),
  );
}

/**
 * Makes the folder hold these npm packages, without their optional dependencies.
 * They are installed beside it and then moved, so an install that is cut short leaves no folder.
 */
export async function installPackages(
  folder: string,
  versions: Record<string, string>,
  { isWhole = hasPackages, omitsOptional = true } = {},
): Promise<void> {
  try {
    await withLock(`${folder}.lock`, () => install(folder, versions, isWhole, omitsOptional));
  } catch (error) {
    if (!hasCode(error, "BUSY")) throw error;
    throw new WopalError("INSTALL_FAILED", { place: folder, cause: "another wopal is installing here" });
  }
}

/** {@link installPackages} for ranges of versions, with their optional dependencies, which hold native builds. */
export function installRanges(folder: string, ranges: Record<string, string>): Promise<void> {
  const isWhole = (place: string): boolean =>
    Object.keys(ranges).every((name) => exists(join(place, "node_modules", name)));
  return installPackages(folder, ranges, { isWhole, omitsOptional: false });
}

async function install(
  folder: string,
  versions: Record<string, string>,
  isWhole: typeof hasPackages,
  omitsOptional: boolean,
): Promise<void> {
  const partial = `${folder}.partial`;
  try {
    if (isWhole(folder, versions)) return;
    removeTree(partial);
    writeNewFile(join(partial, "package.json"), serializeStored({ private: true, dependencies: versions }));
    await runNpm(partial, omitsOptional ? ["--omit=optional"] : []);
    if (!isWhole(partial, versions)) {
      throw new WopalError("INSTALL_FAILED", { place: "npm install", cause: "it left out a package" });
    }
    removeTree(folder);
    rename(partial, folder);
  } finally {
    removeTree(partial);
  }
}
