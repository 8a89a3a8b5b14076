import { ancestorsOf, liesIn } from "../common/paths.js";
import type { Store, TreeEdits } from "../git/store.js";
import { sameVersion, type TreeChange, type Version, versionsIn } from "../git/trees.js";

type Files = Map<string, Version>;

/** What a published type takes from its parent. It never conflicts, and never deletes. */
function inherited(type: Files, parent: Files, base: Files, mainChanges: TreeChange[]): TreeEdits {
  const mainHad = versionsIn(mainChanges);
  const typeFolders = new Set([...type.keys()].flatMap(ancestorsOf));
  const clashes = (path: string): boolean =>
    typeFolders.has(path) || ancestorsOf(path).some((folder) => type.has(folder));
  const takes = (path: string, version: Version): boolean => {
    const own = type.get(path);
    if (!own) return !base.has(path) && !clashes(path);
    // Publishers squash one change into both branches, so a version that main once had also counts as unchanged by the type.
    return !sameVersion(own, version) && (sameVersion(own, base.get(path)) || mainHad(path, own));
  };
  return new Map([...parent].filter(([path, version]) => takes(path, version)));
}

interface Composition {
  typePin: string;
  typeTree: string;
  parentTree: string;
  mainPin: string;
  /** The pins of the published types between this one and main. */
  ancestorPins: string[];
}

/** The tree of a published type on top of its parent layer. */
export async function compose(store: Store, composition: Composition): Promise<string> {
  const { typePin, typeTree, parentTree, mainPin, ancestorPins } = composition;
  // From the pins, not the local branches: those remember rolled-back updates, and differ between machines.
  const base = await store.mergeBase(typePin, mainPin, ...ancestorPins);
  const [type, parent, baseFiles, mainChanges] = await Promise.all([
    store.files(typeTree),
    store.files(parentTree),
    base ? store.files(base) : new Map(),
    store.changesIn(base ? `${base}..${mainPin}` : mainPin),
  ]);
  return store.editTree(typeTree, inherited(type, parent, baseFiles, mainChanges));
}

/** Gives a tree its parent's version of these files and whole folders, wherever the parent has one. */
export async function withParentVersions(
  store: Store,
  tree: string,
  parentTree: string,
  paths: string[],
): Promise<string> {
  if (paths.length === 0) return tree;
  const [own, parent] = await Promise.all([store.files(tree), store.files(parentTree)]);
  const isNamed = liesIn(paths);
  const taken = [...parent].filter(([path]) => isNamed(path));
  const present = new Set(taken.flatMap(([path]) => [path, ...ancestorsOf(path)]));
  const isReplaced = liesIn(paths.filter((path) => present.has(path)));
  const dropped = [...own.keys()].filter((path) => isReplaced(path) && !parent.has(path));
  return store.editTree(tree, new Map([...dropped.map((path) => [path, undefined] as const), ...taken]));
}
