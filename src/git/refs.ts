import { join } from "node:path";
import { coalesced } from "../common/batch.js";
import { WopalError } from "../common/errors.js";
import { memoized } from "../common/memo.js";
import type { Source } from "../common/source.js";
import { didYouMean, listed } from "../common/text.js";
import { discard } from "../host/disk.js";
import { readText } from "../host/files.js";
import type { SourceRefs } from "./cache.js";
import { revList } from "./commits.js";
import { ifInterrupted, removeLocks, removePackedRefsLock, withMarker } from "./locks.js";
import { git } from "./run.js";
import type { Store } from "./store.js";
import { adminFolders, gitFolderOf } from "./worktrees.js";

export const MAIN = "main";

/** The commit of a branch, tag or commit id in a source, or of its default branch. */
export async function resolveRef(
  store: Store,
  source: Source,
  refs: SourceRefs,
  ref: string | undefined,
  place: string,
): Promise<string> {
  const named =
    ref === undefined ? (refs.head ?? refs.branches.get(MAIN)) : (refs.branches.get(ref) ?? refs.tags.get(ref));
  if (named) return named;
  if (ref === undefined) {
    const next = `Name one with \`ref\`. It has: ${listed([...refs.branches.keys()], 20) || "no commit yet"}.`;
    throw new WopalError("REF_NOT_FOUND", { place, cause: `${source.label} has no default branch`, next });
  }
  if (/^[0-9a-f]{40}$/i.test(ref)) await store.cache.fetchCommit(source, ref);
  const commit = /^[0-9a-f]{4,40}$/i.test(ref) && (await store.idOf(`${ref}^{commit}`));
  if (commit) return commit;
  const next = didYouMean(ref, [...refs.branches.keys(), ...refs.tags.keys()]);
  throw new WopalError("REF_NOT_FOUND", {
    place,
    cause: `${source.label} has no branch, tag or commit "${ref}"`,
    next,
  });
}

export async function branchTip(repo: string, branch: string): Promise<string | null> {
  return (await git(repo, ["rev-parse", "--verify", "--quiet", `refs/heads/${branch}`], { okExitCodes: [1] })) || null;
}

/** A null commit means that the branch does not exist. */
interface BranchUpdate {
  branch: string;
  before: string | null;
  after: string | null;
}

function refCommand({ branch, before, after }: BranchUpdate): string {
  const verb = before === null ? "create" : after === null ? "delete" : "update";
  return `${[verb, `refs/heads/${branch}`, after, before].filter((word) => word !== null).join(" ")}\n`;
}

const updaterOf = memoized((repo: string) =>
  coalesced(async (updates: BranchUpdate[]) => {
    await git(repo, ["update-ref", "-m", "wopal apply", "--stdin"], { input: updates.map(refCommand).join("") });
  }),
);

/** An atomic compare-and-set. Concurrent updates of one repository share a git process. */
export function updateBranch(repo: string, update: BranchUpdate): Promise<void> {
  return updaterOf(repo)(update);
}

export function cleanUpBranchUpdate(repo: string, { branch, after }: BranchUpdate): void {
  if (after === null) removePackedRefsLock(gitFolderOf(repo));
  removeLocks(repo, `refs/heads/${branch}`);
}

/** The git folders of the worktrees that have a branch checked out. */
function checkoutsOf(repo: string, branch: string): string[] {
  const folders = [join(repo, ".git"), ...adminFolders(repo)];
  return folders.filter((folder) => readText(join(folder, "HEAD"))?.trim() === `ref: refs/heads/${branch}`);
}

/** Copies, then deletes. `git branch --move` deletes the old branch first, so a kill could lose both. */
export function renameBranch(repo: string, from: string, to: string, token: string): Promise<void> {
  const checkouts = checkoutsOf(repo, from);
  return withMarker(repo, token, async () => {
    await git(repo, ["branch", "--copy", "--", from, to]);
    for (const folder of checkouts)
      await git(repo, ["symbolic-ref", "HEAD", `refs/heads/${to}`], { env: { GIT_DIR: folder } });
    await git(repo, ["branch", "--delete", "--force", "--", from]);
  });
}

export function cleanUpRename(repo: string, from: string, to: string, token: string): Promise<void> {
  return ifInterrupted(repo, token, async () => {
    removeLocks(repo, `refs/heads/${from}`, `refs/heads/${to}`, "config");
    for (const folder of checkoutsOf(repo, from)) discard(join(folder, "HEAD.lock"));
    discard(join(repo, ".git", "logs/refs/.tmp-renamed-log"));
    removePackedRefsLock(gitFolderOf(repo));
    // Where both branches exist, keep the one that is checked out. Delete the other if it has no commit of its own.
    const [kept, spare] = checkoutsOf(repo, to).length > 0 ? [to, from] : [from, to];
    const [keptTip, spareTip] = [await branchTip(repo, kept), await branchTip(repo, spare)];
    if (keptTip && spareTip && (await revList(repo, [spareTip], [keptTip])).length === 0)
      await git(repo, ["branch", "--delete", "--force", "--", spare]);
  });
}
