import { liesIn } from "../common/paths.js";
import { interruptedAt } from "../core/recover.js";
import { trackedBranches } from "../git/clone.js";
import { branchBlocker, collision, type WorktreeBlocker } from "../git/collision.js";
import type { Commit } from "../git/history.js";
import { markedFiles } from "../git/merge.js";
import type { WorktreeStatus } from "../git/status.js";
import { EMPTY_TREE } from "../git/trees.js";
import { SHARED_SETTINGS } from "../home/layout.js";
import { digestOf } from "../host/files.js";
import { displayPath } from "../host/paths.js";
import type { PreparedAdditions } from "./additions.js";
import { type Baseline, ownCommits, previousBaselines } from "./baseline.js";
import { isSpaceBranch } from "./branches.js";
import { type BaselineSpec, carry } from "./carry.js";
import { compose, withParentVersions } from "./compose.js";
import { isUpdating, type OntologyContext } from "./context.js";
import { droppedKeys } from "./settings.js";
import { vendoredPaths } from "./skills/vendored.js";

/** Why a layer cannot move. */
export type Blocker =
  /** `changedBy` names the other side, such as "the source". */
  | { kind: "conflict"; files: string[]; incoming: string; changedBy: string }
  /** A killed run left its worktree half changed. */
  | { kind: "interrupted"; run: string }
  /** The merge in the worktree at `place` was committed with conflicts in it. */
  | { kind: "marked"; files: string[]; place: string }
  | { kind: "below"; branch: string }
  | { kind: "unclean" | "deselected"; files: string[] }
  | WorktreeBlocker;

// The base links are live, so a conflict on main or a type is resolved on a separate branch, in a worktree of its own.

export function resolutionBranch(branch: string): string {
  return `resolve/${branch}`;
}

/** What a person has committed on a layer's resolution branch, and the layer has yet to take. */
export function resolvedTip({ clone, history }: OntologyContext, branch: string): string | undefined {
  const [tip, side] = [clone.branches.get(branch), clone.branches.get(resolutionBranch(branch))];
  return tip && side && side !== tip && history.contains(side, tip) ? side : undefined;
}

/** Blocks a resolution that was committed with conflict markers, so that they reach neither the base nor a child layer. */
export async function unresolvedMarks(
  { clone, store, history }: OntologyContext,
  branch: string,
  resolved: string,
  folder = clone.checkouts.get(resolutionBranch(branch)),
): Promise<Blocker | undefined> {
  const [baseline] = previousBaselines(history, branch, resolved);
  // A text that only quotes such marks names no commit of this branch.
  const wasMerged = (commit: string): boolean => history.contains(resolved, commit);
  const files =
    baseline && baseline.commit !== resolved
      ? await markedFiles(store, await store.changes(baseline.tree, history.get(resolved).tree), wasMerged)
      : [];
  const place = folder ? displayPath(folder) : resolutionBranch(branch);
  return files.length > 0 ? { kind: "marked", files, place } : undefined;
}

interface LayerRequest {
  branch: string;
  parent?: Layer;
  /** The source's commit for main or a published type. */
  pin?: string;
  additions: PreparedAdditions;
  /** The branch's tip now, if it exists. */
  before?: string;
  /** The commit to carry in place of `before`, such as the fork's copy of a new branch. */
  start?: string;
  /** The worktree that should have the branch checked out, if there is one. */
  checkout?: WorktreeStatus;
  /** The declaration asks for something other than what a branch without a baseline was made from. */
  redeclared?: boolean;
}

/** A layer's branch as it will be after the plan. A blocked one stays as it is. */
export interface Layer
  extends Pick<LayerRequest, "branch" | "parent" | "pin" | "additions" | "before" | "start" | "checkout"> {
  tip: string;
  tree: string;
  baseline: Baseline;
  /** Its baseline before the plan. */
  formerBaseline?: Baseline;
  ownCommits: Commit[];
  /** It gets its first baseline. */
  adopted: boolean;
  blocker?: Blocker;
  /** It has to move and cannot, so every layer built on it is blocked too. */
  blocksChildren: boolean;
  /** The keys of the engine's settings that this move loses, because an overlay replaces the file. */
  droppedSettings: string[];
}

/** A layer and its ancestors, ending with main. */
export function chainOf(layer: Layer | undefined): Layer[] {
  return layer ? [layer, ...chainOf(layer.parent)] : [];
}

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

async function droppedSettings(context: OntologyContext, request: LayerRequest, baseline: Baseline): Promise<string[]> {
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

function baselineSpec(context: OntologyContext, request: LayerRequest): BaselineSpec {
  const { ontology, clone, store, history, options } = context;
  const { branch, parent, pin, additions } = request;
  const release = isUpdating(context) || (options.release === true && isSpaceBranch(branch));
  const ancestors = chainOf(parent);
  const common = commonPaths(request);
  const inputs = [parent?.tip, pin].filter((commit) => commit !== undefined);
  const tracked = pin && trackedBranches(clone, ontology.source).get(branch);
  const changesFiles = ({ before, tree }: Layer): boolean => before !== undefined && history.get(before).tree !== tree;
  return {
    branch,
    inputs,
    pin,
    recipe: digestOf([parent?.tree, pin, pin && pinsBelow(parent), additions.digest, ...common].join(" ")).slice(0, 32),
    inheritedTree: async () => {
      const composed = await composedTree(context, request);
      return parent ? withParentVersions(store, composed, parent.tree, common) : composed;
    },
    vendored: additions.vendored,
    applyAdditions: additions.applyTo,
    origins: pin ? [pin, ...(tracked ? [tracked] : [])] : inputs,
    mayHoldBack: !request.redeclared && !release && !request.start && !ancestors.some(changesFiles),
    release,
  };
}

/** Names the origin of the incoming side of a conflict in these files. */
async function conflictOrigin(
  { store, history }: OntologyContext,
  { parent, pin, additions }: LayerRequest,
  former: Baseline,
  files: string[],
): Promise<string> {
  if (!parent && pin !== former.pin) return "the source";
  if (former.vendored !== additions.vendored && files.every((path) => path.startsWith("skills/")))
    return "the declared skills";
  const used = additions.skills.flatMap(({ skill, item }) => (skill.section === "use" ? vendoredPaths(item) : []));
  if (files.every(liesIn(used))) return "an entry of `use`";
  const added = await store.files(await additions.applyTo(EMPTY_TREE));
  if (files.every((path) => added.has(path))) return "the overlay";
  if (pin && pin !== former.pin) return "the source";
  return !parent || history.contains(former.commit, parent.tip) ? "the manifest" : parent.branch;
}

/** The killed run whose leftovers would pass for the user's edits in this worktree. */
async function runInterruptedIn({ manifest }: OntologyContext, checkout: WorktreeStatus): Promise<string | undefined> {
  if (checkout.edited.length + checkout.untracked.length === 0) return undefined;
  return interruptedAt(manifest.home, (step) => "worktree" in step && step.worktree === checkout.path);
}

/** Predicts where a layer's branch goes, and what blocks it. */
export async function planLayer(context: OntologyContext, request: LayerRequest): Promise<Layer> {
  const { ontology, options, store, history } = context;
  const { branch, parent, pin, additions, before, checkout } = request;
  const extension = options.extensions?.find(
    (candidate) => candidate.ontology === ontology.name && candidate.branch === branch,
  );
  const resolved = extension ? undefined : resolvedTip(context, branch);
  const start = extension ? undefined : (resolved ?? request.start);
  const carried = await carry(context, baselineSpec(context, request), extension?.commit ?? start ?? before);
  const moves = carried.tip !== before;
  const formerBaseline = moves && before ? previousBaselines(history, branch, before)[0] : carried.baseline;

  const blockedAncestor = chainOf(parent).findLast(({ blocksChildren }) => blocksChildren);
  let blocker: Blocker | undefined = blockedAncestor && { kind: "below", branch: blockedAncestor.branch };
  const run = checkout && (await runInterruptedIn(context, checkout));
  if (run) blocker = { kind: "interrupted", run };
  blocker ??= checkout && branchBlocker(checkout, branch);
  if (resolved) blocker ??= await unresolvedMarks(context, branch, resolved);
  else if (before && checkout && isSpaceBranch(branch))
    blocker ??= await unresolvedMarks(context, branch, before, checkout.path);
  blocker ??= carried.conflict && {
    kind: "conflict",
    ...carried.conflict,
    changedBy: await conflictOrigin(context, request, carried.baseline, carried.conflict.files),
  };
  if (!blocker && moves && checkout && before) {
    blocker = await collision(checkout, await store.changes(history.get(before).tree, history.get(carried.tip).tree));
  }

  const tip = blocker && before ? before : carried.tip;
  const baseline = (blocker && formerBaseline) || carried.baseline;
  return {
    ...{ branch, parent, pin, additions, before, start, checkout, tip, baseline, blocker },
    tree: history.get(tip).tree,
    formerBaseline: before ? formerBaseline : undefined,
    // A commit that was merged by hand from an ancestor layer is not this layer's own.
    ownCommits: ownCommits(history, baseline, tip).filter(
      ({ id }) => !chainOf(parent).some((ancestor) => history.contains(ancestor.tip, id)),
    ),
    adopted: carried.adopted ?? false,
    blocksChildren: blocker !== undefined && (moves || carried.conflict !== undefined),
    droppedSettings: moves && !blocker ? await droppedSettings(context, request, baseline) : [],
  };
}
