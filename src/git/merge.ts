import { join } from "node:path";
import { WopalError } from "../common/errors.js";
import { removeTree } from "../host/disk.js";
import { exists, fileMode, readText } from "../host/files.js";
import { LARGE_FILE_BYTES } from "../host/large-files.js";
import { backOut, type Recovery, unstage } from "./checkout.js";
import type { History } from "./history.js";
import { ifInterrupted, removeLocks, withMarker } from "./locks.js";
import { type GitOptions, git, nulSeparated, runGit, WOPAL_IDENTITY } from "./run.js";
import { worktreeStatus } from "./status.js";
import type { Store, TreeEdits } from "./store.js";
import { NEUTRAL_SETTINGS } from "./store.js";
import { type TreeChange, versionsIn } from "./trees.js";
import { gitFolderOf } from "./worktrees.js";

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
  const { stdout, stderr, exitCode } = await store.run([...args, tip, incoming], { okExitCodes: [1] });
  const [tree = "", ...unmerged] = nulSeparated(stdout.toString());
  // Git also exits with 1 when it cannot read a commit.
  if (tree === "") throw new WopalError("GIT_FAILED", { place: "git merge-tree", cause: stderr.trim() });
  if (exitCode === 0) return { tree, conflicts: [], settled: [] };

  const [local, theirs, incomingChanges] = await Promise.all([
    store.files(history.get(tip).tree),
    store.files(history.get(incoming).tree),
    store.changesIn(`${tip}..${incoming}`),
  ]);
  // A local version that the incoming history once had is a contribution coming back with later edits.
  const incomingHad = versionsIn(incomingChanges);
  const wasContributed = (path: string): boolean => local.has(path) && incomingHad(path, local.get(path));
  const settled = unmerged.filter(wasContributed);
  const edits: TreeEdits = new Map(settled.map((path) => [path, theirs.get(path)]));

  const conflicts = unmerged.filter((path) => !wasContributed(path)).map(pathBeforeClash);
  return { tree: await store.editTree(tree, edits), conflicts: [...new Set(conflicts)], settled };
}

/**
 * Makes changes to `tree` by a three-way merge, so that it keeps what it changed itself. `origin` is the tree
 * in which they were made; it lets git follow a file that `tree` has renamed.
 */
export async function cherryPick(
  { store, history }: { store: Store; history: History },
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
    history.commit(tree, [base], "Destination"),
    history.commit(after, [base], "Changes"),
  ]);
  return predictMerge(store, history, ours, theirs);
}

/** A merge that `resolve` starts names its other side by a whole commit id, which a text about merges would not. */
const CLOSING_MARK = /^>{7,} ([0-9a-f]{40,64})\b/gm;

/** The paths to which these changes bring the markers of an unresolved conflict, with a commit that `counts`. */
export async function markedFiles(
  store: Store,
  changes: TreeChange[],
  counts = (_commit: string): boolean => true,
): Promise<string[]> {
  const isMarked = async (id?: string): Promise<boolean> => {
    if (id === undefined) return false;
    const isLarge = ((await store.sizeOf(id)) ?? 0) > LARGE_FILE_BYTES;
    const text = isLarge ? await store.linesStarting(id, ">>>>>>>") : String((await store.readBlob(id)) ?? "");
    return [...text.matchAll(CLOSING_MARK)].some(([, commit = ""]) => counts(commit));
  };
  const marked = changes.map(async ({ path, before, after }) =>
    (await isMarked(after?.id)) && !(await isMarked(before?.id)) ? [path] : [],
  );
  return (await Promise.all(marked)).flat();
}

/** The file that exists while a worktree is in the middle of a merge. */
export function mergeHeadOf(worktree: string): string {
  return join(gitFolderOf(worktree), "MERGE_HEAD");
}

/** A merge that is started in a worktree. The `settled` files take the incoming version. */
interface WorktreeMerge {
  worktree: string;
  before: string;
  incoming: string;
  settled: string[];
}

function mergeOptions(incoming: string): GitOptions {
  // Git wants an identity even for a merge that it does not commit. The commit is the user's.
  return { env: { ...WOPAL_IDENTITY, WOPAL_INCOMING: incoming }, config: NEUTRAL_SETTINGS, okExitCodes: [1] };
}

/** The files as `git merge` leaves them. It labels our side of a conflict "HEAD", so this must too. */
export async function mergedTree({ worktree, incoming }: WorktreeMerge): Promise<string> {
  const args = ["merge-tree", "--write-tree", "--allow-unrelated-histories", "--no-messages", "-z", "HEAD", incoming];
  return nulSeparated(await git(worktree, args, mergeOptions(incoming)))[0] ?? "";
}

async function takeIncoming({ worktree, incoming }: WorktreeMerge, files: string[]): Promise<void> {
  if (files.length > 0) await git(worktree, ["checkout", "--no-overlay", incoming, "--", ...files]);
}

/** Starts a merge for the user to finish, after `prepare`. */
export function startMerge(merge: WorktreeMerge, token: string, prepare: () => Promise<void>): Promise<void> {
  const { worktree, incoming, settled } = merge;
  const flags = ["--no-ff", "--no-commit", "--allow-unrelated-histories", "--no-autostash", "--no-verify-signatures"];
  const args = ["merge", ...flags, "--message", "Resolve the conflict with the new baseline", incoming];
  return withMarker(worktree, token, async () => {
    await prepare();
    const { stderr } = await runGit(worktree, args, mergeOptions(incoming));
    if (!exists(mergeHeadOf(worktree))) throw new WopalError("GIT_FAILED", { place: worktree, cause: stderr.trim() });
    await takeIncoming(merge, settled);
  });
}

/** Git writes the files, then the index, then MERGE_HEAD. A merge that got that far is resumed, and any other backed out. */
export function cleanUpMerge(merge: WorktreeMerge, recovery: Recovery): Promise<void> {
  const { worktree, before, incoming, settled } = merge;
  return ifInterrupted(worktree, recovery.token, async () => {
    removeLocks(worktree, "index", "ORIG_HEAD", "AUTO_MERGE");
    const { commit, unmerged } = await worktreeStatus(worktree);
    const mergeHead = readText(mergeHeadOf(worktree))?.trim();
    if (commit !== before || (mergeHead && mergeHead !== incoming)) return;
    if (mergeHead) {
      const left = settled.filter((path) => unmerged.includes(path));
      for (const file of left.map((path) => join(worktree, path))) if (fileMode(file)) recovery.backUp(file);
      return takeIncoming(merge, left);
    }
    // Git may have made the file, and not yet filled it.
    removeTree(mergeHeadOf(worktree));
    await unstage(
      worktree,
      unmerged.map((path) => ({ path })),
    );
    await backOut({ worktree, before, after: await mergedTree(merge) }, recovery);
  });
}

/** In a clash of file and folder, git moves the file to `<path>~<commit>`. This gives the path. */
export function pathBeforeClash(path: string): string {
  return path.replace(/~[0-9a-f]{40}$/, "");
}
