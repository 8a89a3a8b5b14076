import { closeSync, constants, lstatSync, openSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { messageOf, WopalError } from "../../common/errors.js";
import { compareText } from "../../common/text.js";
import { type WalkEntry, walkEntries } from "../../host/walk.js";

/** `path` starts at the skill's folder and has forward slashes. */
export type SkillFile = { path: string } & (
  | { kind: "file"; content: Buffer; executable: boolean }
  | { kind: "link"; target: string }
  | { kind: "unreadable"; reason: string }
);

export const MAX_FILES = 5000;
const MAX_MEGABYTES = 50;

/** Refuses a skill that is too large. It takes counts, so it can be asked before any content is read. */
export function checkSkillSize(place: string, { files, bytes }: { files: number; bytes: number }): void {
  if (files <= MAX_FILES && bytes <= MAX_MEGABYTES * 2 ** 20) return;
  const limit = files > MAX_FILES ? `${MAX_FILES.toLocaleString("en")} files` : `${MAX_MEGABYTES} MB`;
  throw new WopalError("SKILL_TOO_LARGE", {
    place,
    cause: `this holds more than ${limit}, the limit for a skill`,
    next: "Name the skill's own folder, or take data and installed packages out of it.",
  });
}

/** Everything in a skill's folder but its own `.git`, which no layer can hold. */
export function readSkillFolder(folder: string): SkillFile[] {
  const entries: WalkEntry[] = [];
  let bytes = 0;
  for (const entry of walkEntries(folder, (path) => path !== ".git" && !isAmbiguous(path))) {
    if (entry.path === ".git" || (entry.kind === "folder" && !isAmbiguous(entry.path))) continue;
    entries.push(entry);
    if (entry.kind === "file") bytes += sizeOf(join(folder, entry.path));
    checkSkillSize(folder, { files: entries.length, bytes });
  }
  return entries.sort((a, b) => compareText(a.path, b.path)).map((entry) => withContent(folder, entry));
}

/** Node has replaced the name's bad bytes, so the name may now be that of another file. */
function isAmbiguous(path: string): boolean {
  return path.includes("\ufffd");
}

/** A file that cannot be measured cannot be read either, and is reported then. */
function sizeOf(path: string): number {
  try {
    return lstatSync(path).size;
  } catch {
    return 0;
  }
}

function withContent(folder: string, { path, kind, error }: WalkEntry): SkillFile {
  const unreadable = (reason: string): SkillFile => ({ path, kind: "unreadable", reason });
  if (isAmbiguous(path)) return unreadable("its name is not UTF-8");
  if (error) return unreadable(messageOf(error));
  if (kind === "special") return unreadable("it is a pipe, a socket or a device");
  const absolute = join(folder, path);
  try {
    if (kind === "link") return { path, kind, target: readlinkSync(absolute) };
    return {
      path,
      kind: "file",
      content: readRegularFile(absolute),
      executable: (lstatSync(absolute).mode & 0o100) !== 0,
    };
  } catch (error) {
    return unreadable(messageOf(error));
  }
}

/** Neither follows a link nor waits on a pipe that has replaced the file since the walk. */
function readRegularFile(path: string): Buffer {
  const descriptor = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    return readFileSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}
