import { basename, dirname, join, sep } from "node:path";
import { coalesced } from "../common/batch.js";
import { isDisposable } from "../common/disposable.js";
import { WopalError } from "../common/errors.js";
import { withoutCredentials } from "../common/text.js";
import { exists, writeNewFile } from "../host/files.js";
import { realPath } from "../host/paths.js";
import { combinePacks } from "./packs.js";
import { git, gitInEach, MAIN, nulSeparated, objectsFrom, runGit } from "./run.js";
import { adminFolders, adminOf, backdateFiles, gitFolderOf, inWorktree } from "./worktrees.js";

/** Paths in a repository that is not bare or a linked worktree (gitrepository-layout). */
export const gitLayout = {
  folder: (repo: string): string => join(repo, ".git"),
  /** Every repository has this file. Only git can say what HEAD is: with reftable, the file is a placeholder. */
  head: (repo: string): string => join(repo, ".git", "HEAD"),
  index: (repo: string): string => join(repo, ".git", "index"),
  config: (repo: string): string => join(repo, ".git", "config"),
  /** This and `tracking` name refs, so that steps on the same ones are ordered. There need be no such file. */
  branch: (repo: string, branch: string): string => join(repo, ".git", "refs", "heads", branch),
  tracking: (repo: string, remote: string): string => join(repo, ".git", "refs", "remotes", remote),
};

export function isGitFolder(path: string): boolean {
  return basename(path) === ".git";
}

/** Whether a path is a repository's git folder, or lies in one. */
export function isInGitFolder(path: string): boolean {
  return path.split(sep).includes(".git");
}

/** SHA-1, as the cache is, whatever the default of git. Concurrent calls share a git process. */
export const initRepository = coalesced(async (folders: string[]) => {
  await gitInEach(folders, ["init", "--template=", "--object-format=sha1", `--initial-branch=${MAIN}`]);
});

export async function cloneRepository(url: string, path: string, branch?: string): Promise<void> {
  const args = ["clone", "--progress", "--template=", ...(branch ? [`--branch=${branch}`] : []), "--", url, path];
  await git(dirname(path), args, { remote: true });
}

/** Makes an empty repository that takes objects from the cache. `excluded` are files at its root that git ignores. */
export async function initClone(
  path: string,
  remotes: Record<string, string>,
  excluded: readonly string[],
): Promise<void> {
  await git(dirname(path), ["init", "--template=", "--object-format=sha1", `--initial-branch=${MAIN}`, "--", path]);
  // Scripts need their line ends as published, whatever the user's settings.
  await git(path, ["config", "core.autocrlf", "false"]);
  await git(path, ["config", "core.eol", "lf"]);
  for (const [name, url] of Object.entries(remotes)) await git(path, ["remote", "add", "--", name, url]);
  // The user's global ignore rules, which usually cover the Finder's file, do not apply to wopal's calls.
  const patterns = [...excluded.map((file) => `/${file}`), ".DS_Store"];
  writeNewFile(join(path, ".git", "info", "exclude"), `${patterns.join("\n")}\n`);
}

/** Gives a new repository's branch its commit and files. */
export async function checkOutFirstCommit(repo: string, commit: string): Promise<void> {
  await git(repo, ["reset", "--hard", commit]);
  await backdateFiles(repo);
}

/** Copies into a clone, as one pack, all that it lacks of these commits. No ref changes. */
export async function copyObjects(repo: string, cache: string, commits: string[]): Promise<void> {
  const env = objectsFrom(cache);
  // Git reads these in order, so it passes over a damaged branch, and not over a commit that is asked for.
  const args = ["rev-list", "--objects", "--stdin", "--ignore-missing", "--not", "--branches", "--remotes"];
  const objects = await git(repo, args, { env, input: `${commits.join("\n")}\n` });
  if (objects === "") return;
  await git(repo, ["pack-objects", "--quiet", join(repo, ".git", "objects", "pack", "pack")], {
    env,
    input: `${objects}\n`,
  });
  await combinePacks(gitLayout.folder(repo));
}

/** Git's answer, if any: a damaged repository is still listed. Naming `.git` keeps an outer one from answering for it. */
async function tryGit(folder: string, args: string[]): Promise<string | undefined> {
  return (await git(folder, args, { env: { GIT_DIR: ".git" }, asUser: true, okExitCodes: [1, 128] })) || undefined;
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

function inRepository(repo: string): { env: Record<string, string> } {
  return { env: inWorktree({ path: repo, gitFolder: gitLayout.folder(repo) }) };
}

/** The lines of `for-each-ref`, and the branches that git cannot read. It only warns of those, and lists them nowhere. */
export async function refLines(
  repo: string,
  format: string,
  prefixes: string[],
): Promise<{ lines: string[]; broken: string[] }> {
  const { stdout, stderr } = await runGit(
    repo,
    ["for-each-ref", `--format=${format}`, ...prefixes],
    inRepository(repo),
  );
  const broken = [...stderr.matchAll(/ignoring broken ref refs\/heads\/(\S+)/g)].map(([, branch = ""]) => branch);
  return { lines: stdout.toString().split("\n").filter(Boolean), broken };
}

/** Throws for the first of these branches that git cannot read, so that it does not pass for absent. */
export function refuseBroken(repo: string, [branch]: string[]): void {
  if (branch === undefined) return;
  const next = "Find its last commit with `git fsck --lost-found`, and set the branch to that.";
  throw new WopalError("GIT_FAILED", { place: repo, cause: `git cannot read refs/heads/${branch}`, next });
}

/** The refs at or below these names, by their full names. */
export async function refsBelow(repo: string, prefixes: string[]): Promise<Record<string, string>> {
  const { lines, broken } = await refLines(repo, "%(refname) %(objectname)", prefixes);
  refuseBroken(repo, broken);
  return Object.fromEntries(lines.map((line) => line.split(" ")));
}

/** A repository's branches and stash, by their full names. */
export function localRefs(repo: string): Promise<Record<string, string>> {
  return refsBelow(repo, ["refs/heads", "refs/stash"]);
}

/** The edited, untracked and ignored paths of a repository. */
export async function dirtyPaths(repo: string): Promise<string[]> {
  const args = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal", "--ignored"];
  return nulSeparated(await git(repo, args, inRepository(repo)))
    .filter((record) => !(/^[?!]/.test(record) && isDisposable(record.slice("XY ".length))))
    .map((record) => record.slice("XY ".length));
}

/** Whether a repository has a commit that none of its remotes is known to have. */
export async function hasUnpushedCommits(repo: string): Promise<boolean> {
  const args = ["rev-list", "--max-count=1", "--exclude=refs/tags/*", "--all", "--not", "--remotes"];
  return (await git(repo, args, inRepository(repo))) !== "";
}

export function hasLinkedWorktrees(repo: string): boolean {
  return adminFolders(repo).length > 0;
}

/** The files in a repository's index. */
export async function trackedIn(repo: string): Promise<string[]> {
  return exists(join(gitFolderOf(repo), "index"))
    ? nulSeparated(await git(repo, ["ls-files", "-z"], inRepository(repo)))
    : [];
}

/** The file of patterns that a checkout ignores. Linked worktrees share it. A repository that is not there yet gets the usual one. */
export async function excludeFile(checkout: string): Promise<string> {
  const isLinked = adminOf(checkout) !== undefined;
  const args = ["rev-parse", "--path-format=absolute", "--git-common-dir"];
  return join(isLinked ? realPath(await git(checkout, args)) : gitLayout.folder(checkout), "info", "exclude");
}
