import { join } from "node:path";
import { batched, coalesced } from "../common/batch.js";
import { memoized } from "../common/memo.js";
import { removeTree } from "../host/disk.js";
import { revList } from "./commits.js";
import { ifInterrupted, removeLocks, removeLocksIn, removePackedRefsLock, withMarker } from "./locks.js";
import { refsBelow } from "./repositories.js";
import { git } from "./run.js";
import { checkoutsOf, gitFolderOf } from "./worktrees.js";

const tipReaderOf = memoized((repo: string) =>
  batched(async (branches: string[]) => {
    const refs = await refsBelow(
      repo,
      [...new Set(branches)].map((branch) => `refs/heads/${branch}`),
    );
    return branches.map((branch) => refs[`refs/heads/${branch}`] ?? null);
  }),
);

/** Concurrent calls for one repository share a git process. */
export function branchTip(repo: string, branch: string): Promise<string | null> {
  return tipReaderOf(repo)(branch);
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

/** Copies, then deletes. `git branch --move` deletes the old branch first, so a kill could lose both. */
export async function renameBranch(repo: string, from: string, to: string, token: string): Promise<void> {
  const checkouts = await checkoutsOf(repo, from);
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
    for (const folder of await checkoutsOf(repo, from)) removeLocksIn(folder, "HEAD");
    removeTree(join(repo, ".git", "logs/refs/.tmp-renamed-log"));
    removePackedRefsLock(gitFolderOf(repo));
    // Where both branches exist, keep the one that is checked out. Delete the other if it has no commit of its own.
    const [kept, spare] = (await checkoutsOf(repo, to)).length > 0 ? [to, from] : [from, to];
    const [keptTip, spareTip] = [await branchTip(repo, kept), await branchTip(repo, spare)];
    if (keptTip && spareTip && (await revList(repo, [spareTip], [keptTip])).length === 0)
      await git(repo, ["branch", "--delete", "--force", "--", spare]);
  });
}
