import { interruptedAt } from "../core/recover.js";
import { trackedBranches } from "../git/clone.js";
import { branchBlocker, collision, type WorktreeBlocker } from "../git/collision.js";
import type { Commit } from "../git/history.js";
import { markedFiles } from "../git/merge.js";
import type { WorktreeStatus } from "../git/status.js";
import { EMPTY_TREE } from "../git/trees.js";
import { digestOf } from "../host/files.js";
import { displayPath } from "../host/paths.js";
import type { PreparedAdditions } from "./additions.js";
import { type Baseline, ownCommits, previousBaselines } from "./baseline.js";
import { isSpaceBranch } from "./branches.js";
import { type BaselineSpec, carry } from "./carry.js";
import { compose } from "./compose.js";
import { isUpdating, type OntologyContext } from "./context.js";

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
}

/** A layer and its ancestors, ending with main. */
export function chainOf(layer: Layer | undefined): Layer[] {
  return layer ? [layer, ...chainOf(layer.parent)] : [];
}

function baselineSpec(context: OntologyContext, request: LayerRequest): BaselineSpec {
  const { ontology, clone, store, history, options } = context;
  const { branch, parent, pin, additions } = request;
  const release = isUpdating(context) || (options.release === true && isSpaceBranch(branch));
  const ancestors = chainOf(parent);
  const inheritedPins = ancestors.flatMap((layer) => layer.pin ?? []).reverse();
  const inputs = [parent?.tip, pin].filter((commit) => commit !== undefined);
  const tracked = pin && trackedBranches(clone, ontology.source).get(branch);
  const changesFiles = ({ before, tree }: Layer): boolean => before !== undefined && history.get(before).tree !== tree;
  return {
    branch,
    inputs,
    pin,
    recipe: digestOf([parent?.tree, pin, pin && inheritedPins, additions.digest].join(" ")).slice(0, 32),
    inheritedTree: async () => {
      const [mainPin, ...ancestorPins] = inheritedPins;
      if (!pin || !parent || !mainPin) return history.get(inputs[0] as string).tree;
      return compose(store, {
        typePin: pin,
        typeTree: history.get(pin).tree,
        parentTree: parent.tree,
        mainPin,
        ancestorPins,
      });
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
  if (!parent) return "the source";
  if (former.vendored !== additions.vendored && files.every((path) => path.startsWith("skills/")))
    return "the declared skills";
  const added = await store.files(await additions.applyTo(EMPTY_TREE));
  if (files.every((path) => added.has(path))) return "the overlay";
  if (pin && pin !== former.pin) return "the source";
  return history.contains(former.commit, parent.tip) ? "the manifest" : parent.branch;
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
  };
}
