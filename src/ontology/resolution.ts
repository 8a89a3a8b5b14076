import { displayPath } from "../host/paths.js";
import { previousBaselines } from "./baseline.js";
import { markedFiles } from "./conflict-marks.js";
import type { Hindrance } from "./hindrance.js";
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

/** Keeps a merge that was committed unedited from the live base, and from every layer above. */
export async function unresolvedMarks(
  { clone, store, history }: Workshop,
  branch: string,
  resolved: string,
): Promise<Hindrance | undefined> {
  const [baseline] = previousBaselines(history, branch, resolved);
  const files = baseline
    ? await markedFiles(store, await store.changes(baseline.tree, history.get(resolved).tree))
    : [];
  const folder = clone.checkouts.get(resolutionBranch(branch));
  const place = folder ? displayPath(folder) : resolutionBranch(branch);
  return files.length > 0 ? { kind: "marked", files, place } : undefined;
}
