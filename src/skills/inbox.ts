import { dirname, join, normalize, sep } from "node:path";
import { WopalError } from "../common/errors.js";
import { serializeStored } from "../common/stored.js";
import { shellWord } from "../common/text.js";
import { RUNTIME } from "../home/layout.js";
import { inScratchFolder, makeFolders, placeLink, rename } from "../host/disk.js";
import { exists, readText, writeNewFile } from "../host/files.js";
import { parseSettings } from "../host/jsonc.js";
import { displayPath } from "../host/paths.js";
import { ENGINE_NAMES, isInstallable, ORIGIN_FILE } from "./contents.js";
import { readSkillFolder, type SkillFile } from "./scan/folder.js";

/** Where downloads wait for review, from a space's root. No engine loads anything from it. */
export const INBOX = `${RUNTIME}/INBOX`;

const QUARANTINE_SUFFIX = ".held";
/** Also one that ends in the suffix already, so that the renaming can be reversed. */
const ENGINE_NAME = `(?<=^|/)(?:${ENGINE_NAMES.source})(?:\\${QUARANTINE_SUFFIX})*`;

/** A file's path in the INBOX. An agent that reads a download would otherwise be given its AGENTS.md to obey. */
export function quarantinedPath(path: string): string {
  return path.replace(new RegExp(`${ENGINE_NAME}(?=/|$)`, "gi"), `$&${QUARANTINE_SUFFIX}`);
}

function originalPath(path: string): string {
  return path.replace(new RegExp(`(${ENGINE_NAME})\\${QUARANTINE_SUFFIX}(?=/|$)`, "gi"), "$1");
}

/** A skill's files; for one in an INBOX, under the names that they will be installed with. */
export function readSkill(folder: string): SkillFile[] {
  const files = readSkillFolder(folder);
  if (!dirname(folder).endsWith(sep + normalize(INBOX))) return files;
  // A file that the user has put there under the plain name keeps it.
  const taken = new Set(files.map(({ path }) => path).filter((path) => originalPath(path) === path));
  return files.map((file) => (taken.has(originalPath(file.path)) ? file : { ...file, path: originalPath(file.path) }));
}

/** The content of `.source.json`. Other tools of the ecosystem write it too, without `ref`. */
export interface Origin {
  name: string;
  source: string;
  sourceUrl: string;
  skillPath: string;
  ref?: string;
  commit: string;
}

/** Where a download came from, if it says so exactly enough to be pinned. */
export function readOrigin(folder: string): Omit<Origin, "name"> | undefined {
  const path = join(folder, ORIGIN_FILE);
  const { source, sourceUrl, skillPath, ref, commit } = parseSettings(path, readText(path) ?? "");
  if (typeof source !== "string" || typeof sourceUrl !== "string" || typeof skillPath !== "string") return undefined;
  if (typeof commit !== "string" || !/^[0-9a-f]{40}$/.test(commit)) return undefined;
  return { source, sourceUrl, skillPath, commit, ref: typeof ref === "string" ? ref : undefined };
}

/** Adds a skill to a space's INBOX, whole or not at all, and gives its folder. */
export async function putInInbox(root: string, origin: Origin, files: SkillFile[]): Promise<string> {
  const folder = join(root, INBOX, origin.name);
  if (exists(folder)) {
    throw new WopalError("FILE_EXISTS", {
      place: displayPath(folder),
      cause: "this is in the INBOX already, and stays",
      next: `Install it with \`wopal skills install ${shellWord(origin.name)}\`, or delete it and download again.`,
    });
  }
  await inScratchFolder(dirname(folder), async (scratch) => {
    const staged = join(scratch, "skill");
    writeNewFile(join(staged, ORIGIN_FILE), serializeStored({ version: 1, ...origin }));
    for (const file of files) {
      const path = join(staged, quarantinedPath(file.path));
      if (file.kind === "file") writeNewFile(path, file.content, file.executable ? 0o777 : undefined);
      if (file.kind !== "link") continue;
      makeFolders(dirname(path));
      placeLink(path, file.target, join(scratch, "link"));
    }
    rename(staged, folder);
  });
  return folder;
}

function isSameFile(a: SkillFile, b: SkillFile | undefined): boolean {
  if (a.kind === "link" && b?.kind === "link") return a.target === b.target;
  if (a.kind !== "file" || b?.kind !== "file") return false;
  return a.content.equals(b.content) && (a.executable === b.executable || process.platform === "win32");
}

/** Whether a folder still holds just what a download of `published` writes. */
export function isUnedited(onDisk: SkillFile[], published: SkillFile[]): boolean {
  const present = new Map(onDisk.filter(({ path }) => isInstallable(path)).map((file) => [file.path, file]));
  const written = published.filter(({ kind }) => kind !== "unreadable");
  return present.size === written.length && written.every((file) => isSameFile(file, present.get(file.path)));
}
