import { digestOf } from "../host/files.js";
import type { WorktreeStatus } from "../host/status.js";
import { EMPTY_TREE } from "../host/trees.js";
import type { PreparedAdditions } from "./additions.js";
import { type Baseline, ownCommits, previousBaselines } from "./baseline.js";
import { isSpaceBranch } from "./branches.js";
import { carry, type Target } from "./carry.js";
import { trackedBranches } from "./clone.js";
import { compose } from "./compose.js";
import { collision, type Hindrance, unsettled } from "./hindrance.js";
import type { Commit } from "./history.js";
import { resolvedTip, unresolvedMarks } from "./resolution.js";
import { isUpdating, type Workshop } from "./workshop.js";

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

/** A layer's branch as it will be after the plan. One that is hindered stays as it is. */
export interface Layer
  extends Pick<LayerRequest, "branch" | "parent" | "pin" | "additions" | "before" | "start" | "checkout"> {
  tip: string;
  tree: string;
  baseline: Baseline;
  /** The one that it stands on now. */
  formerBaseline?: Baseline;
  ownCommits: Commit[];
  /** It gets its first baseline. */
  adopted: boolean;
  hindrance?: Hindrance;
  /** It has to move and cannot, so the layers above it wait. */
  stuck: boolean;
}

/** A layer and those below it, down to main. */
export function chainOf(layer: Layer | undefined): Layer[] {
  return layer ? [layer, ...chainOf(layer.parent)] : [];
}

function targetOf(workshop: Workshop, request: LayerRequest): Target {
  const { ontology, clone, store, history, wishes } = workshop;
  const { branch, parent, pin, additions } = request;
  const release = isUpdating(workshop) || (wishes.release === true && isSpaceBranch(branch));
  const below = chainOf(parent);
  const pinsBelow = below.flatMap((layer) => layer.pin ?? []).reverse();
  const inputs = [parent?.tip, pin].filter((commit) => commit !== undefined);
  const tracked = pin && trackedBranches(clone, ontology.source).get(branch);
  const changesFiles = ({ before, tree }: Layer): boolean => before !== undefined && history.get(before).tree !== tree;
  return {
    branch,
    inputs,
    pin,
    recipe: digestOf([parent?.tree, pin, pin && pinsBelow, additions.digest].join(" ")).slice(0, 32),
    foundation: async () => {
      const [mainPin, ...ancestorPins] = pinsBelow;
      if (!pin || !parent || !mainPin) return history.get(inputs[0] as string).tree;
      return compose(store, {
        typePin: pin,
        typeTree: history.get(pin).tree,
        parentTree: parent.tree,
        mainPin,
        ancestorPins,
      });
    },
    shelf: additions.shelf,
    withAdditions: additions.layOver,
    origins: pin ? [pin, ...(tracked ? [tracked] : [])] : inputs,
    mayHold: !request.redeclared && !release && !request.start && !below.some(changesFiles),
    release,
  };
}

/** Names what brings the other side of a conflict in these files. */
async function rivalIn(
  { store, history }: Workshop,
  { parent, pin, additions }: LayerRequest,
  former: Baseline,
  files: string[],
): Promise<string> {
  if (!parent) return "the source";
  if (former.shelf !== additions.shelf && files.every((path) => path.startsWith("skills/")))
    return "the declared skills";
  const laid = await store.files(await additions.layOver(EMPTY_TREE));
  if (files.every((path) => laid.has(path))) return "the overlay";
  if (pin && pin !== former.pin) return "the source";
  return history.contains(former.commit, parent.tip) ? "the manifest" : parent.branch;
}

/** Predicts where a layer's branch goes, and what stands in its way. */
export async function forecastLayer(workshop: Workshop, request: LayerRequest): Promise<Layer> {
  const { ontology, wishes, store, history } = workshop;
  const { branch, parent, pin, additions, before, checkout } = request;
  const extension = wishes.extensions?.find((wish) => wish.ontology === ontology.name && wish.branch === branch);
  const resolved = extension ? undefined : resolvedTip(workshop, branch);
  const start = extension ? undefined : (resolved ?? request.start);
  const carried = await carry(workshop, targetOf(workshop, request), extension?.commit ?? start ?? before);
  const moves = carried.tip !== before;
  const formerBaseline = moves && before ? previousBaselines(history, branch, before)[0] : carried.baseline;

  const waitsFor = chainOf(parent).findLast(({ stuck }) => stuck);
  let hindrance: Hindrance | undefined = waitsFor && { kind: "below", branch: waitsFor.branch };
  hindrance ??= checkout && unsettled(checkout, branch);
  if (resolved) hindrance ??= await unresolvedMarks(workshop, branch, resolved);
  hindrance ??= carried.conflict && {
    kind: "conflict",
    ...carried.conflict,
    rival: await rivalIn(workshop, request, carried.baseline, carried.conflict.files),
  };
  if (!hindrance && moves && checkout && before) {
    hindrance = await collision(checkout, await store.changes(history.get(before).tree, history.get(carried.tip).tree));
  }

  const tip = hindrance && before ? before : carried.tip;
  const baseline = (hindrance && formerBaseline) || carried.baseline;
  return {
    ...{ branch, parent, pin, additions, before, start, checkout, tip, baseline, hindrance },
    tree: history.get(tip).tree,
    formerBaseline: before ? formerBaseline : undefined,
    // What was merged by hand from further down, before the layers between took it, is not this layer's own.
    ownCommits: ownCommits(history, baseline, tip).filter(
      ({ id }) => !chainOf(parent).some((lower) => history.contains(lower.tip, id)),
    ),
    adopted: carried.adopted ?? false,
    stuck: hindrance !== undefined && (moves || carried.conflict !== undefined),
  };
}
