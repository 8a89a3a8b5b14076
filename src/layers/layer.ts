import type { WorktreeBlocker } from "../git/collision.js";
import type { Commit } from "../git/history.js";
import { markedFiles } from "../git/merge.js";
import type { WorktreeStatus } from "../git/status.js";
import { displayPath } from "../host/paths.js";
import type { PreparedAdditions } from "./additions.js";
import { type Baseline, previousBaselines } from "./baseline.js";
import type { CarryResult } from "./carry.js";
import type { OntologyContext } from "./context.js";
import type { Protection } from "./protect.js";
import type { Reset } from "./reset.js";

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

export interface LayerRequest {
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

/** A layer's branch as it will be after the plan. A blocked one stays as it is, apart from a `reset`. */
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
  protection?: Protection;
  /** The paths of its additions that `protect` keeps out. */
  skipped: string[];
  /** With this, `checkout` is the worktree as the reset leaves it. */
  reset?: Reset;
  settled?: CarryResult["settled"];
}

/** A layer and its ancestors, ending with main. */
export function chainOf(layer: Layer | undefined): Layer[] {
  return layer ? [layer, ...chainOf(layer.parent)] : [];
}
