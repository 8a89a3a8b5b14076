import { basename, dirname, isAbsolute, join, resolve, sep } from "node:path";
import { ancestorsOf, isAtOrBelow } from "../../common/paths.js";
import type { Entry } from "../../generated/plan.js";
import type { Ownership, ResourceState } from "../../generated/state.js";
import { sameEntry } from "../../host/files.js";
import { displayPath, pathIn } from "../../host/paths.js";
import type { Blocked } from "../plan.js";
import type { FileState, SimulatedFs } from "../simulated-fs.js";

/** What wopal last wrote at one path. */
export interface FileRecord {
  /** The whole file, link or folder as wopal left it. Absent for a file that it shares with the user. */
  entry?: Entry;
  ownership?: Ownership;
}

/** Where one group's files lie, and what is known of them. */
export interface FileScope {
  /** The id of the group. */
  group: string;
  root: string;
  fs: SimulatedFs;
  /** By path from the root. */
  records: Map<string, FileRecord>;
  prune?: boolean;
  /** Folders outside the root into which a link may lead a path. */
  linkedFolders?: string[];
  /** The way out, where a link leads a path anywhere else. */
  linkAdvice?(path: string): string | undefined;
  /** The keys of changes that every change to a path waits for. Each of them waits for those before it. */
  prerequisites?: string[];
  /** What a plan calls a set that no resource desires any more. By default, its key. */
  nameOfSet?(key: string): string;
  /** Those of these paths that the user has added to git. They are never removed. */
  tracked?(scope: FileScope, names: string[]): Promise<string[]>;
}

/** One path, as the earlier changes of a plan leave it. */
export interface PathState extends FileState {
  /** Where to write. It holds no link. */
  path: string;
  /** Nothing is there, or something that is simply replaced: a dead link or an empty folder. */
  vacant: boolean;
  /** For a link that is not spelt as desired: where it leads. */
  leadsTo?: string;
  /** The folders that a write would make on the way, from the root. */
  newFolders: string[];
  /** Why nothing may be written there. */
  blocked?: Blocked;
}

export function recordsOf({ written = {}, ownership = {} }: Partial<ResourceState> = {}): Map<string, FileRecord> {
  const records = new Map<string, FileRecord>();
  for (const path of Object.keys(written)) records.set(path, { entry: written[path] });
  for (const path of Object.keys(ownership)) {
    const owned = ownership[path];
    // Once a set's folder has become a link, what lies behind that is not what wopal wrote in the folder.
    const isOwnLink = (folder: string): boolean =>
      written[folder]?.kind === "link" && ownership[folder]?.set === owned?.set;
    if (ancestorsOf(path).some(isOwnLink)) records.delete(path);
    else records.set(path, { entry: records.get(path)?.entry, ownership: owned });
  }
  return records;
}

/** What is wrong with the way to a path in `folder`, and which folders it lacks. */
function inspectFolder(scope: FileScope, name: string, folder: string): Pick<PathState, "blocked" | "newFolders"> {
  const { root, fs, linkedFolders = [] } = scope;
  const isInRoot = isAtOrBelow(root, folder, sep);
  if (!isInRoot && !isAbsolute(name) && !linkedFolders.some((linked) => isAtOrBelow(linked, folder, sep))) {
    const summary = `a link on its path points outside ${displayPath(root)}, to ${displayPath(folder)}`;
    return {
      newFolders: [],
      blocked: { summary, next: scope.linkAdvice?.(name) ?? "Replace the link with a folder." },
    };
  }
  const fromRoot = (path: string): string => pathIn(root, path);
  const missing: string[] = [];
  let above = folder;
  for (; !fs.has(above); above = dirname(above)) missing.unshift(above);
  if (fs.entry(above).kind === "folder") return { newFolders: isInRoot ? missing.map(fromRoot).filter(Boolean) : [] };
  const summary = `${isInRoot ? fromRoot(above) : displayPath(above)} is a file, where a folder is needed`;
  return { newFolders: [], blocked: { summary, next: "Move it away." } };
}

/** Looks at a path of a group. With `follow`, a link that leads somewhere stands for what it leads to. */
export async function inspectPath(scope: FileScope, name: string, follow = true): Promise<PathState> {
  await loadPaths(scope, [name]);
  return loadedPath(scope, name, follow);
}

/** Reads from git what earlier checkouts leave at these paths. */
export async function loadPaths({ fs, root }: FileScope, names: string[]): Promise<void> {
  if (fs.hasCheckouts) for (const name of names) await fs.load(resolve(root, name));
}

/**
 * `inspectPath` after `loadPaths`. It does not wait, so one space's files are done before another's are read.
 * A link or folder that is as `desired` is looked at no further.
 */
export function loadedPath(scope: FileScope, name: string, follow: boolean, desired?: Entry): PathState {
  const { fs, root } = scope;
  const declared = resolve(root, name);
  const parent = dirname(declared);
  const folder = fs.realPath(parent);
  const own = folder === parent ? declared : join(folder, basename(declared));
  const found = fs.read(own);
  const isAsDesired = sameEntry(found.entry, desired);
  const leadsTo = found.entry.kind === "link" && !isAsDesired ? fs.realPath(own) : undefined;
  const path = follow && leadsTo !== undefined && fs.has(leadsTo) ? leadsTo : own;
  const { entry, content } = path === own ? found : fs.read(path);
  const vacant =
    entry.kind === "folder"
      ? !isAsDesired && fs.isEmpty(path)
      : entry.kind === "absent" || (entry.kind === "link" && follow);
  const isPlain = entry.kind !== "absent" && own === declared;
  return {
    path,
    entry,
    content,
    vacant,
    leadsTo,
    ...(isPlain ? { newFolders: [] } : inspectFolder(scope, name, folder)),
  };
}

/** Why a path cannot become a file, a link or a folder, if it cannot. */
export function blockedAt(actual: PathState, wanted: Entry["kind"]): Blocked | undefined {
  if (actual.blocked || actual.vacant || actual.entry.kind === wanted) return actual.blocked;
  return { summary: `something that is not a ${wanted} is in the way`, next: `Move ${displayPath(actual.path)} away.` };
}
