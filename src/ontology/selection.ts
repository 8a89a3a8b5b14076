import { ancestorsOf, liesIn } from "../common/paths.js";
import { compareText } from "../common/text.js";
import { coveredBy, EVERYTHING, type Patterns, patternFor } from "../host/sparse.js";
import { sameVersion } from "../host/trees.js";
import type { Space } from "../manifest/model.js";
import { type Blueprint, referredPaths, usualSection } from "./archetypes.js";
import { capabilityAt } from "./capabilities.js";
import { checkChoices } from "./choices.js";
import type { OntologyForecast } from "./forecast.js";
import { chainOf, type Layer } from "./layer.js";
import { type Inventory, inventoryOf, parseReference } from "./references.js";
import { skillFolder } from "./skills/shelf.js";
import type { Store } from "./store.js";

/** What a space checks out of its layer. */
export interface Selection {
  patterns: Patterns;
  /** The manifest's lists, sorted, in the ecosystem's spelling. */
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
  const [files, before, known] = await Promise.all([
    store.files(tree),
    store.files(baseline.tree),
    inventoryOf(store, baseline.tree),
  ]);
  const changed = [...files].filter(([path, version]) => !sameVersion(version, before.get(path)));
  return changed.map(([path]) => (known.has(capabilityAt(path).path) ? path : capabilityAt(path).path));
}

/** What a layer below a space gives it of the user's own: all of a type's, and what is new to main and no type's yet. */
async function handedDown(store: Store, layer: Layer): Promise<string[]> {
  const own = await ownPaths(store, layer);
  if (layer.parent || own.length === 0) return own;
  const [published, referred] = await Promise.all([
    inventoryOf(store, layer.baseline.tree),
    referredPaths(store, layer.tree),
  ]);
  const isReferredTo = liesIn(referred);
  return own.filter((path) => !published.has(capabilityAt(path).path) && !isReferredTo(path));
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
  forecast: OntologyForecast,
  space: Space,
  layer: Layer,
  blueprint: Blueprint,
): Promise<Selection> {
  const { store } = forecast;
  const { include, exclude } = space;
  if (!blueprint.paths && include.length + exclude.length === 0)
    return { patterns: null, include, exclude, plugins: blueprint.plugins, kept: [], spared: [] };

  await checkChoices(forecast, space, layer);
  const inventory = await inventoryOf(store, layer.tree);
  const pathsOf = (items: string[]): string[] => items.flatMap((item) => inventory.resolve(parseReference(item)));
  const spelt = (items: string[]): string[] =>
    [...new Set(items.map((item) => inventory.spell(parseReference(item))))].sort(compareText);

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
  return { patterns, include: spelt(include), exclude: spelt(exclude), plugins, kept, spared };
}
