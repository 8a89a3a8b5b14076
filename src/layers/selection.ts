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
import { pluginSection, type ResolvedArchetype, referredPaths } from "./archetypes.js";
import { typeBranch, typesAmong } from "./branches.js";
import { chainOf, type Layer } from "./layer.js";
import type { PlannedOntology } from "./ontology.js";
import type { Protection } from "./protect.js";
import { vendoredPaths } from "./skills/vendored.js";

/** The types that have a match for a reference, among those of this plan and those that the source published at the last fetch. */
export async function typesWith(planned: PlannedOntology, reference: Reference, only?: "published"): Promise<string[]> {
  const { ontology, store, layers } = planned;
  const { branches } = await store.cache.knownRefs(ontology.source);
  const trees = new Map([
    ...typesAmong(branches.keys()).map((type) => [type, branches.get(typeBranch(type)) as string] as const),
    ...(only ? [] : [...layers]).map(([type, { tree }]) => [type, tree] as const),
  ]);
  const types: string[] = [];
  for (const [type, tree] of trees)
    if ((await inventoryOf(store, tree)).resolve(reference).length > 0) types.push(type);
  return types;
}

async function unmatchedProblem(planned: PlannedOntology, space: Space, layer: Layer, item: string): Promise<Problem> {
  const reference = parseReference(item);
  const otherTypes = await typesWith(planned, reference);
  if (otherTypes.length > 0) {
    return {
      cause: `type ${space.type} has no ${item}; it is in type ${listed(otherTypes, 20)}`,
      next: "Take it out of this list; to get it, use or extend that type, or copy it into an `overlay`.",
    };
  }
  const names = (await inventoryOf(planned.store, layer.tree)).names(reference.kind);
  return {
    cause: `${item} matches nothing in ontology "${planned.ontology.name}"`,
    next: didYouMean(reference.name.replace(/\.md$/, reference.kind === "rule" ? "$&" : ""), names),
  };
}

/**
 * The items of `include` and `exclude` that match something. Another is an error, unless only `wopal.local` has it:
 * a release or a rollback may take away what a member has named, and must reach that member all the same.
 */
async function matchingItems(
  planned: PlannedOntology,
  space: Space,
  layer: Layer,
): Promise<Pick<Selection, "include" | "exclude" | "unmatched">> {
  // A file that the user deleted, or that the space has not merged yet, is not an error in the manifest.
  const own = [layer.tree, layer.baseline.tree, (layer.parent ?? layer).tree];
  // `exclude` also hides the base's copy, which comes from main even if the type lacks the file.
  const trees = { include: own, exclude: [...own, ...chainOf(layer).map(({ tree }) => tree)] };
  const isIn = async (candidates: string[], item: string): Promise<boolean> => {
    for (const tree of candidates)
      if ((await inventoryOf(planned.store, tree)).resolve(parseReference(item)).length > 0) return true;
    return false;
  };

  const { manifest } = planned;
  const shared = (manifest.local?.shared ?? manifest).spaces.find(({ name }) => name === space.name);
  const lists: Record<"include" | "exclude", string[]> = { include: [], exclude: [] };
  const [problems, unmatched]: [Problem[], Problem[]] = [[], []];
  for (const key of ["include", "exclude"] as const) {
    for (const item of space[key]) {
      if (await isIn(trees[key], item)) {
        lists[key].push(item);
        continue;
      }
      const problem = await unmatchedProblem(planned, space, layer, item);
      if (shared?.[key].includes(item))
        problems.push({ place: manifest.placeOf("spaces", space.name, key), ...problem });
      else unmatched.push({ ...problem, cause: `an item of \`${key}\` in wopal.local is ignored: ${problem.cause}` });
    }
  }
  if (problems.length > 0) throw new WopalError("UNKNOWN_CAPABILITY", problems);
  return { ...lists, unmatched };
}

/** What a space checks out of its layer. */
export interface Selection {
  patterns: Patterns;
  /** The manifest's lists, in the canonical form of space-meta.json. */
  include: string[];
  exclude: string[];
  /** The plugins to list in the space's settings. */
  plugins: ResolvedArchetype["plugins"];
  /** Paths from overlays, external skills and the user's commits. They are checked out even if excluded. */
  kept: string[];
  /** The files in `kept` that `exclude` matches. */
  keptButExcluded: string[];
  /** What `exclude` would take away, were it not protected. */
  protectedButExcluded?: string[];
  /** For each item from `wopal.local` that matches nothing. */
  unmatched?: Problem[];
}

/** The files that a layer adds or changes since its baseline. A new capability is given as its folder, to cover files added later. */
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

/** The user's changes in a lower layer that a space checks out: all of a type's, and main's new files that no archetype lists. */
async function inheritedPaths(store: Store, layer: Layer): Promise<string[]> {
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
  { plugins }: ResolvedArchetype,
  include: string[],
): Promise<Selection["plugins"]> {
  if (!plugins) return undefined;
  const names = include
    .map(parseReference)
    .filter(({ kind }) => kind === "plugin")
    .map(({ name }) => name.replace(/\/\*?$/, ""))
    .filter((name) => !plugins.some(([, listed]) => listed === name));
  const added = names.map(async (name): Promise<[string, string]> => [await pluginSection(store, tree, name), name]);
  return [...plugins, ...(await Promise.all(added))];
}

/** An item of `exclude`; or, if it reaches something protected, items for the rest of what it names. */
function withoutProtected(inventory: Inventory, item: string, protection: Protection | undefined): string[] {
  const paths = inventory.resolve(parseReference(item));
  if (!protection || !paths.some(protection.touches)) return [item];
  const rest = (path: string): string[] => {
    if (!protection.touches(path)) return [`path:${path}`];
    if (protection.covers(path)) return [];
    return [...inventory.folders, ...inventory.files]
      .filter((inner) => ancestorsOf(inner).at(-1) === path)
      .flatMap(rest);
  };
  return paths.flatMap(rest);
}

export async function select(
  planned: PlannedOntology,
  space: Space,
  layer: Layer,
  archetype: ResolvedArchetype,
): Promise<Selection> {
  const { store } = planned;
  const { include, exclude, unmatched } = await matchingItems(planned, space, layer);
  if (!archetype.paths && include.length + exclude.length === 0)
    return { patterns: null, include, exclude, unmatched, plugins: archetype.plugins, kept: [], keptButExcluded: [] };

  const inventory = await inventoryOf(store, layer.tree);
  const pathsOf = (items: string[]): string[] => items.flatMap((item) => inventory.resolve(parseReference(item)));

  const below = archetype.paths
    ? await Promise.all(chainOf(layer.parent).map((lower) => inheritedPaths(store, lower)))
    : [];
  const chosen = archetype.paths && [...archetype.paths, ...below.flat(), ...pathsOf(include)];
  const isProtected = layer.protection?.covers ?? (() => false);
  const allowed = exclude.flatMap((item) => withoutProtected(inventory, item, layer.protection));
  const excluded = pathsOf(allowed);
  const [isChosen, isUnwanted] = [chosen ? liesIn(chosen) : () => true, liesIn(pathsOf(exclude))];
  const spared = [...inventory.files].filter((file) => isProtected(file) && isUnwanted(file) && isChosen(file));
  const protectedButExcluded = [...new Set(spared.map((file) => inventory.rootOf(file)))];
  // A space may exclude a type's external skill and what it uses, unlike the type's overlay.
  const excludedSkills = chainOf(layer.parent)
    .flatMap(({ additions }) => additions.skills.flatMap(({ item }) => vendoredPaths(item)))
    .filter(liesIn(excluded));
  const kept = [
    ...layer.additions.paths,
    ...chainOf(layer.parent).flatMap(({ additions }) =>
      additions.paths.filter((path) => !excludedSkills.includes(path)),
    ),
    ...(await ownPaths(store, layer)),
    // Without a pattern for it, git would delete a newly staged file from the disk.
    ...(layer.checkout?.edited.filter((path) => !inventory.has(path)) ?? []),
  ];
  const patterns = patternsOf(inventory, chosen, excluded, kept);
  const checkedOut = [...inventory.files].filter(coveredBy(patterns));
  const plugins = (await pluginsOf(store, layer, archetype, include))?.filter(([, name]) =>
    checkedOut.some(liesIn(inventory.resolve({ kind: "plugin", name }))),
  );
  const keptButExcluded = checkedOut.filter(liesIn(excluded));
  const lists = canonicalLists(inventory, { include, exclude: allowed });
  return { patterns, ...lists, plugins, kept, keptButExcluded, protectedButExcluded, unmatched };
}
