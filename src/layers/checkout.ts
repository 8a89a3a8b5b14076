import { join } from "node:path";
import { CAPABILITY_FOLDERS } from "../capabilities/kinds.js";
import { type Inventory, inventoryOf } from "../capabilities/references.js";
import { isDisposable } from "../common/disposable.js";
import { memoized } from "../common/memo.js";
import { ancestorsOf, liesIn } from "../common/paths.js";
import { collision } from "../git/collision.js";
import { editedByContent } from "../git/contents.js";
import { coveredBy, EVERYTHING, type Patterns, readPatterns, samePatterns } from "../git/sparse.js";
import type { WorktreeStatus } from "../git/status.js";
import { EMPTY_TREE } from "../git/trees.js";
import { exists, listFolder } from "../host/files.js";
import { ownCommits } from "./baseline.js";
import type { OntologyContext } from "./context.js";
import type { Blocker, Layer } from "./layer.js";
import { discardedPaths } from "./reset.js";
import type { Selection } from "./selection.js";

/** What a space's worktree has checked out after the plan. */
export interface Checkout {
  patterns: Patterns;
  /** Absent for every file of the layer. */
  files?: string[];
  /** Set when the patterns must change or be reapplied. `present` is what is checked out now. */
  change?: { before: Patterns; present: string[]; changesFiles: boolean };
  /** Why that change cannot be made. */
  blocker?: Blocker;
}

/** Untracked files in the folders that would be removed. Top-level capability folders are never removed. */
function untrackedIn(worktree: string, tracked: Inventory, lost: string[], remaining: string[]): string[] {
  const staying = new Set<string>([...CAPABILITY_FOLDERS, ...remaining.flatMap(ancestorsOf)]);
  return [...new Set(lost.flatMap(ancestorsOf))]
    .filter((folder) => !staying.has(folder))
    .flatMap((folder) => listFolder(join(worktree, folder)).map((name) => `${folder}/${name}`))
    .filter((path) => !tracked.has(path) && !isDisposable(path));
}

/** The tracked files on disk. The patterns cannot tell: other tools write them differently, and the user may commit outside them. */
function presentFiles(status: WorktreeStatus, tracked: Inventory, before: Patterns, kept: string[]): string[] {
  const [wasCovered, isKept, edited] = [coveredBy(before), liesIn(kept), new Set(status.edited)];
  // Git also reports a file as modified when the user created it at a tracked path that is not checked out.
  return [...tracked.files].filter((file) =>
    edited.has(file) ? wasCovered(file) || isKept(file) : exists(join(status.path, file)),
  );
}

/** Whether a file outside the patterns is on disk. A merge or an explicit checkout leaves those, and `git status` omits them. */
function hasFilesOutsidePatterns({ path, operation }: WorktreeStatus, unwanted: string[]): boolean {
  const isOnDisk = memoized((name: string) => exists(join(path, name)));
  return !operation && unwanted.some((file) => [...ancestorsOf(file), file].every((name) => isOnDisk(name)));
}

/** `admin` is the worktree's administrative folder, if it exists. Without a `selection`, the patterns do not change. */
export async function planCheckout(
  { store, history }: OntologyContext,
  layer: Layer,
  selection: Selection | undefined,
  admin: string | undefined,
): Promise<Checkout> {
  const before = admin === undefined ? null : readPatterns(admin);
  const patterns = selection ? selection.patterns : before;
  if (!patterns && !before) return { patterns };

  const isWanted = coveredBy(patterns);
  const planned = await inventoryOf(store, layer.tree);
  const files = [...planned.files].filter(isWanted);
  const status = layer.checkout;
  if (!selection || !status || !layer.before) return { patterns, files };
  const expected = new Set([...files, ...status.edited]);
  const unwanted = [...planned.files].filter((file) => !expected.has(file));
  if (samePatterns(before, patterns) && !hasFilesOutsidePatterns(status, unwanted)) return { patterns, files };

  const tracked = await inventoryOf(store, history.get(layer.before).tree);
  const present = presentFiles(status, tracked, before, selection.kept);
  const isPresent = liesIn(present);
  const added = [...tracked.files].filter((file) => isWanted(file) && !isPresent(file));
  const removed = present.filter((file) => !isWanted(file));
  const changesFiles = added.length + removed.length > 0;
  if (!changesFiles && layer.tip === layer.before) return { patterns, files };

  const deselected = removed.filter((file) => planned.has(file));
  const versions = await store.files(history.get(layer.before).tree);
  const removals = removed.map((path) => ({ path, before: versions.get(path) }));
  const edited = new Set([...status.edited.filter(liesIn(removed)), ...(await editedByContent(status, removals))]);
  const isDiscarded = liesIn(discardedPaths(layer.reset));
  const stays = (path: string): boolean => !isDiscarded(path);
  const work = [...edited, ...untrackedIn(status.path, tracked, deselected, files)].filter(stays);
  const additions = added.filter(stays).map((path) => ({ path }));
  const blocker: Blocker | undefined =
    work.length > 0 ? { kind: "deselected", files: work } : await collision({ ...status, edited: [] }, additions);
  return { patterns, files, change: { before, present, changesFiles }, blocker };
}

/** The layer as it is before the plan, with the blocker that keeps it from being updated. */
export function leftInPlace({ history }: OntologyContext, layer: Layer, blocker: Blocker): Layer {
  const { before: tip = layer.tip, formerBaseline: baseline = layer.baseline, tip: wanted } = layer;
  const { tree } = history.get(tip);
  return {
    ...layer,
    tip,
    tree,
    baseline,
    blocker,
    checkout: layer.reset?.uncommitted?.status ?? layer.checkout,
    reset: undefined,
    settled: undefined,
    ownCommits: ownCommits(history, baseline, tip),
    blocksChildren: tip !== wanted,
  };
}

/** The trees of just what a sparse space has checked out, before and after the plan. */
export async function visibleTrees(
  { store, history }: OntologyContext,
  layer: Layer,
  { patterns, files, change }: Checkout,
): Promise<[from: string, to: string] | undefined> {
  if (!files || (layer.tip === layer.before && !change)) return undefined;
  const narrowed = async (tree: string, shows: (file: string) => boolean): Promise<string> => {
    const hidden = [...(await store.files(tree)).keys()].filter((file) => !shows(file));
    return store.editTree(tree, new Map(hidden.map((file) => [file, undefined])));
  };
  const isWanted = coveredBy(patterns);
  // A new space that only excludes is compared with its type. For any other, the plan lists all that it gets.
  const start = patterns?.[0] === EVERYTHING ? layer.parent?.tree : undefined;
  const from = layer.before
    ? narrowed(history.get(layer.before).tree, change ? liesIn(change.present) : isWanted)
    : (start ?? EMPTY_TREE);
  return Promise.all([from, narrowed(layer.tree, isWanted)]);
}
