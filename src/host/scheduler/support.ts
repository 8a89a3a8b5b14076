import { rmSync } from "node:fs";
import { WopalError } from "../../common/errors.js";
import { shellWord } from "../../common/text.js";
import { readText, writeNewFile } from "../files.js";
import { type ProgramOptions, type ProgramResult, runProgram } from "../programs.js";

export const DEADLINE_MILLISECONDS = 30_000;

interface Call extends Pick<ProgramOptions, "input" | "encoding"> {
  /** Tells a failure that is an answer, such as "no such job". */
  isAnswer?: (result: ProgramResult) => boolean;
}

/** Runs a scheduler's program, and throws SCHEDULER_FAILED with its own words when it fails. */
export async function control(program: string, args: string[], { isAnswer, ...io }: Call = {}): Promise<ProgramResult> {
  const env = { ...process.env, LC_ALL: "C" };
  const result = await runProgram(program, args, { ...io, env, timeout: DEADLINE_MILLISECONDS });
  if (result.exitCode === 0 || isAnswer?.(result)) return result;
  throw new WopalError("SCHEDULER_FAILED", {
    place: [program, ...args].map(shellWord).join(" "),
    cause: result.stderr.trim() || `it exited with ${result.exitCode}`,
    next: `Make sure that you can use ${program} from this terminal, then run the command again.`,
  });
}

/** Reads those of the files that exist, under the same keys. */
export function readParts(paths: Record<string, string>): Record<string, string> {
  const pairs = Object.entries(paths).map(([kind, path]) => [kind, readText(path)]);
  return Object.fromEntries(pairs.filter(([, text]) => text !== undefined));
}

/** Makes the files hold these parts, and removes those with none. A link is replaced: a masked unit is one, to /dev/null. */
export function writeParts(paths: Record<string, string>, parts: Record<string, string>): void {
  for (const [kind, path] of Object.entries(paths)) {
    rmSync(path, { force: true });
    if (parts[kind] !== undefined) writeNewFile(path, parts[kind], 0o644);
  }
}
