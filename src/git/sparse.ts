import { join, posix } from "node:path";
import { ancestorsOf } from "../common/paths.js";
import { readText } from "../host/files.js";
import type { Recovery } from "./checkout.js";
import { removeIncoming, restoreMissing } from "./checkout.js";
import { ifInterrupted, removeLocks } from "./locks.js";
import { git, nulSeparated } from "./run.js";
import type { TreeChange } from "./trees.js";
import { changesBetween, EMPTY_TREE } from "./trees.js";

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
  if (!patterns || samePatterns(patterns, [EVERYTHING])) return () => true;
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

/** The files of the branch that only one of the two sets of patterns checks out. */
export async function filesAffected(worktree: string, before: Patterns, after: Patterns): Promise<TreeChange[]> {
  const [wasCovered, isCovered] = [coveredBy(before), coveredBy(after)];
  const files = await changesBetween(worktree, EMPTY_TREE, "HEAD");
  return files.filter(({ path }) => wasCovered(path) !== isCovered(path));
}

/** Git changes the files, then the index, then the patterns. Wherever it stopped, this goes back to `before`. */
export function cleanUpPatterns(
  { repo, worktree, before, after }: { repo: string; worktree: string; before: Patterns; after: Patterns },
  recovery: Recovery,
): Promise<void> {
  return ifInterrupted(worktree, recovery.token, async () => {
    removeLocks(repo, "config");
    removeLocks(worktree, "index", "config.worktree", "info/sparse-checkout");
    const removed = await removeIncoming(worktree, await filesAffected(worktree, before, after), recovery);
    await setPatterns(worktree, before);
    await restoreMissing(worktree, removed);
  });
}

/** The files in a linked worktree's index, by whether they are checked out. */
export async function indexedFiles(worktree: string, admin: string): Promise<Record<"present" | "skipped", string[]>> {
  const files = { present: [] as string[], skipped: [] as string[] };
  for (const entry of nulSeparated(await git(worktree, ["ls-files", "-t", "-z"], { env: { GIT_DIR: admin } })))
    files[entry.startsWith("S ") ? "skipped" : "present"].push(entry.slice(2));
  return files;
}
