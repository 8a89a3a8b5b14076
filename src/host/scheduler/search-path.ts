import { delimiter, dirname } from "node:path";
import { findProgram } from "../programs.js";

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
