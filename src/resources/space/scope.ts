import { isAbsolute, join, posix } from "node:path";
import { memoized } from "../../common/memo.js";
import { ancestorsOf, isAtOrBelow } from "../../common/paths.js";
import { groupBy } from "../../common/text.js";
import type { FileScope } from "../../core/files/inspect.js";
import { recordsOf } from "../../core/files/inspect.js";
import { SimulatedFs } from "../../core/simulated-fs.js";
import type { ResourceState } from "../../generated/state.js";
import { negatedIn } from "../../git/ignored.js";
import { gitLayout, trackedIn } from "../../git/repositories.js";
import { MEMORY_FOLDER, WORKTREE } from "../../home/layout.js";
import { exists } from "../../host/files.js";
import type { Space } from "../../manifest/model.js";
import { folded } from "../../manifest/names.js";
import { groupIds } from "../ids.js";

/** Tells whether git tracks a path, or something above or below it. */
export function trackedTest(files: string[]): (path: string) => boolean {
  if (files.length === 0) return () => false;
  // Some file systems ignore case.
  const below = memoized((top: string) => files.map(folded).filter((file) => isAtOrBelow(top, file)));
  return (path) => {
    const name = folded(path);
    return below(name.replace(/\/.*/s, "")).some((file) => isAtOrBelow(file, name) || isAtOrBelow(name, file));
  };
}

/** Gives a function that names the repository of the space that holds a path, or "" for the root. */
export function checkoutFinder({ fs, root }: FileScope): (name: string) => string {
  const isRepository = memoized((folder: string) => fs.has(gitLayout.folder(join(root, folder))));
  return (name) => ancestorsOf(name).findLast((folder) => isRepository(folder)) ?? "";
}

async function trackedPaths(scope: FileScope, names: string[]): Promise<string[]> {
  const inRoot = names.filter((name) => !isAbsolute(name) && !isAtOrBelow(WORKTREE, name));
  const checkoutOf = checkoutFinder(scope);
  const tracked = groupBy(inRoot, checkoutOf).map(async (inCheckout) => {
    const folder = checkoutOf(inCheckout[0]);
    const now = scope.fs.locate(join(scope.root, folder));
    const isTracked = trackedTest(now === undefined ? [] : await trackedIn(now));
    return inCheckout.filter((name) => isTracked(folder ? name.slice(folder.length + 1) : name));
  });
  return (await Promise.all(tracked)).flat();
}

/** Those of these paths that `info/exclude` cannot hide. A repository that is not cloned yet has none. */
export async function unhiddenPaths(scope: FileScope, names: string[]): Promise<string[]> {
  const { fs, root } = scope;
  const checkoutOf = checkoutFinder(scope);
  // Most checkouts have no such line, and need no git process.
  const hasNegation = memoized((folder: string) => /^!/m.test(fs.text(join(root, folder, ".gitignore")) ?? ""));
  const suspects = names.filter((name) => ["", ...ancestorsOf(name)].some((folder) => hasNegation(folder)));
  const found = groupBy(suspects, checkoutOf).map(async (inCheckout) => {
    const folder = checkoutOf(inCheckout[0]);
    const now = fs.locate(join(root, folder));
    if (now === undefined || !exists(gitLayout.folder(now))) return [];
    const inner = inCheckout.map((name) => (folder ? name.slice(folder.length + 1) : name));
    return (await negatedIn(now, inner)).map((name) => posix.join(folder, name));
  });
  return (await Promise.all(found)).flat();
}

/** The key of the change to a space's own folder. */
export const ROOT = ".";
/** The key of the change that hides wopal's files from the repository that a root is. Nothing appears there before it. */
export const ROOT_EXCLUDE = "repo:exclude";
export const BOOTSTRAP = "BOOTSTRAP.md";
export const SEARCH_IGNORE = ".ignore";

export function spaceScope(
  { name, path, memory, repo, runtime }: Pick<Space, "name" | "path" | "memory" | "repo"> & { runtime?: string },
  state?: ResourceState,
): FileScope {
  return {
    group: groupIds.space(name),
    root: path,
    fs: new SimulatedFs(),
    records: recordsOf(state),
    linkedFolders: [memory ?? [], runtime ?? []].flat(),
    linkAdvice: (file) => (file.startsWith(MEMORY_FOLDER) ? "Declare that folder as the space's `memory`." : undefined),
    // BOOTSTRAP.md and .ignore are only seeded at certain moments, so an interrupted run must not get past them.
    prerequisites: repo ? [ROOT, ROOT_EXCLUDE] : [ROOT, BOOTSTRAP, SEARCH_IGNORE],
    tracked: trackedPaths,
    nameOfSet: (key) => (/^(repo|targets):exclude$/.test(key) ? "info/exclude" : key.replace(/^target:/, "")),
  };
}
