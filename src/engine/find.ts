import { join } from "node:path";
import { findProgram } from "../host/programs.js";

export interface Engine {
  name: "ellamaka" | "opencode";
  path: string;
}

export const INSTALL_ENGINE = "npm install --global opencode-ai";

/** ellamaka where that is installed, else stock OpenCode. */
export function findEngine(home: string): Engine | undefined {
  const ellamaka = findProgram("ellamaka") ?? findProgram("ellamaka", join(home, "bin"));
  if (ellamaka) return { name: "ellamaka", path: ellamaka };
  const opencode = findProgram("opencode");
  return opencode ? { name: "opencode", path: opencode } : undefined;
}

/** The one command that installs an engine, when there is none. */
export function engineAdvice(home: string): string | undefined {
  return findEngine(home) ? undefined : INSTALL_ENGINE;
}
