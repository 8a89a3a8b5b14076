import { join } from "node:path";
import type { AttachStep, Step } from "../../generated/plan.js";
import { discard, placeFile, rename } from "../../host/disk.js";
import { backdateFiles, postdateIndex } from "../../host/fresh-checkout.js";
import { git } from "../../host/git.js";
import { setPatterns } from "../../host/sparse.js";
import { adminFolder, adminOf, pointerFiles } from "../../host/worktrees.js";
import { requireAbsent } from "./files.js";
import { changedSincePlan, type StepKind } from "./step.js";

/** Among this many, one worktree's wait is spent on the others. */
const MANY_WORKTREES = 16;

async function checkOut(staging: string, steps: Step[]): Promise<void> {
  await git(staging, ["read-tree", "--reset", "-u", "HEAD"]);
  const isAmongMany = steps.filter(({ kind }) => kind === "attach").length >= MANY_WORKTREES;
  await (isAmongMany ? postdateIndex(staging) : backdateFiles(staging));
}

/** The worktree is built aside and renamed into place. Git names its record after the folder, so that is the token too. */
export const attach: StepKind<AttachStep> = {
  async run({ repo, path, branch, keepFiles, patterns }, context) {
    context.makeParents(path);
    const staging = context.stagingFor(path);
    // `worktree add` reads the record of every other worktree, and fails on one that is half made.
    await context.inTurn(repo, () => git(repo, ["worktree", "add", "--no-checkout", "--", staging, branch]));
    if (keepFiles) await git(staging, ["read-tree", "--reset", "HEAD"]);
    if (patterns) await context.inTurn(repo, () => setPatterns(staging, patterns));
    if (!keepFiles) await checkOut(staging, context.steps);

    const admin = adminFolder(repo, context.token);
    const { toAdmin, toWorktree } = pointerFiles(path, admin);
    placeFile(toWorktree.path, toWorktree.text, context.stagingFor(toWorktree.path));
    if (!keepFiles) {
      requireAbsent(path);
      return rename(staging, path);
    }
    if (adminOf(path) === undefined) throw changedSincePlan(path);
    context.backUp(toAdmin.path);
    placeFile(toAdmin.path, toAdmin.text, join(staging, "pointer"));
    discard(staging);
  },
  clear({ repo, path, patterns }, { token, stagingFor }) {
    if (patterns) discard(join(repo, ".git", "config.lock"));
    discard(stagingFor(path));
    if (adminOf(path) !== adminFolder(repo, token)) discard(adminFolder(repo, token));
  },
};
