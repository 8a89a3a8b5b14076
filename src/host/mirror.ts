import { rmSync } from "node:fs";
import { join } from "node:path";
import { readText, writeOwnFile } from "./files.js";
import { findFiles } from "./search.js";

/** Makes one of wopal's own folders hold exactly these texts. A program that reads it meanwhile misses none. */
export function mirrorFiles(folder: string, texts: Map<string, string>): void {
  for (const path of findFiles(folder, "**")) {
    if (!texts.has(path)) rmSync(join(folder, path), { force: true });
  }
  for (const [path, text] of texts) {
    if (readText(join(folder, path)) !== text) writeOwnFile(join(folder, path), text);
  }
}
