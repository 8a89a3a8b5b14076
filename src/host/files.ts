import { hash } from "node:crypto";
import {
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  type Stats,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname } from "node:path";
import { retryifySync } from "stubborn-utils";
import writeFileAtomic from "write-file-atomic";
import { hasCode } from "../common/errors.js";
import type { Entry } from "../generated/plan.js";
import { type Content, decoded, LargeFile, readContent, writeContent } from "./large-files.js";

export const ABSENT: Entry & { kind: "absent" } = { kind: "absent" };
export const FOLDER: Entry & { kind: "folder" } = { kind: "folder" };

/** Absence is a value, and only "does not exist" yields it: every other read error is thrown. */
export function unlessAbsent<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (hasCode(error, "ENOENT", "ENOTDIR")) return undefined;
    throw error;
  }
}

/** For a look at something that is not wopal's to mend: nothing where the system refuses, as for a closed folder or a loop of links. */
export function unlessUnreadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof Error && "syscall" in error) return undefined;
    throw error;
  }
}

/** False only if the path is known to be absent. */
export function mayExist(path: string): boolean {
  return unlessUnreadable(() => exists(path)) ?? true;
}

export function readBytes(path: string): Buffer | undefined {
  return unlessAbsent(() => readFileSync(path));
}

/** Like `readBytes`, but a large file stays on disk. */
export function contentAt(path: string, size?: number): Content | undefined {
  return unlessAbsent(() => readContent(path, size));
}

/** A file as UTF-8 text, without its BOM. */
export function readText(path: string): string | undefined {
  const bytes = readBytes(path);
  return bytes && decoded(bytes);
}

export function listFolder(path: string): string[] {
  return unlessAbsent(() => readdirSync(path))?.sort() ?? [];
}

function lstatOf(path: string): Stats | undefined {
  return unlessAbsent(() => lstatSync(path, { throwIfNoEntry: false }));
}

/** Whether anything is at the path, a dangling link included. */
export function exists(path: string): boolean {
  return lstatOf(path) !== undefined;
}

/** What a path leads to, through any links. */
export function statOf(path: string): Stats | undefined {
  return unlessAbsent(() => statSync(path, { throwIfNoEntry: false }));
}

/** Whether nothing is at the path, or only an empty folder. */
export function isVacant(path: string): boolean {
  const stats = lstatOf(path);
  return !stats || (stats.isDirectory() && readdirSync(path).length === 0);
}

/** The permission bits of a regular file; nothing for anything else. */
export function fileMode(path: string): number | undefined {
  const stats = lstatOf(path);
  return stats?.isFile() ? stats.mode & 0o7777 : undefined;
}

export function digestOf(content: Uint8Array | string | LargeFile): string {
  return content instanceof LargeFile ? content.digest : hash("sha256", content);
}

/** Spaces have many equal files, and comparing is far cheaper than hashing: by size, the last content that was hashed. */
const lastHashed = new Map<number, { bytes: Buffer; text?: string; digest: string }>();
const MOST_REMEMBERED = { files: 512, bytes: 256 * 1024 };

export function fileEntry(content: Buffer | string | LargeFile): Entry {
  if (content instanceof LargeFile) return { kind: "file", digest: content.digest };
  const size = Buffer.byteLength(content);
  let last = lastHashed.get(size);
  if (last?.text !== content) {
    const bytes = typeof content === "string" ? Buffer.from(content) : content;
    if (!last?.bytes.equals(bytes)) last = { bytes, digest: digestOf(bytes) };
    if (typeof content === "string") last.text = content;
    if (lastHashed.size >= MOST_REMEMBERED.files) lastHashed.clear();
    if (size <= MOST_REMEMBERED.bytes) lastHashed.set(size, last);
  }
  return { kind: "file", digest: last.digest };
}

/** Node ends a junction's target with a separator that it was not given. */
export function readLink(path: string): string {
  const target = readlinkSync(path);
  return process.platform === "win32" ? target.replace(/(?<=[^:])\\$/, "") : target;
}

/** What is at a path now, without reading a file. A link is not followed. */
export function peekEntry(path: string): Exclude<Entry, { kind: "file" }> | { kind: "file"; size: number } {
  const stats = lstatOf(path);
  if (!stats) return ABSENT;
  if (stats.isSymbolicLink()) return { kind: "link", target: readLink(path) };
  if (stats.isDirectory()) return FOLDER;
  return stats.isFile() ? { kind: "file", size: stats.size } : { kind: "special" };
}

/** The same, with a file's digest. */
export function readEntry(path: string): Entry {
  const found = peekEntry(path);
  return found.kind === "file" ? fileEntry(readContent(path, found.size)) : found;
}

export function sameEntry(a: Entry | undefined, b: Entry | undefined): boolean {
  if (a?.kind === "file" && b?.kind === "file") return a.digest === b.digest;
  if (a?.kind === "link" && b?.kind === "link") return a.target === b.target;
  return a?.kind === b?.kind;
}

const BUSY_MILLISECONDS = 5000;

/** Windows refuses a rename while another program, such as a virus scanner, has the file or one in the folder open. */
export function retriedWhileBusy(renaming: () => void): void {
  const isRetriable = (error: unknown): boolean =>
    process.platform === "win32" && hasCode(error, "EPERM", "EACCES", "EBUSY");
  retryifySync(renaming, { isRetriable })({ timeout: BUSY_MILLISECONDS })();
}

/** Replaces a file in one move, or fails and leaves it as it was. Without `mode`, its mode stays. */
export function replaceFile(path: string, content: Uint8Array | string, mode?: number): void {
  // The library would write once and not look at the count, so on a full disk it would put half a file in place.
  const tmpfileCreated = (staging: string): void => writeFileSync(staging, content);
  retriedWhileBusy(() => writeFileAtomic.sync(path, "", { mode, tmpfileCreated }));
}

/** Replaces one of wopal's own bookkeeping files in one move. Users' files are written by steps. */
export function writeOwnFile(path: string, content: Uint8Array | string): void {
  mkdirSync(dirname(path), { recursive: true });
  replaceFile(path, content, 0o600);
}

/** Adds a file, and fails with EEXIST rather than overwrite one. */
export function writeNewFile(path: string, content: Uint8Array | string | LargeFile, mode?: number): void {
  mkdirSync(dirname(path), { recursive: true });
  writeContent(path, content, { flag: "wx", mode });
}
