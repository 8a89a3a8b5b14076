import { basename, dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { coalesced } from "../../common/batch.js";
import { hasCode, WopalError } from "../../common/errors.js";
import { listed } from "../../common/text.js";
import type { CloneStep, InitStep, InstallStep, RetireStep, TrackStep } from "../../generated/plan.js";
import { backdateFiles } from "../../git/racy.js";
import { MAIN } from "../../git/refs.js";
import { git, gitInEach } from "../../git/run.js";
import { hasLinkedWorktrees, hasUnpushedCommits, looseIn, ownRefs } from "../../git/work.js";
import { LOCAL_FILES } from "../../home/layout.js";
import { discard, makeFolders, removeEntry, rename } from "../../host/disk.js";
import { ABSENT, exists, isVacant, writeNewFile } from "../../host/files.js";
import { displayPath } from "../../host/paths.js";
import type { SimulatedFs } from "../simulated-fs.js";
import { copyObjects } from "./checkout.js";
import { changedSince, REMOVED, requireAbsent, requireDirectPath, reverseSetAside } from "./files.js";
import { setTracking } from "./remotes.js";
import { changedSincePlan, NOTHING, type Reversal, type ReversalResult, type StepKind } from "./step.js";
import { worktreesOf } from "./worktrees.js";

/** Removes a repository, or only its `.git`, if it has no more than `expected` refs and nobody works in it. */
export async function retired(
  path: string,
  expected: Record<string, string>,
  fs: SimulatedFs,
): Promise<ReversalResult> {
  if (!fs.has(path)) return NOTHING;
  const repo = basename(path) === ".git" ? dirname(path) : path;
  const now = fs.locate(repo);
  if (!now || !fs.has(join(repo, ".git", "HEAD"))) return changedSince(path);

  const users = worktreesOf(repo, fs).slice(1);
  if (users.length > 0)
    return { left: `it is needed by ${listed(users.map((user) => displayPath(user.path)))}`, isNeeded: true };
  const refs = await fs.refs(repo);
  const newer = Object.keys(refs).filter((ref) => refs[ref] !== expected[ref]);
  if (newer.length > 0)
    return { left: `it has newer commits on ${listed(newer.map((ref) => ref.replace(/^refs\/(heads\/)?/, "")))}` };
  const loose = repo === path ? await looseIn(now) : [];
  if (loose.length > 0) return { left: `it holds your ${listed(loose)}` };
  fs.set(path, ABSENT);
  return { steps: [{ kind: "retire", path, refs }], summary: REMOVED };
}

export const reverseInit: Reversal<InitStep> = ({ path }, { fs }) =>
  fs.has(join(path, ".git", "index"))
    ? { left: "you have added files to its git repository" }
    : retired(join(path, ".git"), {}, fs);

export const reverseClone: Reversal<CloneStep> = async ({ path }, { fs }) => {
  const now = fs.has(join(path, ".git", "HEAD")) && fs.locate(path);
  if (now && (await hasUnpushedCommits(now))) return { left: "it has commits or a stash that you have not pushed" };
  return retired(path, await fs.refs(path), fs);
};

export const reverseInstall: Reversal<InstallStep> = ({ path, main }, { fs }) =>
  retired(path, { [`refs/heads/${MAIN}`]: main }, fs);

// A repository is built aside and renamed into place, so that it is either whole or not there.

const initIn = coalesced(async (folders: string[]) => {
  await gitInEach(folders, ["init", `--initial-branch=${MAIN}`]);
});

export const initKind: StepKind<InitStep> = {
  async run({ path }, { stagingFor }) {
    const target = join(path, ".git");
    const staging = stagingFor(target);
    makeFolders(staging);
    await initIn(staging);
    requireAbsent(target);
    rename(join(staging, ".git"), target);
    discard(staging);
  },
  clear: ({ path }, { stagingFor }) => discard(stagingFor(join(path, ".git"))),
  reverse: reverseInit,
};

export const cloneKind: StepKind<CloneStep> = {
  async run({ path, url, branch, payload = url }, context) {
    requireAbsent(path);
    context.makeParents(path);
    const staging = context.stagingFor(path);
    try {
      await git(
        dirname(path),
        ["clone", "--progress", ...(branch ? [`--branch=${branch}`] : []), "--", payload, staging],
        { remote: true },
      );
    } catch (error) {
      if (!hasCode(error, "GIT_FAILED")) throw error;
      const cause = `cannot clone ${url}: ${(error as WopalError).problems[0]?.cause}`;
      throw new WopalError("SOURCE_UNREACHABLE", {
        cause,
        next: "Check the address, the branch and your access, then apply again.",
      });
    }
    requireAbsent(path);
    rename(staging, path);
  },
  clear: ({ path }, { stagingFor }) => discard(stagingFor(path)),
  reverse: reverseClone,
};

export const installKind: StepKind<InstallStep> = {
  async run({ path, cache, main, remotes }, context) {
    context.makeParents(path);
    const staging = context.stagingFor(path);
    // Scripts in an ontology need their line ends as published, whatever the user's `core.autocrlf`.
    await git(dirname(path), [
      "init",
      "--template=",
      "--object-format=sha1",
      `--initial-branch=${MAIN}`,
      "--",
      staging,
    ]);
    await git(staging, ["config", "core.autocrlf", "false"]);
    for (const [name, url] of Object.entries(remotes)) await git(staging, ["remote", "add", "--", name, url]);
    writeNewFile(join(staging, ".git", "info", "exclude"), LOCAL_FILES.map((file) => `/${file}\n`).join(""));
    // The clone appears with its remote-tracking branches, since no later plan would see that they are missing.
    const tracking = context.steps.filter((step): step is TrackStep => step.kind === "track" && step.repo === path);
    await copyObjects(staging, cache, [main, ...tracking.flatMap(({ branches }) => Object.values(branches))]);
    for (const step of tracking) await setTracking({ ...step, repo: staging });
    await git(staging, ["reset", "--hard", main]);
    await backdateFiles(staging);
    if (!isVacant(path)) throw changedSincePlan(path);
    if (exists(path)) removeEntry(path);
    rename(staging, path);
  },
  clear: ({ path }, { stagingFor }) => discard(stagingFor(path)),
  reverse: reverseInstall,
};

export const retireKind: StepKind<RetireStep> = {
  async run({ path, refs }, context) {
    requireDirectPath(path);
    const keepsFiles = basename(path) === ".git";
    const repo = keepsFiles ? dirname(path) : path;
    const hasWork = hasLinkedWorktrees(repo) || (!keepsFiles && (await looseIn(repo)).length > 0);
    if (hasWork || !isDeepStrictEqual(await ownRefs(repo), refs)) throw changedSincePlan(path);
    context.setAside(path);
  },
  clear: ({ path }, { stagingFor }) => discard(stagingFor(path)),
  reverse: reverseSetAside,
};
