// What a layer's baseline is made from: the source, the parent layer and the manifest's additions.

import { type Capability, capabilitiesInTree } from "../capabilities/load.js";
import { liesIn } from "../common/paths.js";
import { trackedBranches } from "../git/clone.js";
import { EMPTY_TREE } from "../git/trees.js";
import { SHARED_SETTINGS } from "../home/layout.js";
import { digestOf } from "../host/files.js";
import type { Baseline } from "./baseline.js";
import { isSpaceBranch } from "./branches.js";
import type { BaselineSpec } from "./carry.js";
import { compose, withParentVersions } from "./compose.js";
import { isUpdating, type OntologyContext } from "./context.js";
import { chainOf, type Layer, type LayerRequest } from "./layer.js";
import { type Protection, withOriginals } from "./protect.js";
import { droppedKeys } from "./settings.js";

/** The pins of a layer's ancestors, starting with main's. */
function pinsBelow(parent: Layer | undefined): string[] {
  return chainOf(parent)
    .flatMap((layer) => layer.pin ?? [])
    .reverse();
}

/** What the source and the parent layer give a layer. */
async function composedTree({ store, history }: OntologyContext, { parent, pin }: LayerRequest): Promise<string> {
  const [mainPin, ...ancestorPins] = pinsBelow(parent);
  if (!pin || !parent || !mainPin) return history.get(parent?.tip ?? (pin as string)).tree;
  return compose(store, {
    typePin: pin,
    typeTree: history.get(pin).tree,
    parentTree: parent.tree,
    mainPin,
    ancestorPins,
  });
}

/** The paths of `common`'s additions, which go over a published type again: composing alone would keep the type's versions. */
function commonPaths({ parent, pin }: LayerRequest): string[] {
  return (pin && chainOf(parent).at(-1)?.additions.paths) || [];
}

/** The parent of a published type, if it has more than the source gives it. The type may protect what the parent does not. */
function changedParent({ parent, pin }: LayerRequest): Layer | undefined {
  const isChanged = ({ additions, ownCommits }: Layer): boolean => additions.paths.length + ownCommits.length > 0;
  return pin && chainOf(parent).some(isChanged) ? parent : undefined;
}

/** The capabilities offered to a baseline that may not be the source's. */
export async function addedCapabilities({ store }: OntologyContext, request: LayerRequest): Promise<Capability[]> {
  const { additions } = request;
  const trees = [additions.paths.length > 0 && (await additions.applyTo(EMPTY_TREE)), changedParent(request)?.tree];
  return (await Promise.all(trees.map((tree) => (tree ? capabilitiesInTree(store, tree) : [])))).flat();
}

/** What a layer's baseline leaves out, since it would change something protected. */
interface Skipped {
  paths: string[];
  /** Those that were added to a layer below, where nothing protects them. */
  inherited: string[];
}

export async function skippedIn(
  { store, history }: OntologyContext,
  request: LayerRequest,
  protection?: Protection,
): Promise<Skipped> {
  if (!protection) return { paths: [], inherited: [] };
  const parent = changedParent(request);
  const published = await Promise.all(pinsBelow(parent).map((pin) => store.files(history.get(pin).tree)));
  const inherited = [...(parent ? await store.files(parent.tree) : [])]
    .map(([path]) => path)
    .filter((path) => protection.covers(path) && !published.some((files) => files.has(path)));
  const added = [...new Set([...request.additions.paths, ...commonPaths(request)])].filter(protection.touches);
  const isAdded = liesIn(added);
  return { paths: [...added, ...inherited.filter((path) => !isAdded(path))], inherited };
}

export async function droppedSettings(
  context: OntologyContext,
  request: LayerRequest,
  baseline: Baseline,
): Promise<string[]> {
  const { settings = [] } = request.additions;
  const isFromCommon = commonPaths(request).includes(SHARED_SETTINGS);
  if (settings.length === 0 && !isFromCommon) return [];
  const textIn = async (tree = EMPTY_TREE): Promise<string> =>
    String((await context.store.readFile(tree, SHARED_SETTINGS)) ?? "");
  const below = [
    await textIn(await composedTree(context, request)),
    isFromCommon ? await textIn(request.parent?.tree) : "",
  ];
  return droppedKeys([...below, ...settings], await textIn(baseline.tree));
}

export function baselineSpec(
  context: OntologyContext,
  request: LayerRequest,
  protection: Protection | undefined,
  { paths: skipped, inherited }: Skipped,
): BaselineSpec {
  const { ontology, clone, store, history, options } = context;
  const { branch, parent, pin, additions } = request;
  const updateHeldBack = isUpdating(context) || (options.updateHeldBack === true && isSpaceBranch(branch));
  const ancestors = chainOf(parent);
  const common = commonPaths(request);
  const inputs = [parent?.tip, pin].filter((commit) => commit !== undefined);
  const tracked = pin && trackedBranches(clone, ontology.source).get(branch);
  const changesFiles = ({ before, tree }: Layer): boolean => before !== undefined && history.get(before).tree !== tree;
  const keepingProtected = async (tree: string, original: string): Promise<string> =>
    protection && skipped.length > 0 ? (await withOriginals(store, tree, original, protection.covers)).tree : tree;
  const protect = skipped.length > 0 ? ontology.protect : [];
  return {
    branch,
    inputs,
    pin,
    recipe: digestOf(
      [parent?.tree, pin, pin && pinsBelow(parent), additions.digest, ...common, ...protect, ...inherited].join(" "),
    ).slice(0, 32),
    inheritedTree: async () => {
      let composed = await composedTree(context, request);
      if (pin && inherited.length > 0)
        composed = (await withOriginals(store, composed, history.get(pin).tree, liesIn(inherited))).tree;
      return parent
        ? keepingProtected(await withParentVersions(store, composed, parent.tree, common), composed)
        : composed;
    },
    vendored: additions.vendored,
    applyAdditions: async (tree) => keepingProtected(await additions.applyTo(tree), tree),
    origins: pin ? [pin, ...(tracked ? [tracked] : [])] : inputs,
    mayHoldBack: !request.redeclared && !updateHeldBack && !request.start && !ancestors.some(changesFiles),
    updateHeldBack,
  };
}
