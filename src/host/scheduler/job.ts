import { rmSync } from "node:fs";
import { delimiter, dirname } from "node:path";
import { WopalError } from "../../common/errors.js";
import { shellWord } from "../../common/text.js";
import type { InstalledJob as Installed, SchedulerName } from "../../generated/plan.js";
import { readText, writeNewFile } from "../files.js";
import { findProgram, type ProgramOptions, type ProgramResult, runProgram } from "../programs.js";

export type { Installed, SchedulerName };

/** A command that runs at an interval. */
export interface Job {
  /** Letters, digits and hyphens; the same for a manifest on every run. */
  id: string;
  /** An absolute path and its arguments. No shell reads them. */
  command: string[];
  everyMinutes: number;
  /** Added to the scheduler's own bare environment. */
  environment: Record<string, string>;
}

/** A job in one scheduler's format: the result of `render` and the input of `install`. */
export interface Definition extends Installed {
  scheduler: SchedulerName;
  id: string;
}

/** `name` is the job's name in the scheduler. */
export interface Scheduler {
  /** The program that controls it. */
  program: string;
  /** The longest interval that it can keep and that is no longer than the one asked for. */
  interval(everyMinutes: number): number;
  render(name: string, job: Job): Definition["parts"];
  /** Gives nothing only when the job is known to be absent. */
  read(name: string): Promise<Installed | undefined>;
  install(name: string, wanted: Installed): Promise<void>;
  remove(name: string): Promise<void>;
}

export const DEADLINE_MILLISECONDS = 30_000;

interface Call extends Pick<ProgramOptions, "input" | "encoding"> {
  /** Recognises an expected failure, such as "no such job". */
  isAnswer?: (result: ProgramResult) => boolean;
}

/** Runs a scheduler's program, and throws SCHEDULER_FAILED with its error output when it fails. */
export async function runScheduler(
  program: string,
  args: string[],
  { isAnswer, ...io }: Call = {},
): Promise<ProgramResult> {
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

const SYSTEM_FOLDERS = ["/usr/local/bin", "/usr/bin", "/bin"];

/**
 * A short PATH that finds these programs where this process does. It keeps the present order, so a job that
 * runs with it works out the same one again. A task on Windows has the user's own PATH, and needs none.
 */
export function searchPathFor(programs: string[]): string | undefined {
  if (process.platform === "win32") return undefined;
  const folders = (process.env.PATH ?? "").split(delimiter);
  const found = programs.flatMap((name) => findProgram(name) ?? []).map(dirname);
  const needed = folders.map((folder) => folder.replace(/(?<=.)\/+$/, "")).filter((folder) => found.includes(folder));
  return [...new Set([...needed, ...SYSTEM_FOLDERS])].join(delimiter);
}
