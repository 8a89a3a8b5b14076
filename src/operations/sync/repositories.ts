import { join } from "node:path";
import { isDisposable } from "../../common/disposable.js";
import { serializeStored } from "../../common/stored.js";
import { putFile } from "../../core/steps/files.js";
import type { PutStep } from "../../generated/plan.js";
import { commitOf, mergeBase } from "../../git/commits.js";
import { uncommittedBelow } from "../../git/partial-commit.js";
import type { Upstream } from "../../git/remotes.js";
import { gitFailure } from "../../git/run.js";
import { changesBetween } from "../../git/trees.js";
import { followedBranch, pushAddress } from "../../git/upstream.js";
import { homeLayout } from "../../home/layout.js";
import { ABSENT, digestOf, exists } from "../../host/files.js";
import { repositoryOf } from "../../host/paths.js";
import type { Manifest } from "../../manifest/model.js";
import { memoryFoldersIn } from "../drift/behind.js";

/** A repository that holds `memory` folders. */
export interface MemoryRepository {
  root: string;
  /** From the root. A folder that is the root itself is the empty text. */
  folders: string[];
}

/** The `memory` folders of this machine's spaces. */
export function memoryFolders({ spaces }: Manifest): string[] {
  return [...new Set(spaces.flatMap(({ memory, skipped }) => (memory && !skipped ? memory : [])))].sort();
}

/** The repository that holds a folder, which may be its root. */
export function repositoryHolding(folder: string): string | undefined {
  return repositoryOf(join(folder, ".git"));
}

export function memoryRepositories(manifest: Manifest): MemoryRepository[] {
  const roots = new Set(memoryFolders(manifest).flatMap((folder) => repositoryHolding(folder) ?? []));
  return [...roots].map((root) => ({
    root,
    folders: memoryFoldersIn(root, manifest).filter((folder) => repositoryHolding(join(root, folder)) === root),
  }));
}

export function isMemory({ folders }: MemoryRepository, path: string): boolean {
  return folders.some((folder) => folder === "" || path.startsWith(`${folder}/`));
}

export async function uncommittedMemory({ root, folders }: MemoryRepository): Promise<string[]> {
  return (await uncommittedBelow(root, folders)).filter((path) => !isDisposable(path));
}

/**
 * The step that records a person's consent to pushes of a repository's memory to an address. None once it is recorded.
 * It holds for one branch: memory that the job committed to a short-lived branch would be deleted with it.
 */
export function missingConfirmation(
  home: string,
  repository: string,
  remote: string,
  { ref }: Upstream,
): PutStep | undefined {
  const name = digestOf(`${repository}\0${remote}\0${ref}`).slice(0, 16);
  const path = join(homeLayout.reconcile(home), "sync-remotes", `${name}.json`);
  return exists(path) ? undefined : putFile(path, ABSENT, serializeStored({ version: 1, repository, remote, ref }));
}

/** What `wopal status` says of one repository's memory. */
export interface MemoryStatus {
  repository: string;
  /** Absent if its checkout follows no remote branch. */
  remote?: string;
  /** The files with changes that the remote lacked at the last fetch. */
  unshared: string[];
  /** `drift.sync` is on, and nobody has confirmed this remote. */
  needsConfirmation: boolean;
  /** Why git could not tell. */
  error?: string;
}

async function statusOf({ home, drift }: Manifest, repository: MemoryRepository): Promise<MemoryStatus> {
  const { root } = repository;
  const [uncommitted, upstream] = await Promise.all([uncommittedMemory(repository), followedBranch(root)]);
  if (!upstream) return { repository: root, unshared: uncommitted, needsConfirmation: false };
  const [remote, fetched] = await Promise.all([pushAddress(root, upstream.remote), commitOf(root, upstream.tracking)]);
  const base = fetched && (await mergeBase(root, "HEAD", fetched));
  const unpushed = base ? (await changesBetween(root, base, "HEAD")).map(({ path }) => path) : [];
  const unshared = [...new Set([...uncommitted, ...unpushed.filter((path) => isMemory(repository, path))])].sort();
  const needsConfirmation = Boolean(drift?.sync && !drift.skipped && missingConfirmation(home, root, remote, upstream));
  return { repository: root, remote, unshared, needsConfirmation };
}

/** It does not ask any remote. */
export function memoryStatuses(manifest: Manifest): Promise<MemoryStatus[]> {
  const statuses = memoryRepositories(manifest).map((repository) =>
    statusOf(manifest, repository).catch((error: unknown) => ({
      ...{ repository: repository.root, unshared: [], needsConfirmation: false },
      error: gitFailure(error),
    })),
  );
  return Promise.all(statuses);
}
