import { type GitOptions, git, nulSeparated, runGit } from "./run.js";

export const EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";
export const LINK_MODE = "120000";
export const EXECUTABLE_MODE = "100755";
export const FILE_MODE = "100644";
export const SUBMODULE_MODE = "160000";

/** One version of a file in git. */
export interface Version {
  mode: string;
  id: string;
}

export interface TreeFile extends Version {
  path: string;
}

export interface TreeChange {
  path: string;
  before?: Version;
  after?: Version;
}

export function sameVersion(a: Version | undefined, b: Version | undefined): boolean {
  return a?.id === b?.id && a?.mode === b?.mode;
}

/** Reads what `diff-tree -r -z --no-renames` prints. */
export function parseRawDiff(output: string): TreeChange[] {
  const fields = nulSeparated(output);
  const version = (mode = "", id = ""): Version | undefined => (Number(mode) === 0 ? undefined : { mode, id });
  const changes: TreeChange[] = [];
  for (let index = 0; index < fields.length; index += 2) {
    const [oldMode, newMode, oldId, newId] = (fields[index] ?? "").slice(1).split(" ");
    changes.push({ path: fields[index + 1] ?? "", before: version(oldMode, oldId), after: version(newMode, newId) });
  }
  return changes;
}

/** What differs between two trees or commits of a repository. */
export async function changesBetween(
  repo: string,
  from: string,
  to: string,
  options?: GitOptions,
): Promise<TreeChange[]> {
  return parseRawDiff(await git(repo, ["diff-tree", "-r", "-z", "--no-renames", from, to], options));
}

/** The bytes that git would write for a version at this path, line ends and filters applied. */
export async function checkedOutContent(worktree: string, path: string, { id }: Version): Promise<Buffer> {
  return (await runGit(worktree, ["cat-file", "--filters", `--path=${path}`, id])).stdout;
}

/** Tells whether any of these changes gave a path a certain version. */
export function versionsIn(changes: TreeChange[]): (path: string, version: Version | undefined) => boolean {
  const key = (path: string, version?: Version): string => `${version?.mode} ${version?.id} ${path}`;
  const versions = new Set(changes.map(({ path, after }) => key(path, after)));
  return (path, version) => versions.has(key(path, version));
}

export function isPlainFile({ mode }: Version): boolean {
  return mode === FILE_MODE || mode === EXECUTABLE_MODE;
}

/** The files that a commit has in these folders. */
export async function versionsAt(repo: string, commit: string, folders: string[]): Promise<Map<string, Version>> {
  const listing = await git(repo, ["ls-tree", "-r", "-z", commit, "--", ...folders.map((folder) => folder || ".")]);
  return new Map(parseTreeListing(listing).map(({ path, mode, id }) => [path, { mode, id }]));
}

/** Reads what `ls-tree -r -z` prints. A crafted tree can list one path twice. */
export function parseTreeListing(output: string): TreeFile[] {
  return [...output.matchAll(/(\d+) \w+ (\w+)\t([^\0]*)\0/g)].map(([, mode = "", id = "", path = ""]) => ({
    mode,
    id,
    path,
  }));
}

/** The input of `update-index -z --index-info`. A path with no version is removed. */
export function indexInfo(edits: Iterable<readonly [string, Version | undefined]>, idLength = 40): string {
  const removal: Version = { mode: "0", id: "0".repeat(idLength) };
  return [...edits].map(([path, { mode, id } = removal]) => `${mode} ${id}\t${path}\0`).join("");
}

/** Every change that the commits of a range made, merges included. With `paths`, only to those. */
export async function changesIn(
  repo: string,
  range: string,
  paths: string[] = [],
  options: GitOptions = {},
): Promise<TreeChange[]> {
  const commits = await git(repo, ["rev-list", range, "--"], options);
  if (commits === "") return [];
  const args = ["diff-tree", "--stdin", "-r", "-m", "-z", "--root", "--no-renames", "--no-commit-id"];
  return parseRawDiff(await git(repo, [...args, "--", ...paths], { ...options, input: `${commits}\n` }));
}
