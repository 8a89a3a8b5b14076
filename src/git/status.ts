import { availableParallelism } from "node:os";
import { join } from "node:path";
import PQueue from "p-queue";
import { batched } from "../common/batch.js";
import { isDisposable } from "../common/disposable.js";
import { hasCode } from "../common/errors.js";
import { exists } from "../host/files.js";
import { isUnreadableName, walk, walkEntries } from "../host/walk.js";
import { isBlob, storedBytes } from "./contents.js";
import { git, gitInEach } from "./run.js";
import { gitFolderOf, inWorktree, type WorktreePlace } from "./worktrees.js";

export type Operation = "merge" | "rebase" | "cherry-pick" | "revert";

const OPERATION_FILES: Record<string, Operation> = {
  MERGE_HEAD: "merge",
  "rebase-merge": "rebase",
  "rebase-apply": "rebase",
};

/** These are refs, which need not be files. */
const OPERATION_REFS: Record<string, Operation> = { CHERRY_PICK_HEAD: "cherry-pick", REVERT_HEAD: "revert" };

async function operationIn(gitFolder: string): Promise<Operation | undefined> {
  const named = Object.entries(OPERATION_FILES).find(([file]) => exists(join(gitFolder, file)))?.[1];
  // Git keeps the message of a cherry-pick or revert that it has yet to commit. Without one, there is no need to ask.
  if (named || !exists(join(gitFolder, "MERGE_MSG"))) return named;
  const options = { env: { GIT_DIR: gitFolder }, okExitCodes: [1] };
  for (const [ref, operation] of Object.entries(OPERATION_REFS))
    if (await git(gitFolder, ["rev-parse", "--verify", "--quiet", ref], options)) return operation;
  return undefined;
}

export interface WorktreeStatus extends WorktreePlace {
  /** Absent when HEAD is detached. */
  branch?: string;
  commit?: string;
  /** What the user is in the middle of. */
  operation?: Operation;
  /** Tracked files with uncommitted changes. */
  edited: string[];
  /** Those of them that still have conflicts. */
  unmerged: string[];
  /** A wholly untracked folder is one item, with a final slash. Caches are left out. */
  untracked: string[];
  /** Files that equal their blob byte for byte, and that git calls edited since it would convert them on adding. */
  unnormalized: string[];
}

/** How many fields come before the path in each kind of `status --porcelain=v2` record. */
const FIELDS_BEFORE_PATH: Record<string, number> = { "1": 8, u: 10, "?": 1 };

const STATUS = [
  "status",
  "--porcelain=v2",
  "--branch",
  "--no-ahead-behind",
  "--no-renames",
  "--untracked-files=normal",
  "--ignore-submodules",
  "-z",
];

/** Worktrees are read in parallel, so threads within one call only add cost. */
const NO_THREADS = "core.preloadIndex=false";

/** Small enough to keep a command line short, and for wopal to work on one batch while git reads the next. */
const MAX_BATCH_SIZE = 25;

function listingOf(path: string, gitFolder: string): Promise<string> {
  return git(path, STATUS, { env: inWorktree({ path, gitFolder }), config: [NO_THREADS] });
}

/** Empty if one fails. Each is then run alone, so that the error names the right worktree. */
async function listingsOf(paths: string[]): Promise<string[]> {
  try {
    const output = await gitInEach(paths, ["--git-dir=.git", "--work-tree=.", ...STATUS], [NO_THREADS]);
    const listings = output.split(/\0(?=# branch\.oid )/);
    return listings.length === paths.length ? listings : [];
  } catch (error) {
    if (hasCode(error, "GIT_FAILED")) return [];
    throw error;
  }
}

/** Leaves room in git's own queue, for other calls about the worktrees whose status is already known. */
const runningBatches = new PQueue({ concurrency: availableParallelism() });

const batchedListing = batched(async (paths: string[]): Promise<Promise<string | undefined>[]> => {
  const size = Math.min(MAX_BATCH_SIZE, Math.ceil(paths.length / availableParallelism()));
  const batches = Array.from({ length: Math.ceil(paths.length / size) }, (_, n) =>
    paths.slice(n * size, (n + 1) * size),
  );
  return batches.flatMap((batch) => {
    const listings = batch.length > 1 ? runningBatches.add(() => listingsOf(batch)) : [];
    return batch.map(async (_, index) => (await listings)[index]);
  });
});

/** Whether an untracked item is a cache, or a folder with nothing but caches. */
function holdsOnlyCaches(worktree: string, name: string): boolean {
  if (isDisposable(name)) return true;
  if (!name.endsWith("/") || !exists(join(worktree, name))) return false;
  for (const { path, kind } of walkEntries(worktree, (folder) => !isDisposable(folder), name))
    if (kind !== "folder" && !isDisposable(path)) return false;
  return true;
}

function isUnnormalized(path: string, [kind, letters, , , indexMode, mode, , indexId = ""]: string[]): boolean {
  return kind === "1" && letters === ".M" && indexMode === mode && isBlob(storedBytes(path), indexId);
}

/** One git process. Naming `gitFolder` lets it look at a worktree whose pointer is broken. */
export async function worktreeStatus(path: string, gitFolder?: string): Promise<WorktreeStatus> {
  const named = gitFolderOf(path);
  const folder = gitFolder ?? named;
  const shared = folder === named ? await batchedListing(path) : undefined;
  const listing = shared ?? (await listingOf(path, folder));
  const operation = await operationIn(folder);
  const status: WorktreeStatus = {
    ...{ path, gitFolder: folder, operation },
    ...{ edited: [], unmerged: [], untracked: [], unnormalized: [] },
  };
  for (const record of listing.split("\0")) {
    const fields = record.split(" ");
    const [kind = "", key, value] = fields;
    const skipped = FIELDS_BEFORE_PATH[kind];
    const file = fields.slice(skipped).join(" ");
    if (kind === "u") status.unmerged.push(file);
    if (kind === "?" && holdsOnlyCaches(path, file)) continue;
    if (kind === "?") status.untracked.push(file);
    else if (skipped) status[isUnnormalized(join(path, file), fields) ? "unnormalized" : "edited"].push(file);
    else if (key === "branch.head" && value !== "(detached)") status.branch = value;
    else if (key === "branch.oid" && value !== "(initial)") status.commit = value;
  }
  return status;
}

/** The edited and untracked files of a worktree, one by one. */
export async function uncommittedIn({ path, edited, untracked }: WorktreeStatus): Promise<string[]> {
  const expanded = untracked.map(async (name) => {
    if (!name.endsWith("/") || isUnreadableName(join(path, name))) return [name];
    const files = (await walk(join(path, name))).filter(({ kind }) => kind !== "folder");
    return files.map((file) => name + file.path).filter((file) => !isDisposable(file));
  });
  return [...edited, ...(await Promise.all(expanded)).flat()];
}
