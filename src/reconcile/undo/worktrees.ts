import { dirname, join, resolve } from "node:path";
import { listed } from "../../common/text.js";
import type { AttachStep, DetachStep, SparseStep } from "../../generated/plan.js";
import { ABSENT, readEntry, sameEntry } from "../../host/files.js";
import { LOCAL_FILES } from "../../host/home.js";
import { displayPath } from "../../host/paths.js";
import { patternFor, readPatterns, samePatterns } from "../../host/sparse.js";
import { type WorktreeStatus, worktreeStatus } from "../../host/status.js";
import { isUnreadableName } from "../../host/walk.js";
import { uncommittedIn } from "../../host/work.js";
import { adminFolder } from "../../host/worktrees.js";
import { touchesWork } from "../steps/sparse.js";
import { backupIsGone, inTheWay, putBackFile, REMOVED, restored } from "./files.js";
import type { Outlook } from "./outlook.js";
import { CLEAR_THE_WAY, NOTHING, type Reversal, type Verdict } from "./reversal.js";

export interface Checkout {
  path: string;
  /** Git's folder for it. */
  admin: string;
  branch?: string;
}

/** A repository's own worktree, then its linked ones. */
export function checkoutsOf(repo: string, outlook: Outlook): Checkout[] {
  const at = (path: string, admin: string): Checkout => {
    const branch = /^ref: refs\/heads\/(.+)/.exec(outlook.text(join(admin, "HEAD")) ?? "")?.[1];
    return { path, admin, branch };
  };
  const linked = outlook.list(adminFolder(repo, "")).flatMap((id) => {
    const admin = adminFolder(repo, id);
    const pointer = outlook.text(join(admin, "gitdir"))?.trim();
    return pointer ? at(dirname(resolve(admin, pointer)), admin) : [];
  });
  return [at(repo, join(repo, ".git")), ...linked];
}

/** Nothing for a worktree that is gone, or that is still in a backup, where nobody works. */
export async function statusOf({ path, admin }: Checkout, outlook: Outlook): Promise<WorktreeStatus | undefined> {
  const now = outlook.locate(path);
  return now && outlook.has(path) && outlook.locate(admin) === admin ? worktreeStatus(now, admin) : undefined;
}

/** Removes a worktree that a run made, or restored from `origin`, unless someone has worked in it since. */
export async function detached(repo: string, checkout: Checkout, outlook: Outlook, origin?: string): Promise<Verdict> {
  const { path, admin, branch } = checkout;
  const status = await statusOf(checkout, outlook);
  const commit = branch && (await outlook.tip(repo, branch));
  if (!status || !branch || !commit) return { left: `${displayPath(path)} is on no branch` };
  if (status.operation) return { left: `${displayPath(path)} is in the middle of a ${status.operation}` };

  const uncommitted = await uncommittedIn(status);
  const isWork = (file: string): boolean =>
    isUnreadableName(join(status.path, file)) ||
    !sameEntry(outlook.entry(join(path, file)), origin ? readEntry(join(origin, file)) : ABSENT) ||
    (!origin && status.edited.includes(file));
  const work = [...new Set([...uncommitted, ...LOCAL_FILES])].filter(isWork);
  if (work.length > 0) return { left: `it holds your ${listed(work)}`, remedy: "Move that away" };
  outlook.set(path, ABSENT);
  outlook.set(admin, ABSENT);
  return { steps: [{ kind: "detach", repo, path, admin, branch, commit, spared: uncommitted }], summary: REMOVED };
}

export const reverseAttach: Reversal<AttachStep> = async ({ repo, path, keepFiles }, context) => {
  const { outlook } = context;
  const checkout = checkoutsOf(repo, outlook).find((found) => found.path === path);
  if (!checkout) return NOTHING;
  const { admin } = checkout;
  if (outlook.has(path) && !keepFiles) return detached(repo, checkout, outlook);

  const pointer = join(path, ".git");
  const untied = outlook.has(path) ? putBackFile(pointer, outlook.entry(pointer), context) : NOTHING;
  if (!("steps" in untied)) return untied;
  outlook.set(admin, ABSENT);
  return { steps: [...untied.steps, { kind: "set-aside", path: admin }], summary: "untied from its clone" };
};

export const reverseDetach: Reversal<DetachStep> = async (step, { outlook, backupOf }) => {
  const { repo, path, admin, branch, commit } = step;
  const others = checkoutsOf(repo, outlook).filter((found) => found.branch === branch);
  if (outlook.has(path)) return others.some((found) => found.path === path) ? NOTHING : inTheWay(path);
  const elsewhere = others.find((found) => found.path !== path);
  if (elsewhere) return { left: `${branch} is checked out in ${displayPath(elsewhere.path)} now` };
  if ((await outlook.tip(repo, branch)) !== commit)
    return { left: `${branch} has changed since`, next: "Declare the space again, and apply makes its worktree." };

  const missing = [admin, path].filter((place) => !outlook.has(place));
  const steps = missing.flatMap((place) => {
    const copy = backupOf(place);
    return copy && readEntry(copy).kind === "folder" ? restored(copy, place, outlook).steps : [];
  });
  return steps.length < missing.length ? backupIsGone(path) : { steps, summary: "comes back with all its files" };
};

export const reverseSparse: Reversal<SparseStep> = async (step, { outlook }) => {
  const { repo, worktree, after, strays = [] } = step;
  const before = step.before && [...step.before, ...strays.map((file) => patternFor(file))];
  const checkout = checkoutsOf(repo, outlook).find(({ path }) => path === worktree);
  const status = checkout && (await statusOf(checkout, outlook));
  if (!checkout || !status) return { left: `${displayPath(worktree)} is gone` };
  const actual = readPatterns(checkout.admin);
  if (samePatterns(actual, before)) return NOTHING;
  if (!samePatterns(actual, after)) return { left: "its selection has changed since" };
  const back: SparseStep = { kind: "sparse", repo, worktree, before: after, after: before };
  if (await touchesWork({ ...back, worktree: status.path }))
    return { left: "its earlier selection would touch your uncommitted work", remedy: CLEAR_THE_WAY };
  return { steps: [back], summary: "has its earlier selection" };
};
