import { join } from "node:path";
import { exists } from "../host/files.js";
import { isUnreadableName, walk } from "../host/walk.js";
import { git, nulSeparated } from "./run.js";
import type { WorktreeStatus } from "./status.js";
import { adminFolders, gitFolderOf } from "./worktrees.js";

/** The edited and untracked files of a worktree, one by one. */
export async function uncommittedIn({ path, edited, untracked }: WorktreeStatus): Promise<string[]> {
  const expanded = untracked.map(async (name) => {
    if (!name.endsWith("/") || isUnreadableName(join(path, name))) return [name];
    const files = (await walk(join(path, name))).filter(({ kind }) => kind !== "folder");
    return files.map((file) => name + file.path);
  });
  return [...edited, ...(await Promise.all(expanded)).flat()];
}

function within(repo: string): { env: Record<string, string> } {
  return { env: { GIT_DIR: join(repo, ".git"), GIT_WORK_TREE: repo } };
}

/** A repository's branches and stash, by their full names. */
export async function ownRefs(repo: string): Promise<Record<string, string>> {
  const args = ["for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", "refs/stash"];
  const lines = (await git(repo, args, within(repo))).split("\n").filter(Boolean);
  return Object.fromEntries(lines.map((line) => line.split(" ")));
}

/** The edited, untracked and ignored paths of a repository. */
export async function looseIn(repo: string): Promise<string[]> {
  const args = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal", "--ignored"];
  return nulSeparated(await git(repo, args, within(repo))).map((record) => record.slice("XY ".length));
}

/** Whether a repository has a commit that none of its remotes is known to have. */
export async function hasUnpushedCommits(repo: string): Promise<boolean> {
  const args = ["rev-list", "--max-count=1", "--exclude=refs/tags/*", "--all", "--not", "--remotes"];
  return (await git(repo, args, within(repo))) !== "";
}

export function hasLinkedWorktrees(repo: string): boolean {
  return adminFolders(repo).length > 0;
}

/** The files in a repository's index. */
export async function trackedIn(repo: string): Promise<string[]> {
  return exists(join(gitFolderOf(repo), "index"))
    ? nulSeparated(await git(repo, ["ls-files", "-z"], within(repo)))
    : [];
}
