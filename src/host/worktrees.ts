import { dirname, join, resolve } from "node:path";
import { exists, fileMode, listFolder, readText } from "./files.js";
import { git } from "./git.js";
import { realPath } from "./paths.js";

// A linked worktree and its repository point at each other (gitrepository-layout): the file `<worktree>/.git` names
// an administrative folder `<repository>/.git/worktrees/<id>`, whose file `gitdir` names `<worktree>/.git`.

export function adminFolder(repo: string, id: string): string {
  return join(repo, ".git", "worktrees", id);
}

/** The administrative folder that a linked worktree names. It may be gone. */
export function adminOf(worktree: string): string | undefined {
  const pointer = join(worktree, ".git");
  const [, target] = (fileMode(pointer) !== undefined && /^gitdir: (.*?)\s*$/.exec(readText(pointer) ?? "")) || [];
  return target === undefined ? undefined : realPath(resolve(worktree, target));
}

/** The worktree that an administrative folder names. It may be gone. */
export function worktreeOf(admin: string): string | undefined {
  const target = readText(join(admin, "gitdir"))?.trim();
  return target ? realPath(dirname(resolve(admin, target))) : undefined;
}

export function adminNaming(repo: string, worktree: string): string | undefined {
  const admins = listFolder(adminFolder(repo, "")).map((id) => adminFolder(repo, id));
  return admins.find((admin) => worktreeOf(admin) === worktree);
}

/** The two files that tie a worktree to its repository. */
export function pointerFiles(
  worktree: string,
  admin: string,
): Record<"toAdmin" | "toWorktree", { path: string; text: string }> {
  return {
    toAdmin: { path: join(worktree, ".git"), text: `gitdir: ${admin}\n` },
    toWorktree: { path: join(admin, "gitdir"), text: `${join(worktree, ".git")}\n` },
  };
}

export function gitFolderOf(worktree: string): string {
  return adminOf(worktree) ?? join(worktree, ".git");
}

export type Operation = "merge" | "rebase" | "cherry-pick" | "revert";

const OPERATION_FILES: Record<string, Operation> = {
  MERGE_HEAD: "merge",
  "rebase-merge": "rebase",
  "rebase-apply": "rebase",
  CHERRY_PICK_HEAD: "cherry-pick",
  REVERT_HEAD: "revert",
};

export interface WorktreeStatus {
  path: string;
  /** Absent when HEAD is detached. */
  branch?: string;
  commit?: string;
  /** What the user is in the middle of. */
  operation?: Operation;
  /** Tracked files with uncommitted changes. */
  edited: string[];
  /** Those of them that still have conflicts. */
  unmerged: string[];
  /** A wholly untracked folder is one item, with a final slash. */
  untracked: string[];
}

/** How many fields come before the path in each kind of `status --porcelain=v2` record. */
const FIELDS_BEFORE_PATH: Record<string, number> = { "1": 8, u: 10, "?": 1 };

/** One git process. Naming `gitFolder` lets it look at a worktree whose pointer is broken. */
export async function worktreeStatus(path: string, gitFolder = gitFolderOf(path)): Promise<WorktreeStatus> {
  const output = await git(
    path,
    [
      "status",
      "--porcelain=v2",
      "--branch",
      "--no-ahead-behind",
      "--no-renames",
      "--untracked-files=normal",
      "--ignore-submodules",
      "-z",
    ],
    // Spaces are looked at side by side, so threads within one call only add cost.
    { env: { GIT_DIR: gitFolder, GIT_WORK_TREE: path }, config: ["core.preloadIndex=false"] },
  );
  const operation = Object.entries(OPERATION_FILES).find(([file]) => exists(join(gitFolder, file)))?.[1];
  const status: WorktreeStatus = { path, operation, edited: [], unmerged: [], untracked: [] };
  for (const record of output.split("\0")) {
    const fields = record.split(" ");
    const [kind = "", key, value] = fields;
    const skipped = FIELDS_BEFORE_PATH[kind];
    const file = fields.slice(skipped).join(" ");
    if (kind === "u") status.unmerged.push(file);
    if (skipped) status[kind === "?" ? "untracked" : "edited"].push(file);
    else if (key === "branch.head" && value !== "(detached)") status.branch = value;
    else if (key === "branch.oid" && value !== "(initial)") status.commit = value;
  }
  return status;
}
