import { rmSync } from "node:fs";
import { join } from "node:path";
import glob from "fast-glob";
import { readText, unlessAbsent, writeOwnFile } from "./files.js";

/** The files below a folder that match a pattern, sorted. Links are followed, and hidden files left out. */
export function findFiles(folder: string, pattern: string | string[]): string[] {
  return unlessAbsent(() => glob.sync(pattern, { cwd: folder, ignore: ["**/node_modules"] }))?.sort() ?? [];
}

/** Makes one of wopal's own folders hold exactly these texts. A program that reads it meanwhile misses none. */
export function mirrorFiles(folder: string, texts: Map<string, string>): void {
  for (const path of findFiles(folder, "**")) {
    if (!texts.has(path)) rmSync(join(folder, path), { force: true });
  }
  for (const [path, text] of texts) {
    if (readText(join(folder, path)) !== text) writeOwnFile(join(folder, path), text);
  }
}
