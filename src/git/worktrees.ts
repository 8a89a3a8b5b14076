import { lutimesSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join, type PlatformPath, resolve, sep } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { memoized } from "../common/memo.js";
import { exists, fileMode, listFolder, readText, writeNewFile } from "../host/files.js";
import { realPath } from "../host/paths.js";
import { walk } from "../host/walk.js";
import { git } from "./run.js";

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
  paths: Pick<PlatformPath, "join" | "sep"> = { join, sep },
): Record<"toAdmin" | "toWorktree", { path: string; text: string }> {
  // On Windows too, git finds the worktree by cutting "/.git" off the end.
  const withSlashes = (path: string): string => path.replaceAll(paths.sep, "/");
  const pointer = paths.join(worktree, ".git");
  return {
    toAdmin: { path: pointer, text: `gitdir: ${withSlashes(admin)}\n` },
    toWorktree: { path: paths.join(admin, "gitdir"), text: `${withSlashes(pointer)}\n` },
  };
}

/** Whether a path is the file by which a repository names one of its worktrees. */
export function isPointerToWorktree(path: string): boolean {
  return basename(path) === "gitdir" && basename(dirname(dirname(path))) === "worktrees";
}

export function gitFolderOf(worktree: string): string {
  return adminOf(worktree) ?? join(worktree, ".git");
}

/** The repository that an administrative folder is in. */
export function repositoryOfAdmin(admin: string): string {
  return resolve(admin, "../../..");
}

/** Reads files as they are, or as a plan will leave them. */
interface FileReader {
  entry(path: string): { kind: string };
  text(path: string): string | undefined;
  list(folder: string): string[];
}

/** The repository that a linked worktree names. */
export function linkedRepository(worktree: string, fs: FileReader): string | undefined {
  const pointer = join(worktree, ".git");
  const admin = fs.entry(pointer).kind === "file" && /^gitdir: (.+)/.exec(fs.text(pointer) ?? "")?.[1];
  return admin ? repositoryOfAdmin(resolve(worktree, admin)) : undefined;
}

export interface Worktree {
  path: string;
  /** Git's folder for it. */
  admin: string;
}

/** A repository's own worktree, then its linked ones. */
export function worktreesOf(repo: string, fs: FileReader): Worktree[] {
  const linked = fs.list(adminFolder(repo, "")).flatMap((id) => {
    const admin = adminFolder(repo, id);
    const pointer = fs.text(join(admin, "gitdir"))?.trim();
    return pointer ? { path: dirname(resolve(admin, pointer)), admin } : [];
  });
  return [{ path: repo, admin: join(repo, ".git") }, ...linked];
}

/** The branch that a worktree is on, given its git folder and the repository's. They may lie apart, in a backup. */
export async function branchAt(admin: string, common: string): Promise<string | undefined> {
  const env = { GIT_DIR: admin, GIT_COMMON_DIR: common };
  const ref = await git(admin, ["symbolic-ref", "--quiet", "HEAD"], { env, asUser: true, okExitCodes: [1] });
  return /^refs\/heads\/(.+)/.exec(ref)?.[1];
}

/** Each worktree and the branch that it is on, the main one first. */
export async function listWorktrees(repo: string): Promise<{ path: string; branch?: string }[]> {
  const records = (await git(repo, ["worktree", "list", "--porcelain", "-z"])).split("\0\0").filter(Boolean);
  return records.map((record) => {
    const [first = "", ...fields] = record.split("\0");
    const [branch] = fields.flatMap((field) => /^branch refs\/heads\/(.+)/.exec(field)?.[1] ?? []);
    return { path: first.slice("worktree ".length), branch };
  });
}

/** The git folders of the worktrees that have a branch checked out. */
export async function checkoutsOf(repo: string, branch: string): Promise<string[]> {
  return (await listWorktrees(repo)).flatMap((found, index) => {
    if (found.branch !== branch) return [];
    return index === 0 ? join(repo, ".git") : (adminNaming(repo, realPath(found.path)) ?? []);
  });
}

/** Adds a worktree with no files and no index. Git names its administrative folder after the last part of `path`. */
export async function addWorktree(repo: string, path: string, branch: string, ...flags: string[]): Promise<void> {
  await git(repo, ["worktree", "add", "--no-checkout", ...flags, "--", path, branch]);
}

/** With reftable, shared permissions or settings of the main worktree's own, git does more for a new worktree. */
const hasPlainWorktrees = memoized(async (repo: string) => {
  const keys = "^(extensions\\.refstorage|core\\.sharedrepository)$";
  const found = await git(repo, ["config", "--get-regexp", keys], { okExitCodes: [1] });
  return found === "" && !exists(join(repo, ".git", "config.worktree"));
});

/**
 * Like `addWorktree`, whether or not another worktree has the branch. `worktree add` reads every other worktree even
 * when forced, which takes 80 ms among a thousand, so this writes the four files itself where it can.
 */
export async function addWorktreeUnchecked(repo: string, path: string, branch: string): Promise<void> {
  if (!(await hasPlainWorktrees(repo))) return addWorktree(repo, path, branch, "--force");
  const admin = adminFolder(repo, basename(path));
  const { toAdmin, toWorktree } = pointerFiles(path, admin);
  writeNewFile(join(admin, "commondir"), "../..\n");
  writeNewFile(join(admin, "HEAD"), `ref: refs/heads/${branch}\n`);
  writeNewFile(toAdmin.path, toAdmin.text);
  // Git lists the worktree from here on.
  writeNewFile(toWorktree.path, toWorktree.text);
}

/** Fills a new worktree's index from HEAD, and with `withFiles` writes its files too. */
export async function populateWorktree(worktree: string, withFiles: boolean): Promise<void> {
  await git(worktree, ["read-tree", "--reset", ...(withFiles ? ["-u"] : []), "HEAD"]);
}

// Git compares times in whole seconds, and reads again every file that is not older than its index (racy-git). That is
// all of a fresh checkout, and a plan never rewrites an index, so each would stay five times slower to read.
// Both remedies are for a checkout that is still in its staging folder, where nobody can have edited a file.

const SECOND = 1000;
/** The clock that stamps files runs a little behind. */
const CLOCK_LAG = 20;

/** Makes the files older than the index. Git reads them all once more. */
export async function backdateFiles(checkout: string): Promise<void> {
  const earlier = new Date(Date.now() - 2 * SECOND);
  const files = (await walk(checkout, [".git"])).filter(({ kind }) => kind === "file" || kind === "link");
  for (const { path } of files) lutimesSync(join(checkout, path), earlier, earlier);
  await git(checkout, ["update-index", "-q", "--refresh"]);
}

/** Makes the index newer than the files. This costs no work, but a wait of up to a second. */
export async function postdateIndex(checkout: string): Promise<void> {
  await sleep(SECOND - (Date.now() % SECOND) + CLOCK_LAG);
  const index = join(gitFolderOf(checkout), "index");
  // Written in place: ext4 flushes a file that was truncated when it is closed.
  writeFileSync(index, readFileSync(index), { flag: "r+" });
}

/** A submodule's `.git` is a file too, but points into `modules/`. */
export function isWorktreePointer(gitFile: string): boolean {
  return /[/\\]worktrees[/\\][^/\\]+\s*$/.test(readText(gitFile) ?? "");
}

/** A worktree, and git's folder for it. Naming both works while the pointer between them is broken. */
export interface WorktreePlace {
  path: string;
  gitFolder: string;
}

/** The variables that name both for git. It would else pass over a damaged `.git`, and take a repository further up. */
export function inWorktree({ path, gitFolder }: WorktreePlace): Record<string, string> {
  return { GIT_DIR: gitFolder, GIT_WORK_TREE: path };
}
