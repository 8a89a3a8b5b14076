import { nulSeparated } from "../host/git.js";
import { versionsIn } from "./compose.js";
import type { History } from "./history.js";
import type { Store, TreeEdits } from "./store.js";

export interface Merge {
  /** With conflict markers, where there are conflicts. */
  tree: string;
  /** Files that git could not merge, and that a person has to. */
  conflicts: string[];
  /** Files that git could not merge, and that take the incoming version. */
  settled: string[];
}

/** Predicts the merge of `incoming` into `tip`, without a worktree. */
export async function predictMerge(store: Store, history: History, tip: string, incoming: string): Promise<Merge> {
  const args = ["merge-tree", "--write-tree", "--allow-unrelated-histories", "--name-only", "--no-messages", "-z"];
  const { stdout, exitCode } = await store.run([...args, tip, incoming], { answers: [1] });
  const [tree = "", ...unmerged] = nulSeparated(stdout.toString());
  if (exitCode === 0) return { tree, conflicts: [], settled: [] };

  const [local, theirs, incomingChanges] = await Promise.all([
    store.files(history.get(tip).tree),
    store.files(history.get(incoming).tree),
    store.changesIn(`${tip}..${incoming}`),
  ]);
  // A local version that the incoming history has held is a contribution coming back with later edits.
  const incomingHeld = versionsIn(incomingChanges);
  const cameBack = (path: string): boolean => local.has(path) && incomingHeld(path, local.get(path));
  const settled = unmerged.filter(cameBack);
  const edits: TreeEdits = new Map(settled.map((path) => [path, theirs.get(path)]));
  // In a clash of file and folder, git moves the file to `<path>~<commit>`.
  const conflicts = unmerged.filter((path) => !cameBack(path)).map((path) => path.replace(/~[0-9a-f]{40}$/, ""));
  return { tree: await store.editTree(tree, edits), conflicts: [...new Set(conflicts)], settled };
}
