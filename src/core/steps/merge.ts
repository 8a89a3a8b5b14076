import { join } from "node:path";
import { WopalError } from "../../common/errors.js";
import { shellWord } from "../../common/text.js";
import type { MergeStep } from "../../generated/plan.js";
import { unsettled } from "../../git/collision.js";
import { git, runGit, WOPAL_IDENTITY } from "../../git/run.js";
import { worktreeStatus } from "../../git/status.js";
import { NEUTRAL_SETTINGS } from "../../git/store.js";
import { gitFolderOf } from "../../git/worktrees.js";
import { discard } from "../../host/disk.js";
import { exists, writeNewFile } from "../../host/files.js";
import { checkoutMarker, receiveObjects } from "./checkout.js";
import { changedSincePlan, NOTHING, type Reversal, type StepKind } from "./step.js";

/** Aborting would throw away whatever has been resolved so far. */
export const reverseMerge: Reversal<MergeStep> = ({ worktree }, { fs }) =>
  fs.has(join(gitFolderOf(worktree), "MERGE_HEAD"))
    ? { left: "the merge is yours to finish or abort", next: `git -C ${shellWord(worktree)} merge --abort` }
    : NOTHING;

export const mergeKind: StepKind<MergeStep> = {
  async run({ repo, cache, worktree, branch, before, incoming, settled, added }, context) {
    await receiveObjects(repo, cache, context);
    const status = await worktreeStatus(worktree);
    const isAsPlanned = status.commit === before && !unsettled(status, branch) && status.edited.length === 0;
    // A true merge overwrites ignored files, whatever its flags.
    if (!isAsPlanned || added.some((path) => exists(join(worktree, path)))) throw changedSincePlan(worktree);

    writeNewFile(checkoutMarker(worktree, context), "");
    const flags = ["--no-ff", "--no-commit", "--allow-unrelated-histories", "--no-autostash", "--no-verify-signatures"];
    // Git wants an identity even for a merge that it does not commit. The commit is the user's.
    const options = { env: WOPAL_IDENTITY, config: [...NEUTRAL_SETTINGS, "rerere.enabled=false"], answers: [1] };
    const { stderr } = await runGit(
      worktree,
      ["merge", ...flags, "--message", "Resolve the conflict with the new baseline", incoming],
      options,
    );
    if (!exists(join(gitFolderOf(worktree), "MERGE_HEAD")))
      throw new WopalError("GIT_FAILED", { place: worktree, cause: stderr.trim() });
    if (settled.length > 0) await git(worktree, ["checkout", "--no-overlay", incoming, "--", ...settled]);
    discard(checkoutMarker(worktree, context));
  },
  // Files stay as git left them: the user may have begun to resolve them. `git status` shows how far it got.
  clear({ worktree }, scratch) {
    if (!exists(checkoutMarker(worktree, scratch))) return;
    for (const lock of ["index.lock", "ORIG_HEAD.lock", "AUTO_MERGE.lock"]) discard(join(gitFolderOf(worktree), lock));
    discard(checkoutMarker(worktree, scratch));
  },
  reverse: reverseMerge,
};
