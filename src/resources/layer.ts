import { listed, plural, shortId } from "../common/text.js";
import type { BranchStep, CapabilityChange, FileDiff } from "../generated/plan.js";
import { LOCAL_FILES } from "../host/home.js";
import { EMPTY_TREE, type Version } from "../host/trees.js";
import { capabilityChanges } from "../ontology/capabilities.js";
import type { Layer } from "../ontology/layer.js";
import type { Store } from "../ontology/store.js";
import type { Workshop } from "../ontology/workshop.js";
import { fileDiff } from "./file-diff.js";
import { type Finding, notice } from "./finding.js";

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
