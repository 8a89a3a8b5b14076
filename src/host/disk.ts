import * as fs from "node:fs";
import { rmSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { hasCode } from "../common/errors.js";
import {
  exists,
  fileMode,
  readBytes,
  readEntry,
  retriedWhileBusy,
  statOf,
  unlessAbsent,
  writeOwnFile,
} from "./files.js";
import { type LargeFile, readContent, writeContent } from "./large-files.js";
import { findFiles } from "./walk.js";

/** Makes a folder with its parents, and gives those that were new, outermost first. */
export function makeFolders(path: string, mode?: number): string[] {
  if (statOf(path)?.isDirectory()) return [];
  const missing: string[] = [];
  for (let folder = path; !exists(folder); folder = dirname(folder)) missing.unshift(folder);
  fs.mkdirSync(path, { recursive: true, mode });
  return missing;
}

/** Writes a file aside and renames it into place. An existing file's mode stays. */
export function placeFile(
  path: string,
  content: Uint8Array | string | LargeFile,
  staging: string,
  newMode?: number,
): void {
  const oldMode = fileMode(path);
  writeContent(staging, content, { flag: "wx", mode: oldMode ?? newMode, flush: oldMode !== undefined });
  if (oldMode !== undefined) fs.chmodSync(staging, oldMode);
  rename(staging, path);
}

/** Creates a file atomically, and fails with EEXIST rather than overwrite one. */
export function placeNewFile(path: string, content: string, staging: string): void {
  try {
    fs.writeFileSync(staging, content, { flag: "wx" });
    fs.linkSync(staging, path);
  } finally {
    removeTree(staging);
  }
}

/** On Windows a symbolic link needs a privilege, and a junction does not. That takes the absolute path of a folder. */
export function placeLink(path: string, target: string, staging: string): void {
  const isWindows = process.platform === "win32";
  const isJunction = isWindows && isAbsolute(target) && statOf(target)?.isFile() !== true;
  fs.symlinkSync(target, staging, isJunction ? "junction" : undefined);
  // Nor can a rename replace a link to a folder there.
  if (isWindows && readEntry(path).kind === "link") fs.unlinkSync(path);
  rename(staging, path);
}

export function rename(from: string, to: string): void {
  retriedWhileBusy(() => fs.renameSync(from, to));
}

/** Removes a file, a link or an empty folder. */
export function removeEntry(path: string): void {
  if (fs.lstatSync(path).isDirectory()) fs.rmdirSync(path);
  else fs.unlinkSync(path);
}

/** Deletes without a backup: only for wopal's own scratch files and leftovers. */
export function removeTree(path: string): void {
  unlessAbsent(() => fs.rmSync(path, { recursive: true, force: true, maxRetries: 3 }));
}

/** Copies a file durably, with its mode. */
export function copyFile(from: string, to: string): void {
  const { mode } = fs.statSync(from);
  writeContent(to, readContent(from), { mode, flush: true });
  fs.chmodSync(to, mode);
}

/** Copies a file, a link or a whole folder as it is. */
export function copyTree(from: string, to: string): void {
  fs.cpSync(from, to, { recursive: true, verbatimSymlinks: true, preserveTimestamps: true });
}

/** Moves a file or folder, also to another file system. The original goes only once the copy is whole. */
export function moveAcross(from: string, to: string, staging: string): void {
  try {
    rename(from, to);
  } catch (error) {
    if (!hasCode(error, "EXDEV")) throw error;
    copyTree(from, to);
    rename(from, staging);
    removeTree(staging);
  }
}

/** Whether a rename can take one path to the other. */
export function onSameDevice(from: string, to: string): boolean {
  return exists(to) ? fs.lstatSync(from).dev === fs.lstatSync(to).dev : onSameDevice(from, dirname(to));
}

/** Runs `work` with a new folder under `parent`, which is deleted afterwards. */
export async function inScratchFolder<T>(parent: string, work: (folder: string) => Promise<T>): Promise<T> {
  fs.mkdirSync(parent, { recursive: true });
  const folder = fs.mkdtempSync(join(parent, "scratch-"));
  try {
    return await work(folder);
  } finally {
    removeTree(folder);
  }
}

/** On a full disk, no part of the line stays: the next one may fit again, and would be glued to it. */
export function appendLine(path: string, line: string): void {
  try {
    fs.appendFileSync(path, `${line}\n`, { mode: 0o600 });
  } catch (error) {
    unlessAbsent(() => fs.truncateSync(path, fs.readFileSync(path).lastIndexOf("\n") + 1));
    throw error;
  }
}

/** Makes one of wopal's own folders hold exactly these texts. A program that reads it meanwhile misses none. */
export function mirrorFiles(folder: string, texts: Map<string, Buffer | string>): void {
  for (const path of findFiles(folder, "**")) {
    if (!texts.has(path)) rmSync(join(folder, path), { force: true });
  }
  for (const [path, text] of texts) {
    if (!readBytes(join(folder, path))?.equals(Buffer.from(text))) writeOwnFile(join(folder, path), text);
  }
}
