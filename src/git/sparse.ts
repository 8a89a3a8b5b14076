import { join, posix } from "node:path";
import { ancestorsOf } from "../common/paths.js";
import { readText } from "../host/files.js";
import { git } from "./run.js";

/** The lines of a non-cone sparse checkout (git-sparse-checkout), or null for a checkout of everything. */
export type Patterns = string[] | null;

export const EVERYTHING = "/*";

/** The pattern for exactly one file or folder. No line can hold a line break, so `?` stands in for it. */
export function patternFor(path: string, isFolder = false): string {
  return `/${path.replace(/[\\*?[]| $/g, "\\$&").replace(/[\r\n]/g, "?")}${isFolder ? "/" : ""}`;
}

/** The patterns that wopal or the ecosystem's tools would write to name a path. */
function spellings(path: string, isFolder: boolean): string[] {
  const siblings = patternFor(path).replace(/[^/]*$/, "*");
  const shared = [patternFor(path), siblings, siblings + posix.extname(path)];
  return isFolder ? [...shared, patternFor(path, true), `${siblings}/`] : shared;
}

/** Tells whether patterns check a file out. As in git, the last one to name it decides, else those of its folder. */
export function coveredBy(patterns: Patterns): (file: string) => boolean {
  if (!patterns) return () => true;
  const positions = new Map(patterns.map((pattern, index) => [pattern.replace(/^!/, ""), index]));
  return (file) => {
    for (const path of [file, ...ancestorsOf(file).reverse()]) {
      const last = Math.max(...spellings(path, path !== file).map((pattern) => positions.get(pattern) ?? -1));
      if (last >= 0) return !patterns[last]?.startsWith("!");
    }
    return false;
  };
}

export function samePatterns(a: Patterns, b: Patterns): boolean {
  return a?.join("\n") === b?.join("\n");
}

/** A linked worktree's patterns, read from the files of its administrative folder to spare a git process. */
export function readPatterns(admin: string): Patterns {
  const isSparse = /^\s*sparseCheckout\s*=\s*true\s*$/im.test(readText(join(admin, "config.worktree")) ?? "");
  const text = isSparse ? readText(join(admin, "info", "sparse-checkout")) : undefined;
  return text?.split(/\r?\n/).filter((line) => line !== "" && !line.startsWith("#")) ?? null;
}

/** Makes a worktree follow these patterns. The first call in a repository also writes its shared settings. */
export async function setPatterns(worktree: string, patterns: Patterns): Promise<void> {
  if (!patterns) await git(worktree, ["sparse-checkout", "disable"]);
  else await git(worktree, ["sparse-checkout", "set", "--no-cone", "--stdin"], { input: `${patterns.join("\n")}\n` });
}
