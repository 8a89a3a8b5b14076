import { basename, join } from "node:path";
import { batched } from "../../common/batch.js";
import { WopalError } from "../../common/errors.js";
import { memoized, perObject } from "../../common/memo.js";
import { listed } from "../../common/text.js";
import type { AttachStep, DetachStep, Step } from "../../generated/plan.js";
import { branchBlocker } from "../../git/collision.js";
import { removeLocks } from "../../git/locks.js";
import { gitLayout } from "../../git/repositories.js";
import { setPatterns } from "../../git/sparse.js";
import { uncommittedIn, type WorktreeStatus, worktreeStatus } from "../../git/status.js";
import { isCheckedOut } from "../../git/verify.js";
import {
  addWorktree,
  addWorktreeUnchecked,
  adminFolder,
  adminOf,
  backdateFiles,
  listWorktrees,
  pointerFiles,
  populateWorktree,
  postdateIndex,
  type Worktree,
  worktreeOf,
  worktreesOf,
} from "../../git/worktrees.js";
import { LOCAL_FILES } from "../../home/layout.js";
import { placeFile, removeTree, rename } from "../../host/disk.js";
import { ABSENT, exists, readEntry, sameEntry, writeNewFile } from "../../host/files.js";
import { displayPath } from "../../host/paths.js";
import { isUnreadableName } from "../../host/walk.js";
import type { SimulatedFs } from "../simulated-fs.js";
import {
  backupIsGone,
  inTheWay,
  planRestore,
  putBackFile,
  REMOVED,
  requireAbsent,
  requireDirectPath,
} from "./files.js";
import {
  changedSincePlan,
  NOTHING,
  type Reversal,
  type ReversalResult,
  type StepContext,
  type StepKind,
} from "./step.js";

/** Nothing for a worktree that is gone, or that is still in a backup, where nobody works. */
export async function statusOf({ path, admin }: Worktree, fs: SimulatedFs): Promise<WorktreeStatus | undefined> {
  const now = fs.locate(path);
  return now && fs.has(path) && fs.locate(admin) === admin ? worktreeStatus(now, admin) : undefined;
}

/** Removes a worktree that a run made, or restored from `origin`, unless someone has worked in it since. */
export async function planDetach(
  repo: string,
  checkout: Worktree,
  fs: SimulatedFs,
  origin?: string,
): Promise<ReversalResult> {
  const { path, admin } = checkout;
  const branch = await fs.head(repo, checkout);
  const status = await statusOf(checkout, fs);
  const commit = branch && (await fs.tip(repo, branch));
  if (!status || !branch || !commit) return { refused: `${displayPath(path)} is on no branch` };
  if (status.operation) return { refused: `${displayPath(path)} is in the middle of a ${status.operation}` };

  const uncommitted = await uncommittedIn(status);
  const isWork = (file: string): boolean =>
    isUnreadableName(join(status.path, file)) ||
    !sameEntry(fs.entry(join(path, file)), origin ? readEntry(join(origin, file)) : ABSENT) ||
    (!origin && status.edited.includes(file));
  const work = [...new Set([...uncommitted, ...LOCAL_FILES])].filter(isWork);
  if (work.length > 0) return { refused: `it holds your ${listed(work)}`, remedy: "Move that away" };
  fs.set(path, ABSENT);
  fs.set(admin, ABSENT);
  return { steps: [{ kind: "detach", repo, path, admin, branch, commit, spared: uncommitted }], summary: REMOVED };
}

const reverseAttach: Reversal<AttachStep> = async ({ repo, path, keepFiles }, context) => {
  const { fs } = context;
  const checkout = worktreesOf(repo, fs).find((found) => found.path === path);
  if (!checkout) return NOTHING;
  const { admin } = checkout;
  if (fs.has(path) && !keepFiles) return planDetach(repo, checkout, fs);

  const pointer = gitLayout.folder(path);
  const unlinked = fs.has(path) ? putBackFile(pointer, fs.entry(pointer), context) : NOTHING;
  if (!("steps" in unlinked)) return unlinked;
  fs.set(admin, ABSENT);
  return {
    steps: [...unlinked.steps, { kind: "set-aside", path: admin }],
    summary: "no longer a worktree of its clone; its files stay",
  };
};

/** With this many, the wait in `postdateIndex` overlaps other checkouts, and `checksBranchItself` saves time. */
const MANY_WORKTREES = 16;

const attachesMany = perObject(
  (steps: Step[]) => steps.filter(({ kind }) => kind === "attach").length >= MANY_WORKTREES,
);

/** The steps that wait together share one list. Like `worktree add`, it fails on a worktree that is half made. */
const listerOf = memoized((repo: string) =>
  batched(async (contexts: StepContext[]) => {
    const checkouts = await (contexts[0] as StepContext).exclusively(repo, () => listWorktrees(repo));
    return contexts.map(() => checkouts);
  }),
);

const branchesCreatedBy = perObject(
  (steps: Step[]) =>
    new Set(
      steps.flatMap((step) => (step.kind === "branch" && !step.before ? gitLayout.branch(step.repo, step.branch) : [])),
    ),
);

/**
 * Git's search for another worktree on a branch is slow among many. For a branch that the run has just made, a shared
 * list replaces it. That comes after the worktree is added, since from then on git refuses the branch to others.
 */
function checksBranchItself({ repo, branch }: AttachStep, steps: Step[]): boolean {
  return attachesMany(steps) && branchesCreatedBy(steps).has(gitLayout.branch(repo, branch));
}

async function requireOnlyCheckout({ repo, branch }: AttachStep, context: StepContext): Promise<void> {
  const checkouts = await listerOf(repo)(context);
  const other = checkouts.find((found) => found.branch === branch && basename(found.path) !== context.token);
  if (!other) return;
  throw new WopalError("CHANGED_SINCE_PLAN", {
    cause: `${branch} is already checked out at ${displayPath(other.path)}`,
    next: "Run the command again for a new plan.",
  });
}

async function fill({ repo, keepFiles, patterns }: AttachStep, staging: string, context: StepContext): Promise<void> {
  if (keepFiles) await populateWorktree(staging, false);
  if (patterns) await context.exclusively(repo, () => setPatterns(staging, patterns));
  if (keepFiles) return;
  await populateWorktree(staging, true);
  await (attachesMany(context.steps) ? postdateIndex(staging) : backdateFiles(staging));
}

/** Built in a staging folder and renamed into place. Git names the administrative folder after that folder: the token. */
export const attachKind: StepKind<AttachStep> = {
  paths: ({ repo, path, branch }) => [path, gitLayout.branch(repo, branch)],
  async run(step, context) {
    const { repo, path, branch, keepFiles } = step;
    context.makeParents(path);
    const staging = context.stagingFor(path);
    const checksItself = checksBranchItself(step, context.steps);
    const add = checksItself ? addWorktreeUnchecked : addWorktree;
    // `worktree add` reads the record of every other worktree, and fails on one that is half made.
    await context.exclusively(repo, () => add(repo, staging, branch));
    // Both end before a failure is thrown, so that git no longer writes when the staging folder is removed.
    const work = [fill(step, staging, context), checksItself && requireOnlyCheckout(step, context)];
    await Promise.allSettled(work);
    await Promise.all(work);

    const admin = adminFolder(repo, context.token);
    const { toAdmin, toWorktree } = pointerFiles(path, admin);
    // This file has just been made, so it holds nothing that would be worth the wait for a flush.
    writeNewFile(context.stagingFor(toWorktree.path), toWorktree.text);
    rename(context.stagingFor(toWorktree.path), toWorktree.path);
    if (!keepFiles) {
      requireAbsent(path);
      return rename(staging, path);
    }
    if (adminOf(path) === undefined) throw changedSincePlan(path);
    context.backUp(toAdmin.path);
    placeFile(toAdmin.path, toAdmin.text, join(staging, "pointer"));
    removeTree(staging);
  },
  async verify({ path, branch, keepFiles }) {
    const admin = adminOf(path);
    if (admin === undefined || worktreeOf(admin) !== path) return false;
    return keepFiles ? (await worktreeStatus(path)).branch === branch : isCheckedOut(path, branch);
  },
  cleanUp({ repo, path, patterns }, { token, stagingFor }) {
    if (patterns) removeLocks(repo, "config");
    removeTree(stagingFor(path));
    if (adminOf(path) !== adminFolder(repo, token)) removeTree(adminFolder(repo, token));
  },
  reverse: reverseAttach,
};

const reverseDetach: Reversal<DetachStep> = async (step, { fs, backupOf }) => {
  const { repo, path, admin, branch, commit } = step;
  const others = await fs.checkoutsOf(repo, branch);
  if (fs.has(path)) return others.some((found) => found.path === path) ? NOTHING : inTheWay(path);
  const elsewhere = others.find((found) => found.path !== path);
  if (elsewhere) return { refused: `${branch} is checked out in ${displayPath(elsewhere.path)} now` };
  if ((await fs.tip(repo, branch)) !== commit)
    return { refused: `${branch} has changed since`, next: "Declare the space again, and apply makes its worktree." };

  const missing = [admin, path].filter((place) => !fs.has(place));
  const steps = missing.flatMap((place) => {
    const copy = backupOf(place);
    return copy && readEntry(copy).kind === "folder" ? planRestore(copy, place, fs).steps : [];
  });
  return steps.length < missing.length ? backupIsGone(path) : { steps, summary: "restored with all its files" };
};

/** Moves the worktree into the backup. `git worktree remove` would delete the ignored files. */
export const detachKind: StepKind<DetachStep> = {
  paths: ({ repo, path, admin, branch }) => [path, admin, gitLayout.branch(repo, branch)],
  async run({ repo, path, admin, branch, commit, spared }, context) {
    requireDirectPath(path);
    if (worktreeOf(admin) !== path) throw changedSincePlan(path);
    const status = await worktreeStatus(path, admin);
    const hasNewWork = (await uncommittedIn(status)).some((file) => !spared.includes(file));
    if (hasNewWork || status.commit !== commit || branchBlocker(status, branch)) throw changedSincePlan(path);
    await context.exclusively(repo, async () => {
      context.setAside(path);
      context.setAside(admin);
    });
  },
  verify: ({ path, admin }) => !exists(path) && !exists(admin),
  cleanUp({ path, admin }, context) {
    for (const moved of [path, admin]) removeTree(context.stagingFor(moved));
    // With the worktree gone, no later plan would remove its administrative folder.
    if (!exists(path) && worktreeOf(admin) === path) context.setAside(admin);
  },
  reverse: reverseDetach,
  simulate: ({ path }, fs) => fs.set(path, ABSENT),
};
