// The folder that `space init` is about. It is worked out before any manifest is read, since it may hold one.

import { basename, join } from "node:path";
import { WopalError } from "../../common/errors.js";
import { gitLayout, trackedIn } from "../../git/repositories.js";
import { isGuestRoot, tracksRuntime } from "../../home/guest.js";
import { RUNTIME, WORKTREE } from "../../home/layout.js";
import { mayExist, readEntry } from "../../host/files.js";
import { displayPath, pathAndParents, realPath } from "../../host/paths.js";
import { expandPath, isPlainPath } from "../../manifest/paths.js";

export interface ChosenFolder {
  /** `--path`, or with no name the repository around the working directory. */
  path?: string;
  /** Its real path, if the space gets `repo`. */
  repository?: string;
  /** See `ManifestFlags`. */
  untrusted?: string;
}

function isRepository(folder: string): boolean {
  return mayExist(gitLayout.folder(folder));
}

/** A fresh clone of a space's own root is no space yet. */
async function takesRepo(root: string): Promise<boolean> {
  if (!isRepository(root)) return false;
  if (isGuestRoot(root)) return true;
  if (isRepository(join(root, WORKTREE))) return false;
  return readEntry(join(root, RUNTIME)).kind !== "folder" || tracksRuntime(await trackedIn(root));
}

export async function chooseFolder(name?: string, typed?: string): Promise<ChosenFolder> {
  if (typed !== undefined || name !== undefined) {
    const root = typed !== undefined && isPlainPath(typed) ? realPath(expandPath(typed, process.cwd())) : undefined;
    return root && (await takesRepo(root)) ? { path: typed, repository: root, untrusted: root } : { path: typed };
  }
  const around = pathAndParents(process.cwd()).filter(
    (folder) => basename(folder) !== WORKTREE && isRepository(folder),
  );
  const [root] = around;
  if (root === undefined) {
    throw new WopalError("USAGE", {
      cause: `${displayPath(process.cwd())} is in no git repository, so the space needs a name`,
      next: "Run this in a repository, or give a name: wopal space init work",
    });
  }
  // The repository around a submodule is as much a stranger's.
  return { path: root, repository: (await takesRepo(root)) ? root : undefined, untrusted: around.at(-1) };
}
