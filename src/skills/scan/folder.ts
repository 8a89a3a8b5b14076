import { join } from "node:path";
import { messageOf, WopalError } from "../../common/errors.js";
import { compareText } from "../../common/text.js";
import { readWalkedFile, type WalkedEntry, walkFolder } from "../../host/untrusted-folder.js";

/** `path` starts at the skill's folder and has forward slashes. */
export type SkillFile = { path: string } & (
  | { kind: "file"; content: Buffer; executable: boolean }
  | { kind: "link"; target: string }
  | { kind: "unreadable"; reason: string }
);

const MAX_FILES = 5000;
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
  const entries: WalkedEntry[] = [];
  let bytes = 0;
  for (const entry of walkFolder(folder, [".git"])) {
    entries.push(entry);
    if (entry.kind === "file") bytes += entry.size;
    checkSkillSize(folder, { files: entries.length, bytes });
  }
  return entries.sort((a, b) => compareText(a.path, b.path)).map((entry) => withContent(folder, entry));
}

function withContent(folder: string, entry: WalkedEntry): SkillFile {
  if (entry.kind !== "file") return entry;
  const { path, executable } = entry;
  try {
    return { path, kind: "file", content: readWalkedFile(join(folder, path)), executable };
  } catch (error) {
    return { path, kind: "unreadable", reason: messageOf(error) };
  }
}
