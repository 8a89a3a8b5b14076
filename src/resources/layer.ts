import { capabilityChanges } from "../capabilities/changes.js";
import { memoized, perObject } from "../common/memo.js";
import { listed, plural, shellWord, shortId } from "../common/text.js";
import { blocked, notice, type PlanItem } from "../core/plan.js";
import { treeDiffs } from "../core/tree-diffs.js";
import type { BranchStep, CapabilityChange, FileDiff } from "../generated/plan.js";
import type { History } from "../git/history.js";
import type { Store } from "../git/store.js";
import { EMPTY_TREE } from "../git/trees.js";
import { LOCAL_FILES, SHARED_SETTINGS } from "../home/layout.js";
import { displayPath } from "../host/paths.js";
import type { Baseline } from "../layers/baseline.js";
import type { OntologyContext } from "../layers/context.js";
import { type Blocker, chainOf, type Layer } from "../layers/layer.js";
import { resetSummaries } from "./reset.js";

// What main, the types and the spaces have in common: each is a layer whose branch may move.

/** What a layer's move brings, in a person's terms. */
export interface LayerContents {
  capabilities?: CapabilityChange[];
  diffs?: FileDiff[];
}

export async function observeLayerContents(
  { store, history }: OntologyContext,
  layer: Layer,
  withDiffs = false,
): Promise<LayerContents> {
  const from = layer.before ? history.get(layer.before).tree : (layer.parent?.tree ?? EMPTY_TREE);
  return contentsBetween(store, from, layer.tree, withDiffs);
}

/** Spaces of one type take the same update. */
const capabilitiesBetween = perObject((store: Store) =>
  memoized((from: string, to: string) => capabilityChanges(store, from, to)),
);

export async function contentsBetween(
  store: Store,
  from: string,
  to: string,
  withDiffs = false,
): Promise<LayerContents> {
  if (from === to) return {};
  const capabilities = await capabilitiesBetween(store)(from, to);
  if (!withDiffs || from === EMPTY_TREE) return { capabilities };

  return { capabilities, diffs: await treeDiffs(store, from, to) };
}

export function branchStep({ clone, store }: OntologyContext, layer: Layer, worktree?: string): BranchStep {
  const { branch, before = null, tip } = layer;
  return { kind: "branch", repo: clone.path, cache: store.cache.path, branch, before, after: tip, worktree };
}

/** What the manifest has changed for a layer whose parent has nothing new. */
function declaredChange({ parent, baseline, additions }: Layer, former: Baseline, history: History): string {
  // A type that was taken out from under the layer leaves a parent that the layer contains already.
  if (parent && !history.get(former.commit).parents.includes(parent.tip)) return `is now built on ${parent.branch}`;
  if (former.vendored === baseline.vendored)
    return additions.hasOverlay ? "takes your overlay" : "drops files that the manifest no longer adds";
  return `takes ${additions.hasOverlay ? "your overlay, and " : ""}what \`skills\` and \`use\` declare`;
}

function reasonToMove(layer: Layer, { history }: OntologyContext): string {
  const { parent, pin, formerBaseline, baseline, adopted, before, tip, start } = layer;
  if (!before && pin) return `pinned at ${shortId(pin)}`;
  if (!before) return start ? "taken from your fork" : `built on ${parent?.branch}`;
  if (adopted) return history.get(before).tree === history.get(tip).tree ? "adopted as it is" : "adopted and updated";
  if (pin && formerBaseline?.pin && formerBaseline.pin !== pin)
    return `${shortId(formerBaseline.pin)} → ${shortId(pin)}`;
  if (formerBaseline?.commit === baseline.commit) return "takes new commits";
  if (start) return "takes your merge";
  const hasParent =
    formerBaseline && (parent ? history.contains(formerBaseline.commit, parent.tip) : formerBaseline.pin === pin);
  if (hasParent && (formerBaseline.tree !== baseline.tree || formerBaseline.vendored !== baseline.vendored))
    return declaredChange(layer, formerBaseline, history);
  return `takes the changes of ${parent?.branch ?? "its source"}`;
}

/** Why a layer moves, and what it keeps. */
export function moveSummary(context: OntologyContext, layer: Layer): string {
  const kept = layer.ownCommits.length;
  const { before, tip, baseline, formerBaseline, start, reset } = layer;
  const resets = resetSummaries(layer);
  const onlyResets = reset && !start && (tip === before || formerBaseline?.commit === baseline.commit);
  if (resets.length > 0) return [...(onlyResets ? [] : [reasonToMove(layer, context)]), ...resets].join("; ");
  return reasonToMove(layer, context) + (kept > 0 ? `, keeps your ${plural(kept, "commit")}` : "");
}

export function uncommittedFiles({ checkout, blocker }: Layer): string[] {
  if (blocker?.kind === "interrupted") return [];
  return checkout ? [...checkout.edited, ...checkout.untracked.filter((path) => !LOCAL_FILES.includes(path))] : [];
}

/** The user's own work on a layer, which wopal leaves alone. */
export function layerNotices(target: string, layer: Layer, updateCommand: string): PlanItem[] {
  const uncommitted = uncommittedFiles(layer);
  const own = layer.ownCommits.length;
  const { leftOut = [] } = layer.additions;
  return [
    leftOut.length > 0 &&
      notice(
        `${target}:private`,
        `the overlay of ${target} leaves out keys and agents' own data: ${listed(leftOut, 10)}`,
      ),
    layer.droppedSettings.length > 0 &&
      notice(
        `${target}:settings`,
        `an overlay replaces ${SHARED_SETTINGS} in ${target}, and drops ${listed(layer.droppedSettings, 20)}`,
        "To keep them, copy them into that file, or remove it and give the space `settings`, which are merged.",
      ),
    layer.skipped.length > 0 &&
      notice(
        `${target}:protected`,
        `${target} leaves out ${listed(layer.skipped, 10)}, which would change or replace a protected capability`,
        "Give yours another name, or remove it.",
      ),
    own > 0 && notice(`${target}:commits`, `${target} has ${plural(own, "commit")} of your own`),
    uncommitted.length > 0 && notice(`${target}:edits`, `${target} has uncommitted changes: ${listed(uncommitted)}`),
    layer.baseline.heldBack &&
      notice(
        `${target}:behind`,
        `${target} was adopted as it is, and lacks newer changes of ${layer.parent?.branch ?? "its source"}`,
        updateCommand,
      ),
  ].filter((item) => item !== false);
}

function explain(layer: Layer, blocker: Blocker, resolveCommand: string): [summary: string, next: string] {
  const folder = layer.checkout?.path ?? "";
  const gitThere = `git -C ${shellWord(folder)}`;
  switch (blocker.kind) {
    case "conflict":
      return [`your commits and ${blocker.changedBy} both change ${listed(blocker.files, 10)}`, resolveCommand];
    case "interrupted":
      return [`run ${blocker.run} was interrupted while it changed ${displayPath(folder)}`, "wopal apply"];
    case "marked":
      return [
        `your merge still has the <<<<<<< marks of a conflict in ${listed(blocker.files, 10)}`,
        `Edit that in ${blocker.place}, and commit again.`,
      ];
    case "below":
      return [`waits for ${blocker.branch}, which is blocked`, `Clear the block on ${blocker.branch} first.`];
    case "operation": {
      const { operation } = blocker;
      return [
        `${displayPath(folder)} is in the middle of a ${operation}: continue or abort it`,
        `${gitThere} ${operation} --continue`,
      ];
    }
    case "unmerged":
      return [
        `${displayPath(folder)} has an unresolved conflict in ${listed(blocker.files, 10)}`,
        "Edit that, and mark it as resolved with `git add`.",
      ];
    case "other-branch":
      return [
        `is on ${blocker.branch ?? "a detached commit"}, not ${layer.branch}`,
        `${gitThere} switch ${shellWord(layer.branch)}`,
      ];
    case "uncommitted":
      return [
        `the update touches your uncommitted ${listed(blocker.files, 10)}`,
        `Commit or stash that in ${displayPath(folder)}.`,
      ];
    case "unclean":
      return [
        `the merge cannot start while you have uncommitted changes to ${listed(blocker.files, 10)}`,
        `Commit or stash that in ${displayPath(folder)}.`,
      ];
    case "deselected":
      return [
        `leaving out a capability would remove your edited, untracked or ignored ${listed(blocker.files, 10)}`,
        `Commit that or move it out of ${displayPath(folder)}; or keep that capability in the space.`,
      ];
    case "in-the-way":
      return [
        `the update would overwrite your untracked or ignored ${listed(blocker.files, 10)}`,
        `Move that out of ${displayPath(folder)}.`,
      ];
  }
}

export function blockedLayer(
  target: string,
  layer: Layer,
  blocker: Blocker,
  resolveCommand: string,
  key?: string,
): PlanItem {
  return blocked(target, ...explain(layer, blocker, resolveCommand), key);
}

/** The block that has to be cleared first: the lowest among a layer and those below it. */
export function lowestBlock(layer: Layer, ontology: string, space?: string): PlanItem | undefined {
  const blockedOne = chainOf(layer).findLast(({ blocker }) => blocker);
  if (!blockedOne?.blocker) return undefined;
  const resolve =
    blockedOne === layer && space !== undefined
      ? `wopal space resolve --space ${shellWord(space)}`
      : `wopal ontology resolve ${shellWord(ontology)}`;
  return blockedLayer(blockedOne.branch, blockedOne, blockedOne.blocker, resolve);
}
