import { join } from "node:path";
import { ancestorsOf } from "../common/paths.js";
import { readEntry } from "../host/files.js";
import { walk } from "../host/walk.js";
import type { Operation, WorktreeStatus } from "./status.js";
import type { TreeChange } from "./trees.js";

/** Why a worktree cannot take a change. */
export type WorktreeBlocker =
  | { kind: "operation"; operation: Operation }
  | { kind: "other-branch"; branch?: string }
  | { kind: "uncommitted" | "in-the-way"; files: string[] };

/** The blocker for a worktree that is on another branch, or in the middle of a merge or the like. */
export function branchBlocker(status: WorktreeStatus, branch: string): WorktreeBlocker | undefined {
  if (status.operation) return { kind: "operation", operation: status.operation };
  return status.branch === branch ? undefined : { kind: "other-branch", branch: status.branch };
}

/** Untracked and ignored files where changes put something. Git itself would overwrite the ignored ones. */
async function inTheWay(worktree: string, changes: TreeChange[]): Promise<string[]> {
  const tracked = new Set(changes.filter(({ before }) => before).map(({ path }) => path));
  const added = changes.filter(({ before }) => !before).map(({ path }) => path);
  const isFolder = (path: string): boolean => readEntry(join(worktree, path)).kind === "folder";
  const isUntracked = (path: string): boolean =>
    !tracked.has(path) && !["absent", "folder"].includes(readEntry(join(worktree, path)).kind);

  const found = new Set<string>();
  for (const path of added) {
    const first = [...ancestorsOf(path), path].find((step) => !isFolder(step));
    const inside = first ? [first] : (await walk(join(worktree, path))).map((entry) => `${path}/${entry.path}`);
    for (const file of inside.filter(isUntracked)) found.add(file);
  }
  return [...found];
}

/** The uncommitted files that these changes to a worktree would overwrite. */
export async function collision(status: WorktreeStatus, changes: TreeChange[]): Promise<WorktreeBlocker | undefined> {
  const changed = new Set(changes.map(({ path }) => path));
  const edited = status.edited.filter((path) => changed.has(path));
  if (edited.length > 0) return { kind: "uncommitted", files: edited };
  const files = await inTheWay(status.path, changes);
  return files.length > 0 ? { kind: "in-the-way", files } : undefined;
}
