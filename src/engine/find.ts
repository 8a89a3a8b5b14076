import { dirname, join } from "node:path";
import { readText, statOf, unlessUnreadable } from "../host/files.js";
import { findProgram } from "../host/programs.js";
import { TARGET_NAMES } from "../targets/index.js";

export const ENGINES = ["ellamaka", ...TARGET_NAMES] as const;
export type EngineName = (typeof ENGINES)[number];

/** wopal hands a space to these two itself, and they have a web interface. The others read their target's files. */
export function loadsSpace(name: EngineName): boolean {
  return name === "ellamaka" || name === "opencode";
}

export interface Engine {
  name: EngineName;
  path: string;
}

/** npm 12 runs a package's install script only if it is named. npm 10 ignores the flag. */
export const INSTALL_ENGINE = "npm install --global --allow-scripts=opencode-ai opencode-ai";

const LARGEST_STUB_BYTES = 4096;

/** OpenCode's package ships a short script that only reports an error, and its install script puts the program there. */
export function isStub(path: string): boolean {
  // On Windows, npm puts a batch file on PATH, with the packages beside it.
  const program = /\.cmd$/i.test(path)
    ? join(dirname(path), "node_modules", "opencode-ai", "bin", "opencode.exe")
    : path;
  const isSmall = (statOf(program)?.size ?? Infinity) <= LARGEST_STUB_BYTES;
  return isSmall && unlessUnreadable(() => readText(program))?.includes("postinstall script was not run") === true;
}

/** ellamaka where that is installed, else stock OpenCode. */
export function findEngine(home: string): Engine | undefined {
  const ellamaka = findProgram("ellamaka") ?? findProgram("ellamaka", join(home, "bin"));
  if (ellamaka) return { name: "ellamaka", path: ellamaka };
  const opencode = findProgram("opencode");
  return opencode && !isStub(opencode) ? { name: "opencode", path: opencode } : undefined;
}

/** The one command that installs an engine, when there is none. */
export function engineAdvice(home: string): string | undefined {
  return findEngine(home) ? undefined : INSTALL_ENGINE;
}
