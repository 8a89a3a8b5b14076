import {
  canonicalLists,
  type Inventory,
  inventoryOf,
  parseReference,
  type Reference,
} from "../capabilities/references.js";
import { type Problem, WopalError } from "../common/errors.js";
import { ancestorsOf, liesIn } from "../common/paths.js";
import { compareText, didYouMean, listed } from "../common/text.js";
import { coveredBy, EVERYTHING, type Patterns, patternFor } from "../git/sparse.js";
import type { Store } from "../git/store.js";
import { sameVersion } from "../git/trees.js";
import type { Space } from "../manifest/model.js";
import { type Blueprint, referredPaths, usualSection } from "./archetypes.js";
import { typeBranch, typesAmong } from "./branches.js";
import { chainOf, type Layer } from "./layer.js";
import type { PlannedOntology } from "./ontology.js";
import { skillFolder } from "./skills/vendored.js";

/** The types that have what a reference names: those of this plan, and all that the source was last seen to publish. */
async function typesWith(planned: PlannedOntology, reference: Reference): Promise<string[]> {
  const { ontology, store, layers } = planned;
  const { branches } = await store.cache.knownRefs(ontology.source);
  const trees = new Map([
    ...typesAmong(branches.keys()).map((type) => [type, branches.get(typeBranch(type)) as string] as const),
    ...[...layers].map(([type, { tree }]) => [type, tree] as const),
  ]);
  const having: string[] = [];
  for (const [type, tree] of trees)
    if ((await inventoryOf(store, tree)).resolve(reference).length > 0) having.push(type);
  return having;
}

async function unmatched(planned: PlannedOntology, space: Space, layer: Layer, item: string): Promise<Problem> {
  const reference = parseReference(item);
  const owners = await typesWith(planned, reference);
  if (owners.length > 0) {
    return {
      cause: `type ${space.type} has no ${item}; it is in type ${listed(owners, 20)}`,
      next: "Take it out of this list; to get it, use or extend that type, or copy it into an `overlay`.",
    };
  }
  const names = (await inventoryOf(planned.store, layer.tree)).names(reference.kind);
  return {
    cause: `${item} matches nothing in ontology "${planned.ontology.name}"`,
    next: didYouMean(reference.name.replace(/\.md$/, reference.kind === "rule" ? "$&" : ""), names),
  };
}

/** Refuses an `include` or `exclude` that names nothing. */
export async function checkChoices(planned: PlannedOntology, space: Space, layer: Layer): Promise<void> {
  // What the user has deleted, or a space that is behind has yet to take, is no mistake in the manifest.
  const own = [layer.tree, layer.baseline.tree, (layer.parent ?? layer).tree];
  // The base has main's copy of what the type lacks, and `exclude` hides that too.
  const trees = { include: own, exclude: [...own, ...chainOf(layer).map(({ tree }) => tree)] };
  const isIn = async (candidates: string[], item: string): Promise<boolean> => {
    for (const tree of candidates)
      if ((await inventoryOf(planned.store, tree)).resolve(parseReference(item)).length > 0) return true;
    return false;
  };

  const problems: Problem[] = [];
  for (const key of ["include", "exclude"] as const) {
    for (const item of space[key]) {
      if (await isIn(trees[key], item)) continue;
      const place = planned.manifest.placeOf("spaces", space.name, key);
      problems.push({ place, ...(await unmatched(planned, space, layer, item)) });
    }
  }
  if (problems.length > 0) throw new WopalError("UNKNOWN_CAPABILITY", problems);
}

/** What a space checks out of its layer. */
export interface Selection {
  patterns: Patterns;
  /** The manifest's lists, in the canonical form of space-meta.json. */
  include: string[];
  exclude: string[];
  /** The plugins to list in the space's settings. */
  plugins: Blueprint["plugins"];
  /** The user's and the manifest's own paths, which are checked out whatever the lists say. */
  kept: string[];
  /** The files that stay for that reason, although `exclude` names them. */
  spared: string[];
}

/** The files that a layer adds to its baseline or changes. A capability that is new is one path, with room to grow. */
async function ownPaths(store: Store, { tree, baseline }: Layer): Promise<string[]> {
  if (tree === baseline.tree) return [];
  const [files, before, known, inventory] = await Promise.all([
    store.files(tree),
    store.files(baseline.tree),
    inventoryOf(store, baseline.tree),
    inventoryOf(store, tree),
  ]);
  const changed = [...files].filter(([path, version]) => !sameVersion(version, before.get(path)));
  return changed.map(([path]) => (known.has(inventory.rootOf(path)) ? path : inventory.rootOf(path)));
}

/** What a layer below a space gives it of the user's own: all of a type's, and what is new to main and no type's yet. */
async function handedDown(store: Store, layer: Layer): Promise<string[]> {
  const own = await ownPaths(store, layer);
  if (layer.parent || own.length === 0) return own;
  const [published, inventory, referred] = await Promise.all([
    inventoryOf(store, layer.baseline.tree),
    inventoryOf(store, layer.tree),
    referredPaths(store, layer.tree),
  ]);
  const isReferredTo = liesIn(referred);
  return own.filter((path) => !published.has(inventory.rootOf(path)) && !isReferredTo(path));
}

/** Patterns for `chosen` (else everything), less `excluded`, plus `kept`. */
function patternsOf(inventory: Inventory, chosen: string[] | undefined, excluded: string[], kept: string[]): Patterns {
  const [isChosen, isExcluded, isKept] = [chosen ? liesIn(chosen) : () => true, liesIn(excluded), liesIn(kept)];
  const isWanted = (path: string): boolean => isKept(path) || (isChosen(path) && !isExcluded(path));
  const differsFromFolder = (path: string): boolean => {
    const folder = ancestorsOf(path).at(-1);
    return isWanted(path) !== (folder === undefined ? !chosen : isWanted(folder));
  };
  const lines = [...new Set([...(chosen ?? []), ...excluded, ...kept])]
    .filter(differsFromFolder)
    .sort(compareText)
    .map((path) => (isWanted(path) ? "" : "!") + patternFor(path, inventory.folders.has(path)));
  if (chosen) return lines;
  return lines.length > 0 ? [EVERYTHING, ...lines] : null;
}

async function pluginsOf(
  store: Store,
  { tree }: Layer,
  { plugins }: Blueprint,
  include: string[],
): Promise<Selection["plugins"]> {
  if (!plugins) return undefined;
  const names = include
    .map(parseReference)
    .filter(({ kind }) => kind === "plugin")
    .map(({ name }) => name.replace(/\/\*?$/, ""))
    .filter((name) => !plugins.some(([, listed]) => listed === name));
  const added = names.map(async (name): Promise<[string, string]> => [await usualSection(store, tree, name), name]);
  return [...plugins, ...(await Promise.all(added))];
}

export async function select(
  planned: PlannedOntology,
  space: Space,
  layer: Layer,
  blueprint: Blueprint,
): Promise<Selection> {
  const { store } = planned;
  const { include, exclude } = space;
  if (!blueprint.paths && include.length + exclude.length === 0)
    return { patterns: null, include, exclude, plugins: blueprint.plugins, kept: [], spared: [] };

  await checkChoices(planned, space, layer);
  const inventory = await inventoryOf(store, layer.tree);
  const pathsOf = (items: string[]): string[] => items.flatMap((item) => inventory.resolve(parseReference(item)));

  const below = blueprint.paths
    ? await Promise.all(chainOf(layer.parent).map((lower) => handedDown(store, lower)))
    : [];
  const chosen = blueprint.paths && [...blueprint.paths, ...below.flat(), ...pathsOf(include)];
  const excluded = pathsOf(exclude);
  // A type's external skill is someone else's work, which a space may do without.
  const declined = chainOf(layer.parent)
    .flatMap(({ additions }) => additions.skills.map(({ skill }) => skillFolder(skill.name)))
    .filter(liesIn(excluded));
  const kept = [
    ...layer.additions.paths,
    ...chainOf(layer.parent).flatMap(({ additions }) => additions.paths.filter((path) => !declined.includes(path))),
    ...(await ownPaths(store, layer)),
    // Git would take a new file that is staged off the disk.
    ...(layer.checkout?.edited.filter((path) => !inventory.has(path)) ?? []),
  ];
  const patterns = patternsOf(inventory, chosen, excluded, kept);
  const checkedOut = [...inventory.files].filter(coveredBy(patterns));
  const plugins = (await pluginsOf(store, layer, blueprint, include))?.filter(([, name]) =>
    checkedOut.some(liesIn(inventory.resolve({ kind: "plugin", name }))),
  );
  const spared = checkedOut.filter(liesIn(excluded));
  return { patterns, ...canonicalLists(inventory, space), plugins, kept, spared };
}
