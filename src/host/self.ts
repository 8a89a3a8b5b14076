import { basename, dirname, join } from "node:path";
import type { Envelope } from "../common/envelope.js";
import { WopalError } from "../common/errors.js";
import { packagePath, realPath } from "./paths.js";
import { findProgram, runProgram } from "./programs.js";

/**
 * The words that start this wopal from any environment. A link to Node outlives an upgrade (Homebrew), and is kept;
 * a link to its folder may last for one shell only (fnm), and is resolved.
 */
export function ownCommand(): string[] {
  const onPath = findProgram("node");
  const isThisNode = onPath !== undefined && realPath(onPath) === realPath(process.execPath);
  const node = isThisNode ? join(realPath(dirname(onPath)), basename(onPath)) : process.execPath;
  return [node, packagePath("dist", "wopal.js")];
}

/** Runs a command in a process of its own: one that has loaded no manifest yet, and that a deadline can end. */
export async function askWopal<Data>(args: string[], timeout: number): Promise<Envelope<Data>> {
  const script = packagePath("dist", "wopal.js");
  const { exitCode, stdout, stderr } = await runProgram(process.execPath, [script, ...args, "--json"], { timeout });
  try {
    return JSON.parse(stdout);
  } catch {
    const cause = `it exited with ${exitCode} and gave no result. ${stderr}`.trim();
    throw new WopalError("PROGRAM_FAILED", { place: `wopal ${args[0]}`, cause });
  }
}
