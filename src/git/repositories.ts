import { basename, dirname, join } from "node:path";
import { coalesced } from "../common/batch.js";
import { withoutCredentials } from "../common/text.js";
import { exists, writeNewFile } from "../host/files.js";
import { git, gitInEach, MAIN, nulSeparated, objectsFrom } from "./run.js";
import { adminFolders, backdateFiles, gitFolderOf } from "./worktrees.js";

/** Paths in a repository that is not bare or a linked worktree (gitrepository-layout). */
export const gitLayout = {
  folder: (repo: string): string => join(repo, ".git"),
  head: (repo: string): string => join(repo, ".git", "HEAD"),
  index: (repo: string): string => join(repo, ".git", "index"),
  config: (repo: string): string => join(repo, ".git", "config"),
  branch: (repo: string, branch: string): string => join(repo, ".git", "refs", "heads", branch),
  tracking: (repo: string, remote: string): string => join(repo, ".git", "refs", "remotes", remote),
};

export function isGitFolder(path: string): boolean {
  return basename(path) === ".git";
}

/** Concurrent calls share a git process. */
export const initRepository = coalesced(async (folders: string[]) => {
  await gitInEach(folders, ["init", `--initial-branch=${MAIN}`]);
});

export async function cloneRepository(url: string, path: string, branch?: string): Promise<void> {
  const args = ["clone", "--progress", ...(branch ? [`--branch=${branch}`] : []), "--", url, path];
  await git(dirname(path), args, { remote: true });
}

/** Makes an empty repository that takes objects from the cache. `excluded` are files at its root that git ignores. */
export async function initClone(
  path: string,
  remotes: Record<string, string>,
  excluded: readonly string[],
): Promise<void> {
  await git(dirname(path), ["init", "--template=", "--object-format=sha1", `--initial-branch=${MAIN}`, "--", path]);
  // Scripts need their line ends as published, whatever the user's `core.autocrlf`.
  await git(path, ["config", "core.autocrlf", "false"]);
  for (const [name, url] of Object.entries(remotes)) await git(path, ["remote", "add", "--", name, url]);
  writeNewFile(join(path, ".git", "info", "exclude"), excluded.map((file) => `/${file}\n`).join(""));
}

/** Gives a new repository's branch its commit and files. */
export async function checkOutFirstCommit(repo: string, commit: string): Promise<void> {
  await git(repo, ["reset", "--hard", commit]);
  await backdateFiles(repo);
}

/** Copies into a clone, as one pack, all that it lacks of these commits. No ref changes. */
export async function copyObjects(repo: string, cache: string, commits: string[]): Promise<void> {
  const env = objectsFrom(cache);
  const objects = await git(repo, ["rev-list", "--objects", "--stdin", "--not", "--branches", "--remotes"], {
    env,
    input: `${commits.join("\n")}\n`,
  });
  if (objects === "") return;
  await git(repo, ["pack-objects", "--quiet", join(repo, ".git", "objects", "pack", "pack")], {
    env,
    input: `${objects}\n`,
  });
}

/** Git's answer, if any: a damaged repository is still listed. Naming `.git` keeps an outer one from answering for it. */
async function tryGit(folder: string, args: string[]): Promise<string | undefined> {
  return (await git(folder, args, { env: { GIT_DIR: ".git" }, okExitCodes: [1, 128] })) || undefined;
}

/** The address of `origin`, else of the first remote, without credentials. */
export async function primaryRemoteUrl(folder: string): Promise<string | undefined> {
  const settings =
    (await tryGit(folder, ["config", "--local", "--get-regexp", "^remote\\..*\\.url$"]))?.split("\n") ?? [];
  const setting = settings.find((line) => line.startsWith("remote.origin.url ")) ?? settings[0];
  return setting && withoutCredentials(setting.slice(setting.indexOf(" ") + 1));
}

/** The branch that is checked out, else the short id of the commit. */
export async function describeHead(folder: string): Promise<string | undefined> {
  return (
    (await tryGit(folder, ["branch", "--show-current"])) ?? tryGit(folder, ["rev-parse", "--verify", "--short", "HEAD"])
  );
}

function within(repo: string): { env: Record<string, string> } {
  return { env: { GIT_DIR: join(repo, ".git"), GIT_WORK_TREE: repo } };
}

/** A repository's branches and stash, by their full names. */
export async function localRefs(repo: string): Promise<Record<string, string>> {
  const args = ["for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", "refs/stash"];
  const lines = (await git(repo, args, within(repo))).split("\n").filter(Boolean);
  return Object.fromEntries(lines.map((line) => line.split(" ")));
}

/** The edited, untracked and ignored paths of a repository. */
export async function dirtyPaths(repo: string): Promise<string[]> {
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
