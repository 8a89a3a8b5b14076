import type { TreeChange } from "../host/trees.js";
import { type Merge, predictMerge } from "./merge.js";
import type { Workshop } from "./workshop.js";

/**
 * Makes changes to `tree` by a three-way merge, so that it keeps what it changed itself. `origin` is the tree
 * in which they were made; it lets git follow a file that `tree` has renamed.
 */
export async function transplant(
  { store, history }: Workshop,
  origin: string,
  changes: TreeChange[],
  tree: string,
): Promise<Merge> {
  const sideOf = (side: "before" | "after"): Promise<string> =>
    store.editTree(origin, new Map(changes.map((change) => [change.path, change[side]])));
  const [before, after] = await Promise.all([sideOf("before"), sideOf("after")]);
  // Before 2.40, merge-tree takes its base only from ancestry, so the three trees get throwaway commits.
  const base = await history.commit(before, [], "Base");
  const [ours, theirs] = await Promise.all([
    history.commit(tree, [base], "Receiver"),
    history.commit(after, [base], "Giver"),
  ]);
  return predictMerge(store, history, ours, theirs);
}
