import { join } from "node:path";
import { WopalError } from "../../common/errors.js";
import type { MergeStep } from "../../generated/plan.js";
import { discard } from "../../host/disk.js";
import { exists, writeNewFile } from "../../host/files.js";
import { git, runGit, WOPAL_IDENTITY } from "../../host/git.js";
import { worktreeStatus } from "../../host/status.js";
import { gitFolderOf } from "../../host/worktrees.js";
import { unsettled } from "../../ontology/hindrance.js";
import { NEUTRAL_SETTINGS } from "../../ontology/store.js";
import { checkoutMarker } from "./checkout.js";
import { receiveObjects } from "./objects.js";
import { changedSincePlan, type StepKind } from "./step.js";

export const merge: StepKind<MergeStep> = {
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
};
