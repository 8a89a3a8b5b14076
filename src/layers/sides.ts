import { liesIn } from "../common/paths.js";
import type { Merge } from "../git/merge.js";
import { pathBeforeClash } from "../git/merge.js";
import type { Store, TreeEdits } from "../git/store.js";

/** The side of a conflict: the layer's own commits, or its new baseline. */
export type Side = "ours" | "theirs";

/** The merged tree, with each conflicting file as one side has it. `base` is the tree from which both sides started. */
export async function takeSide(
  store: Store,
  { tree, conflicts }: Merge,
  side: Side,
  trees: Record<Side | "base", string>,
): Promise<string> {
  const [merged, taken, movedByOther] = await Promise.all([
    store.files(tree),
    store.files(trees[side]),
    store.renames(trees.base, trees[side === "ours" ? "theirs" : "ours"]),
  ]);
  const isConflict = liesIn(conflicts);

  const dropped = [...merged.keys()].filter((path) => isConflict(pathBeforeClash(path)));
  const edits: TreeEdits = new Map(dropped.map((path) => [path, undefined]));
  for (const [path, version] of taken) {
    // Git reports a conflict in a file that the other side has moved under its new path.
    const moved = movedByOther.get(path);
    if (isConflict(path) || (moved && isConflict(moved) && side === "theirs")) edits.set(path, version);
    else if (moved && isConflict(moved)) edits.set(moved, version);
  }
  return store.editTree(tree, edits);
}
