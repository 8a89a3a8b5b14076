import type { Workshop } from "./workshop.js";

// The base links are live, so a conflict on main or a type is resolved on a side branch, in a worktree of its own.

export function resolutionBranch(branch: string): string {
  return `resolve/${branch}`;
}

/** What a person has committed on a layer's side branch, and the layer has yet to take. */
export function resolvedTip({ clone, history }: Workshop, branch: string): string | undefined {
  const [tip, side] = [clone.branches.get(branch), clone.branches.get(resolutionBranch(branch))];
  return tip && side && side !== tip && history.contains(side, tip) ? side : undefined;
}
