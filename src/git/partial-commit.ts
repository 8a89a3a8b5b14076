// Commits some files of a user's repository, without touching its index, its files or any ref.

import { join } from "node:path";
import { inScratchFolder } from "../host/disk.js";
import { writeNewFile } from "../host/files.js";
import { configuredAuthor } from "./commits.js";
import { git, nulSeparated, WOPAL_IDENTITY } from "./run.js";
import type { TreeEdits } from "./store.js";
import { indexInfo } from "./trees.js";

/** The edited, staged, deleted and new files in these folders, less those that the user's git ignores. */
export async function uncommittedBelow(repo: string, folders: string[]): Promise<string[]> {
  const args = ["status", "--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules"];
  const listing = await git(repo, [...args, "--", ...folders.map((folder) => folder || ".")], { asUser: true });
  return [...new Set(nulSeparated(listing).map((record) => record.slice(3)))];
}

/** Stores content as `git add` would at this path, with its line ends and filters. */
export function storeFile(repo: string, scratch: string, path: string, content: Buffer): Promise<string> {
  return inScratchFolder(scratch, (folder) => {
    writeNewFile(join(folder, "file"), content);
    return git(repo, ["hash-object", "-w", `--path=${path}`, "--", join(folder, "file")]);
  });
}

/** The tree of a commit, after these edits. */
export function editedTree(repo: string, scratch: string, commit: string, edits: TreeEdits): Promise<string> {
  const input = indexInfo(edits, commit.length);
  return inScratchFolder(scratch, async (folder) => {
    const config = ["core.splitIndex=false", "core.sparseCheckout=false"];
    const options = { env: { GIT_INDEX_FILE: join(folder, "index") }, config };
    await git(repo, ["read-tree", commit], options);
    if (input) await git(repo, ["update-index", "-z", "--index-info"], { ...options, input });
    return git(repo, ["write-tree"], options);
  });
}

/** A commit by the user if git knows them, else by wopal. It is signed if `commit.gpgSign` is on. */
export async function commitTree(repo: string, tree: string, parents: string[], message: string): Promise<string> {
  const signs = (await git(repo, ["config", "--type=bool", "commit.gpgSign"], { okExitCodes: [1] })) === "true";
  const env = (await configuredAuthor(repo)) ? {} : WOPAL_IDENTITY;
  const flags = [signs ? "--gpg-sign" : "--no-gpg-sign", ...parents.flatMap((parent) => ["-p", parent])];
  return git(repo, ["commit-tree", ...flags, "-m", message, tree], { env, asUser: true });
}
