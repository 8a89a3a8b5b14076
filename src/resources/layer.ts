import { listed, plural, shellWord, shortId } from "../common/text.js";
import type { BranchStep, CapabilityChange, FileDiff } from "../generated/plan.js";
import { LOCAL_FILES } from "../host/home.js";
import { displayPath } from "../host/paths.js";
import { capabilityChanges } from "../ontology/capabilities.js";
import type { Hindrance } from "../ontology/hindrance.js";
import { chainOf, type Layer } from "../ontology/layer.js";
import { EMPTY_TREE, type Store, type Version } from "../ontology/store.js";
import type { Workshop } from "../ontology/workshop.js";
import { blocked, changeId, type Finding, fileDiff, groupIds, notice } from "./finding.js";

// What main, the types and the spaces have in common: each is a layer whose branch may move.

/** What a layer's move brings, in a person's terms. */
export interface LayerContents {
  capabilities?: CapabilityChange[];
  diffs?: FileDiff[];
}

export async function observeContents(
  { store, history }: Workshop,
  layer: Layer,
  withDiffs = false,
): Promise<LayerContents> {
  const from = layer.before ? history.get(layer.before).tree : (layer.parent?.tree ?? EMPTY_TREE);
  return contentsBetween(store, from, layer.tree, withDiffs);
}

export async function contentsBetween(
  store: Store,
  from: string,
  to: string,
  withDiffs = false,
): Promise<LayerContents> {
  if (from === to) return {};
  const capabilities = await capabilityChanges(store, from, to);
  if (!withDiffs || from === EMPTY_TREE) return { capabilities };

  const contentOf = async (version?: Version): Promise<Buffer | undefined> => {
    const found = version && (await store.read(version.id));
    return found?.type === "blob" ? found.content : undefined;
  };
  const diffs = (await store.changes(from, to)).map(async ({ path, before, after }) =>
    fileDiff(path, ...(await Promise.all([contentOf(before), contentOf(after)]))),
  );
  return { capabilities, diffs: await Promise.all(diffs) };
}

export function layerChangeId(ontology: string, branch: string): string {
  return changeId(groupIds.ontology(ontology), branch);
}

export function branchStep({ clone, store }: Workshop, layer: Layer, worktree?: string): BranchStep {
  const { branch, before = null, tip } = layer;
  return { kind: "branch", repo: clone.path, cache: store.cache.path, branch, before, after: tip, worktree };
}

function reasonToMove(
  { parent, pin, formerBaseline, baseline, adopted, before, start }: Layer,
  { history }: Workshop,
): string {
  if (!before) return pin ? `at ${shortId(pin)}` : start ? "from its branch on the fork" : `on ${parent?.branch}`;
  if (adopted) return history.get(before).tree === baseline.tree || baseline.held ? "adopted as it is" : "adopted";
  if (pin && formerBaseline?.pin && formerBaseline.pin !== pin)
    return `${shortId(formerBaseline.pin)} → ${shortId(pin)}`;
  if (formerBaseline?.commit === baseline.commit) return "takes new commits";
  if (start) return "takes your merge";
  const hasParent = parent && formerBaseline && history.contains(formerBaseline.commit, parent.tip);
  if (hasParent && (formerBaseline.tree !== baseline.tree || formerBaseline.shelf !== baseline.shelf))
    return `follows its declaration, on ${parent.branch}`;
  return `takes ${parent?.branch ?? "its source"}`;
}

/** Why a layer moves, and what it keeps. */
export function moveSummary(workshop: Workshop, layer: Layer): string {
  const kept = layer.ownCommits.length;
  return reasonToMove(layer, workshop) + (kept > 0 ? `, keeps your ${plural(kept, "commit")}` : "");
}

function explain(layer: Layer, hindrance: Hindrance, resolveCommand: string): [summary: string, next: string] {
  const folder = layer.checkout?.path ?? "";
  const gitThere = `git -C ${shellWord(folder)}`;
  switch (hindrance.kind) {
    case "conflict":
      return [`your commits and ${hindrance.rival} both change ${listed(hindrance.files, 10)}`, resolveCommand];
    case "marked":
      return [
        `your merge still has the <<<<<<< marks of a conflict in ${listed(hindrance.files, 10)}`,
        `Edit that in ${hindrance.place}, and commit again.`,
      ];
    case "below":
      return [`waits for ${hindrance.branch}, which is blocked`, `Clear the block on ${hindrance.branch} first.`];
    case "operation": {
      const { operation } = hindrance;
      return [
        `${displayPath(folder)} is in the middle of a ${operation}: continue or abort it`,
        `${gitThere} ${operation} --continue`,
      ];
    }
    case "other-branch":
      return [
        `is on ${hindrance.branch ?? "a detached commit"}, not ${layer.branch}`,
        `${gitThere} switch ${shellWord(layer.branch)}`,
      ];
    case "uncommitted":
      return [
        `the update touches your uncommitted ${listed(hindrance.files, 10)}`,
        `Commit or stash that in ${displayPath(folder)}.`,
      ];
    case "unclean":
      return [
        `the merge cannot start while you have uncommitted changes to ${listed(hindrance.files, 10)}`,
        `Commit or stash that in ${displayPath(folder)}.`,
      ];
    case "deselected":
      return [
        `the selection drops what holds your edited, untracked or ignored ${listed(hindrance.files, 10)}`,
        `Commit that or move it out of ${displayPath(folder)}; or keep it selected.`,
      ];
    case "in-the-way":
      return [
        `the update would overwrite your untracked or ignored ${listed(hindrance.files, 10)}`,
        `Move that out of ${displayPath(folder)}.`,
      ];
  }
}

export function hinderedChange(
  target: string,
  layer: Layer,
  hindrance: Hindrance,
  resolveCommand: string,
  key?: string,
): Finding {
  return blocked(target, ...explain(layer, hindrance, resolveCommand), key);
}

/** The block that has to be cleared first: the lowest among a layer and those below it. */
export function lowestBlock(layer: Layer, ontology: string, space?: string): Finding | undefined {
  const hindered = chainOf(layer).findLast(({ hindrance }) => hindrance);
  if (!hindered?.hindrance) return undefined;
  const resolve =
    hindered === layer && space !== undefined
      ? `wopal space resolve --space ${shellWord(space)}`
      : `wopal ontology resolve ${shellWord(ontology)}`;
  return hinderedChange(hindered.branch, hindered, hindered.hindrance, resolve);
}

export function uncommittedFiles({ checkout }: Layer): string[] {
  return checkout ? [...checkout.edited, ...checkout.untracked.filter((path) => !LOCAL_FILES.includes(path))] : [];
}

/** The user's own work on a layer, which wopal leaves alone. */
export function layerNotices(target: string, layer: Layer, updateCommand: string): Finding[] {
  const uncommitted = uncommittedFiles(layer);
  const own = layer.ownCommits.length;
  return [
    own > 0 && notice(`${target}:commits`, `${target} has ${plural(own, "commit")} of your own`),
    uncommitted.length > 0 && notice(`${target}:edits`, `${target} has uncommitted changes: ${listed(uncommitted)}`),
    layer.baseline.held &&
      notice(`${target}:behind`, `${target} was adopted as it is, behind ${layer.parent?.branch}`, updateCommand),
  ].filter((finding) => finding !== false);
}
