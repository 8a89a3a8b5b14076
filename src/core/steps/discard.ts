import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { listed } from "../../common/text.js";
import type { DiscardStep } from "../../generated/plan.js";
import { restoreMissing } from "../../git/checkout.js";
import { discard, hasUncommitted, observeUncommitted, restage } from "../../git/discard.js";
import { ifInterrupted, removeLocks, requireIndexUnlocked, withMarker } from "../../git/locks.js";
import { worktreeStatus } from "../../git/status.js";
import { copyTree, removeTree, rename } from "../../host/disk.js";
import { ABSENT, exists, readEntry, sameEntry } from "../../host/files.js";
import { displayPath } from "../../host/paths.js";
import { backupIsGone, requireDirectPath } from "./files.js";
import { changedSincePlan, NOTHING, type Reversal, STASH_ADVICE, type StepContext, type StepKind } from "./step.js";
import { statusOf } from "./worktrees.js";

function pathsOf({ files }: DiscardStep): string[] {
  return files.map(({ path }) => path);
}

async function putBack({ worktree, files, staged }: DiscardStep, context: StepContext): Promise<void> {
  const all = files.map(({ path, from }) => ({ path: join(worktree, path), from }));
  for (const { path } of all.filter((file) => exists(file.path))) {
    if (!exists(path)) continue;
    requireDirectPath(path);
    context.setAside(path);
  }
  for (const { path, from } of all) {
    if (from === undefined) continue;
    requireDirectPath(path);
    context.makeParents(path);
    copyTree(from, context.stagingFor(path));
    rename(context.stagingFor(path), path);
  }
  await restage(worktree, staged);
}

const reverseDiscard: Reversal<DiscardStep> = async (step, { fs, backupOf, isFinished }) => {
  const { repo, worktree, branch, commit } = step;
  if (step.restores) {
    const files = step.files.map(({ path, entry }) => ({ path, entry }));
    return { steps: [{ ...step, files, restores: undefined }], summary: "your uncommitted changes go to the backup" };
  }
  const checkout = (await fs.checkoutsOf(repo, branch)).find(({ path }) => path === worktree);
  const status = checkout && (await statusOf(checkout, fs));
  if (!status) return { refused: `${displayPath(worktree)} is gone, or is not on ${branch}` };

  const all = step.files.map((file) => ({
    ...file,
    from: file.entry.kind === "absent" ? undefined : backupOf(join(worktree, file.path)),
  }));
  // A killed step has left alone what it did not get to.
  const files = all.filter(({ entry, from }) => entry.kind === "absent" || isFinished || (from && exists(from)));
  if (files.length === 0) return NOTHING;
  const lost = files.find(({ entry, from }) => entry.kind !== "absent" && !(from && exists(from)));
  if (lost) return backupIsGone(join(worktree, lost.path));
  const next = `What you had not committed is in the run's backup: ${listed(pathsOf(step), 10)}.`;
  if ((await fs.tip(repo, branch)) !== commit) return { refused: `${branch} has newer commits`, next };
  if (isFinished && hasUncommitted(status, pathsOf(step)))
    return { refused: `going back would overwrite your ${listed(pathsOf(step), 10)}`, remedy: STASH_ADVICE };

  for (const { path, from } of files) if (from) fs.copy(from, join(worktree, path));
  return { steps: [{ ...step, files, restores: true }], summary: "restores your uncommitted changes" };
};

export const discardKind: StepKind<DiscardStep> = {
  paths: ({ worktree, files }) => files.map(({ path }) => join(worktree, path)),
  async run(step, context) {
    const { worktree, commit, files, staged, restores } = step;
    const status = await worktreeStatus(worktree);
    if (status.commit !== commit || status.operation) throw changedSincePlan(worktree);
    if (!restores && !isDeepStrictEqual(await observeUncommitted(status, pathsOf(step)), { files, staged }))
      throw changedSincePlan(worktree);
    requireIndexUnlocked(worktree);
    await withMarker(worktree, context.token, () =>
      restores ? putBack(step, context) : discard(worktree, step, context.setAside),
    );
  },
  async verify(step) {
    if (!step.restores) return !hasUncommitted(await worktreeStatus(step.worktree), pathsOf(step));
    return step.files.every(({ path, entry, from }) => !from || sameEntry(readEntry(join(step.worktree, path)), entry));
  },
  async cleanUp({ worktree, files }, { token, stagingFor }) {
    if (!exists(worktree)) return;
    await ifInterrupted(worktree, token, () => {
      removeLocks(worktree, "index");
      for (const { path } of files) removeTree(stagingFor(join(worktree, path)));
      const wereThere = files.filter(({ entry }) => entry.kind !== "absent");
      return restoreMissing(worktree, wereThere);
    });
  },
  reverse: reverseDiscard,
  // The checkout that follows it in a plan gives a missing file its version.
  simulate({ worktree, files }, fs) {
    for (const { path } of files) fs.set(join(worktree, path), ABSENT);
  },
};
