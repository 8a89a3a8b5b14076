import { dirname, join, resolve } from "node:path";
import { fileMode, listFolder, readText } from "../host/files.js";
import { realPath } from "../host/paths.js";

// A linked worktree and its repository point at each other (gitrepository-layout): the file `<worktree>/.git` names
// an administrative folder `<repository>/.git/worktrees/<id>`, whose file `gitdir` names `<worktree>/.git`.

export function adminFolder(repo: string, id: string): string {
  return join(repo, ".git", "worktrees", id);
}

export function adminFolders(repo: string): string[] {
  return listFolder(adminFolder(repo, "")).map((id) => adminFolder(repo, id));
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
  return adminFolders(repo).find((admin) => worktreeOf(admin) === worktree);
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
