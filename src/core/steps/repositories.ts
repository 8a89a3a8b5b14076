import { dirname, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { WopalError } from "../../common/errors.js";
import { listed } from "../../common/text.js";
import type { CloneStep, InitStep, InstallStep, RetireStep, TrackStep } from "../../generated/plan.js";
import { setTracking } from "../../git/remotes.js";
import {
  checkOutFirstCommit,
  cloneRepository,
  copyObjects,
  dirtyPaths,
  gitLayout,
  hasLinkedWorktrees,
  hasUnpushedCommits,
  initClone,
  initRepository,
  isGitFolder,
  localRefs,
} from "../../git/repositories.js";
import { gitFailure, MAIN } from "../../git/run.js";
import { isCheckedOut, lacksDefaultBranch } from "../../git/verify.js";
import { worktreesOf } from "../../git/worktrees.js";
import { LOCAL_FILES } from "../../home/layout.js";
import { makeFolders, removeEntry, removeTree, rename } from "../../host/disk.js";
import { ABSENT, exists, FOLDER, isVacant } from "../../host/files.js";
import { displayPath } from "../../host/paths.js";
import type { SimulatedFs } from "../simulated-fs.js";
import { changedSince, REMOVED, removeStaging, requireAbsent, requireDirectPath, reverseSetAside } from "./files.js";
import { changedSincePlan, NOTHING, type Reversal, type ReversalResult, type StepKind } from "./step.js";

// A repository is built in a staging folder and renamed into place, so that it is either complete or absent.

/** Removes a repository, or only its `.git`, if it has no more than `expected` refs and nobody works in it. */
export async function planRetire(
  path: string,
  expected: Record<string, string>,
  fs: SimulatedFs,
): Promise<ReversalResult> {
  if (!fs.has(path)) return NOTHING;
  const repo = isGitFolder(path) ? dirname(path) : path;
  const now = fs.locate(repo);
  if (!now || !fs.has(gitLayout.head(repo))) return changedSince(path);

  const users = worktreesOf(repo, fs).slice(1);
  if (users.length > 0)
    return { refused: `it is needed by ${listed(users.map((user) => displayPath(user.path)))}`, isInUse: true };
  const refs = await fs.refs(repo);
  const newer = Object.keys(refs).filter((ref) => refs[ref] !== expected[ref]);
  if (newer.length > 0)
    return { refused: `it has newer commits on ${listed(newer.map((ref) => ref.replace(/^refs\/(heads\/)?/, "")))}` };
  const uncommitted = repo === path ? (await dirtyPaths(now)).filter((name) => fs.has(resolve(repo, name))) : [];
  if (uncommitted.length > 0) return { refused: `it holds your ${listed(uncommitted)}` };
  fs.set(path, ABSENT);
  return { steps: [{ kind: "retire", path, refs }], summary: `${REMOVED}, with its whole repository` };
}

export const reverseInit: Reversal<InitStep> = ({ path }, { fs }) =>
  fs.has(gitLayout.index(path))
    ? { refused: "you have added files to its git repository" }
    : planRetire(gitLayout.folder(path), {}, fs);

export const initKind: StepKind<InitStep> = {
  paths: ({ path }) => [path],
  async run({ path }, { stagingFor }) {
    const target = gitLayout.folder(path);
    const staging = stagingFor(target);
    makeFolders(staging);
    await initRepository(staging);
    requireAbsent(target);
    rename(gitLayout.folder(staging), target);
    removeTree(staging);
  },
  verify: ({ path }) => exists(gitLayout.head(path)),
  cleanUp: ({ path }, { stagingFor }) => removeTree(stagingFor(gitLayout.folder(path))),
  reverse: reverseInit,
};

const reverseClone: Reversal<CloneStep> = async ({ path }, { fs }) => {
  const now = fs.has(gitLayout.head(path)) && fs.locate(path);
  if (now && (await hasUnpushedCommits(now))) return { refused: "it has commits or a stash that you have not pushed" };
  return planRetire(path, await fs.refs(path), fs);
};

export const cloneKind: StepKind<CloneStep> = {
  paths: ({ path }) => [path],
  async run({ path, url, branch, payload = url }, context) {
    requireAbsent(path);
    context.makeParents(path);
    const staging = context.stagingFor(path);
    try {
      await cloneRepository(payload, staging, branch);
    } catch (error) {
      const cause = `cannot clone ${url}: ${gitFailure(error)}`;
      throw new WopalError("SOURCE_UNREACHABLE", {
        cause,
        next: "Check the address, the branch and your access, then apply again.",
      });
    }
    if (await lacksDefaultBranch(staging)) {
      const cause = `${url} has no default branch, so there is nothing to check out`;
      throw new WopalError("REF_NOT_FOUND", { cause, next: "Name one of its branches with `branch`." });
    }
    requireAbsent(path);
    rename(staging, path);
  },
  verify: ({ path }) => exists(gitLayout.head(path)),
  cleanUp: removeStaging,
  reverse: reverseClone,
  simulate: ({ path }, fs) => fs.set(gitLayout.folder(path), FOLDER),
};

const reverseInstall: Reversal<InstallStep> = ({ path, main }, { fs }) =>
  planRetire(path, { [`refs/heads/${MAIN}`]: main }, fs);

export const installKind: StepKind<InstallStep> = {
  paths: ({ path }) => [path],
  async run({ path, cache, main, remotes }, context) {
    context.makeParents(path);
    const staging = context.stagingFor(path);
    await initClone(staging, remotes, LOCAL_FILES);
    // The clone appears with its remote-tracking branches, since no later plan would see that they are missing.
    const tracking = context.steps.filter((step): step is TrackStep => step.kind === "track" && step.repo === path);
    await copyObjects(staging, cache, [main, ...tracking.flatMap(({ branches }) => Object.values(branches))]);
    for (const { remote, branches } of tracking) await setTracking(staging, remote, branches);
    await checkOutFirstCommit(staging, main);
    if (!isVacant(path)) throw changedSincePlan(path);
    if (exists(path)) removeEntry(path);
    rename(staging, path);
  },
  verify: ({ path, main }) => isCheckedOut(path, MAIN, main),
  cleanUp: removeStaging,
  reverse: reverseInstall,
};

export const retireKind: StepKind<RetireStep> = {
  paths: ({ path }) => [path],
  async run({ path, refs }, context) {
    requireDirectPath(path);
    const keepsFiles = isGitFolder(path);
    const repo = keepsFiles ? dirname(path) : path;
    const hasWork = hasLinkedWorktrees(repo) || (!keepsFiles && (await dirtyPaths(repo)).length > 0);
    if (hasWork || !isDeepStrictEqual(await localRefs(repo), refs)) throw changedSincePlan(path);
    context.setAside(path);
  },
  verify: ({ path }) => !exists(path),
  cleanUp: removeStaging,
  reverse: reverseSetAside,
  simulate: ({ path }, fs) => fs.set(path, ABSENT),
};
