import { type Dirent, opendirSync } from "node:fs";
import { basename, join } from "node:path";
import type FastGlob from "fast-glob";
import { hasCode } from "../common/errors.js";
import { compareText } from "../common/text.js";
import { exists, unlessAbsent } from "./files.js";

export interface WalkEntry {
  /** Relative to the walked folder, with forward slashes. */
  path: string;
  /** `unreadable`: its name is not UTF-8, so `path` does not lead to it; or there is an `error`. */
  kind: "file" | "link" | "folder" | "special" | "unreadable";
  /** Why a folder, which the walk has already yielded, could not be listed. */
  error?: unknown;
}

/** Node puts U+FFFD for the bytes of a name that are not UTF-8, and then finds nothing under that name. */
export function isUnreadableName(path: string): boolean {
  return path.includes("\ufffd") && !exists(path);
}

function kindOf(entry: Dirent, folder: string): WalkEntry["kind"] {
  if (isUnreadableName(`${folder}/${entry.name}`)) return "unreadable";
  if (entry.isSymbolicLink()) return "link";
  if (entry.isDirectory()) return "folder";
  return entry.isFile() ? "file" : "special";
}

/**
 * Yields what is below a folder as it is read, so that the caller can stop early. Links are not followed, and a
 * subfolder is entered only if `enters` says so. A glob would miss names with a line break, and this listing decides
 * what counts as someone's work.
 */
export function* walkEntries(root: string, enters: (path: string) => boolean, prefix = ""): Generator<WalkEntry> {
  const folder = opendirSync(join(root, prefix));
  try {
    for (let entry = folder.readSync(); entry; entry = folder.readSync()) {
      const [path, kind] = [prefix + entry.name, kindOf(entry, folder.path)];
      yield { path, kind };
      try {
        if (kind === "folder" && enters(path)) yield* walkEntries(root, enters, `${path}/`);
      } catch (error) {
        yield { path, kind: "unreadable", error };
      }
    }
  } finally {
    folder.closeSync();
  }
}

/** Everything below a folder, sorted, so that a folder comes before its contents. A missing folder counts as empty. */
export async function walk(root: string, skippedNames: string[] = []): Promise<WalkEntry[]> {
  const isListed = (path: string): boolean => !skippedNames.includes(basename(path));
  const entries: WalkEntry[] = [];
  try {
    for (const entry of walkEntries(root, isListed)) {
      if (entry.error && !hasCode(entry.error, "ENOENT")) throw entry.error;
      if (!entry.error && isListed(entry.path)) entries.push(entry);
    }
  } catch (error) {
    if (!hasCode(error, "ENOENT")) throw error;
  }
  return entries.sort((a, b) => compareText(a.path, b.path));
}

/** The files below a folder that match a pattern, sorted. Links are followed, and hidden files need `dot`. */
export function findFiles(folder: string, pattern: string | string[], { dot = false } = {}): string[] {
  // Loaded here, since most plans search no folder.
  const glob: typeof FastGlob = require("fast-glob");
  return unlessAbsent(() => glob.sync(pattern, { cwd: folder, dot, ignore: ["**/node_modules"] }))?.sort() ?? [];
}
