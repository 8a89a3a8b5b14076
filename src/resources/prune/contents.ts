import { dirname, join } from "node:path";
import { ancestorsOf, isAtOrBelow } from "../../common/paths.js";
import type { Entry } from "../../generated/plan.js";
import type { Holding } from "../../generated/state.js";
import { exists, listFolder, readEntry, sameEntry } from "../../host/files.js";
import { MEMORY_FOLDER, WORKTREE } from "../../host/home.js";
import { isWithin, realPath } from "../../host/paths.js";
import { readRemotes } from "../../host/remotes.js";
import { walk } from "../../host/walk.js";
import { hasLinkedWorktrees, ownRefs, trackedIn } from "../../host/work.js";
import { ROOT } from "../spot.js";

export const REPOSITORY = ".git";

/** What can go of a space, apart from its worktree. Paths start at its root. */
export interface Contents {
  files: Map<string, Entry>;
  /** The git repository that wopal made has never been used. */
  dropsRepository: boolean;
  /** Those that are empty afterwards, innermost first. */
  folders: string[];
  /** What is left at the top of the space. */
  staying: string[];
}

/** Nothing is reached through a link, or taken out of a repository. */
function isInReach(root: string, { repos = [] }: Holding, name: string): boolean {
  const path = join(root, name);
  if ([WORKTREE, ...repos].some((folder) => isAtOrBelow(folder, name)) || !isWithin(root, path)) return false;
  return realPath(dirname(path)) === dirname(path);
}

/** What is on record and still as wopal left it. */
function unchanged(root: string, held: Holding): Map<string, Entry> {
  const isAsWritten = ([name, entry]: [string, Entry]): boolean =>
    isInReach(root, held, name) && sameEntry(readEntry(join(root, name)), entry);
  return new Map(Object.entries(held.written).filter(isAsWritten));
}

/** The folders of files that are gone already, as after a prune that was cut short. */
function vacated(root: string, held: Holding): string[] {
  return Object.keys(held.written)
    .filter((name) => !exists(join(root, name)))
    .flatMap(ancestorsOf)
    .filter((name) => isInReach(root, held, name) && readEntry(join(root, name)).kind === "folder");
}

/** A folder of untouched seeds holds no memory yet. */
async function holdsMemory(root: string, own: Map<string, Entry>): Promise<boolean> {
  const folder = join(root, MEMORY_FOLDER);
  const found = readEntry(folder).kind === "folder" ? await walk(folder) : [];
  return found.some(({ path, kind }) => kind !== "folder" && !own.has(`${MEMORY_FOLDER}/${path}`));
}

async function isUnused(root: string): Promise<boolean> {
  if (readEntry(join(root, REPOSITORY)).kind !== "folder" || hasLinkedWorktrees(root)) return false;
  return Object.keys(await ownRefs(root)).length === 0 && (await readRemotes(root)).size === 0;
}

/** `declared` are the paths of the spaces that stay: no folder above or below one of them is removed. */
export async function removableContents(
  root: string,
  held: Holding,
  dropsWorktree: boolean,
  declared: string[],
): Promise<Contents> {
  const own = unchanged(root, held);
  const [keepsMemory, tracked] = await Promise.all([holdsMemory(root, own), trackedIn(root)]);
  const dropsRepository = own.has(ROOT) && tracked.length === 0 && (await isUnused(root));
  // A repository that stays keeps what was added to it, and the file that hides secrets from it.
  const adopted = new Set(!dropsRepository && exists(join(root, REPOSITORY)) ? [...tracked, ".gitignore"] : []);
  const removable = [...own].filter(
    ([name]) => !adopted.has(name) && !(keepsMemory && isAtOrBelow(MEMORY_FOLDER, name)),
  );

  const files = new Map(removable.filter(([, { kind }]) => kind !== "folder"));
  const gone = new Set([...files.keys(), dropsWorktree && WORKTREE, dropsRepository && REPOSITORY]);
  const leftIn = (folder: string): string[] =>
    listFolder(join(root, folder)).filter((name) => !gone.has(folder === ROOT ? name : `${folder}/${name}`));
  const candidates = new Set(removable.flatMap(([name]) => [...ancestorsOf(name), ...(files.has(name) ? [] : [name])]));
  for (const name of vacated(root, held)) candidates.add(name);
  const depth = (name: string): number => (name === ROOT ? 0 : name.split("/").length);
  const folders: string[] = [];
  for (const name of [...candidates].sort((a, b) => depth(b) - depth(a))) {
    const path = join(root, name);
    if (leftIn(name).length > 0 || declared.some((other) => isWithin(path, other) || isWithin(other, path))) continue;
    gone.add(name);
    folders.push(name);
  }
  return { files, dropsRepository, folders, staying: leftIn(ROOT) };
}
