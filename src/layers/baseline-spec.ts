// What a layer's baseline is made from: the source, the parent layer and the manifest's additions.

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

/** The paths of additions that would change something protected in this layer. */
export function skippedPaths(request: LayerRequest, protection?: Protection): string[] {
  return protection
    ? [...new Set([...request.additions.paths, ...commonPaths(request)])].filter(protection.touches)
    : [];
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

export function baselineSpec(context: OntologyContext, request: LayerRequest, protection?: Protection): BaselineSpec {
  const { ontology, clone, store, history, options } = context;
  const { branch, parent, pin, additions } = request;
  const release = isUpdating(context) || (options.release === true && isSpaceBranch(branch));
  const ancestors = chainOf(parent);
  const common = commonPaths(request);
  const inputs = [parent?.tip, pin].filter((commit) => commit !== undefined);
  const tracked = pin && trackedBranches(clone, ontology.source).get(branch);
  const changesFiles = ({ before, tree }: Layer): boolean => before !== undefined && history.get(before).tree !== tree;
  const skipped = skippedPaths(request, protection);
  const keepingProtected = async (tree: string, original: string): Promise<string> =>
    protection && skipped.length > 0 ? (await withOriginals(store, tree, original, protection.covers)).tree : tree;
  const protect = skipped.length > 0 ? ontology.protect : [];
  return {
    branch,
    inputs,
    pin,
    recipe: digestOf(
      [parent?.tree, pin, pin && pinsBelow(parent), additions.digest, ...common, ...protect].join(" "),
    ).slice(0, 32),
    inheritedTree: async () => {
      const composed = await composedTree(context, request);
      return parent
        ? keepingProtected(await withParentVersions(store, composed, parent.tree, common), composed)
        : composed;
    },
    vendored: additions.vendored,
    applyAdditions: async (tree) => keepingProtected(await additions.applyTo(tree), tree),
    origins: pin ? [pin, ...(tracked ? [tracked] : [])] : inputs,
    mayHoldBack: !request.redeclared && !release && !request.start && !ancestors.some(changesFiles),
    release,
  };
}
