import { join } from "node:path";
import { messageOf, WopalError } from "../../common/errors.js";
import { shellWord, shortId, withoutCredentials } from "../../common/text.js";
import type { PullRequestStep, PullStep, PushStep, RemoteStep, TrackStep } from "../../generated/plan.js";
import { cleanUpCheckout, unstageBeforeMove } from "../../git/checkout.js";
import { removeLocks } from "../../git/locks.js";
import {
  plannedAddress,
  pushCommit,
  pushToRemote,
  readRemotes,
  removeRemote,
  removeTrackingLocks,
  setRemote,
  setTracking,
  setTrackingRef,
  trackingOf,
} from "../../git/remotes.js";
import { gitLayout } from "../../git/repositories.js";
import { gitFailure } from "../../git/run.js";
import { worktreeStatus } from "../../git/status.js";
import { changesBetween, checkedOutContent, isPlainFile } from "../../git/trees.js";
import { hasMoved } from "../../git/verify.js";
import { ABSENT, fileEntry } from "../../host/files.js";
import { displayPath } from "../../host/paths.js";
import { moveWorktree, receiveObjects, rewindRefusal } from "./branches.js";
import { changedSincePlan, NOTHING, type Reversal, type StepKind } from "./step.js";

const reverseRemote: Reversal<RemoteStep> = async ({ repo, name, before, after }, { fs }) => {
  const now = fs.has(gitLayout.folder(repo)) && fs.locate(repo);
  if (!now) return { refused: `${displayPath(repo)} is gone` };
  const actual = plannedAddress(await readRemotes(now), name);
  if (actual === before) return NOTHING;
  if (actual !== after) return { refused: `the remote ${name} has changed since` };
  const summary = before ? `${name} → ${before}` : `removes the remote ${name}`;
  return { steps: [{ kind: "remote", repo, name, before: after, after: before }], summary };
};

export const remoteKind: StepKind<RemoteStep> = {
  paths: ({ repo }) => [gitLayout.config(repo)],
  run: ({ repo, name, before, after }, { exclusively }) =>
    exclusively(repo, async () => {
      if (plannedAddress(await readRemotes(repo), name) !== before) throw changedSincePlan(repo, `the remote ${name}`);
      await (after === null ? removeRemote(repo, name) : setRemote(repo, name, after, before === null));
    }),
  async cleanUp({ repo, name, after }) {
    removeLocks(repo, "config");
    if (after === null) await removeTrackingLocks(repo, name);
  },
  verify: async ({ repo, name, after }) =>
    plannedAddress(await readRemotes(repo), name) === (after && withoutCredentials(after)),
  reverse: reverseRemote,
};

export const trackKind: StepKind<TrackStep> = {
  paths: ({ repo, remote }) => [gitLayout.tracking(repo, remote)],
  async run(step, context) {
    await receiveObjects(step.repo, step.cache, context);
    await context.exclusively(step.repo, () => setTracking(step.repo, step.remote, step.branches));
  },
  async verify({ repo, remote, branches }) {
    const actual = await trackingOf(repo, remote);
    return Object.entries(branches).every(([branch, commit]) => actual.get(branch) === commit);
  },
  cleanUp: ({ repo, remote: name }) => removeTrackingLocks(repo, name),
  // Remote-tracking branches describe the source, which an undo does not change.
  reverse: () => NOTHING,
};

const reversePull: Reversal<PullStep> = async (step, { fs }) => {
  const { worktree, branch, before, after } = step;
  if (!fs.has(gitLayout.folder(worktree))) return { refused: `${displayPath(worktree)} is gone` };
  const status = await worktreeStatus(worktree);
  if (status.branch !== branch) return { refused: `it is no longer on ${branch}` };
  if (status.commit === before) return NOTHING;
  if (status.commit !== after) return { refused: `${branch} has newer commits` };
  const changes = await changesBetween(worktree, after, before);
  const refused = await rewindRefusal(status, changes);
  if (refused) return refused;
  // Steps before the pull may have taken back uncommitted versions of these files, which the undo restores next.
  for (const { path, after: version } of changes) {
    if (!version) fs.set(join(worktree, path), ABSENT);
    else if (step.unstage?.includes(path) && isPlainFile(version))
      fs.set(join(worktree, path), fileEntry(await checkedOutContent(worktree, path, version)));
  }
  const back: PullStep = { ...step, before: after, after: before, rewinds: true, unstage: undefined };
  return { steps: [back], summary: `back to ${shortId(before)}` };
};

export const pullKind: StepKind<PullStep> = {
  paths: ({ worktree }) => [worktree],
  async run(step, context) {
    if (!step.rewinds) await setTrackingRef(step.worktree, step.upstream, step.after);
    await unstageBeforeMove(step.worktree, step.unstage ?? [], context.token);
    await moveWorktree(step, context);
  },
  verify: hasMoved,
  cleanUp(step, context) {
    removeLocks(step.worktree, step.upstream);
    return cleanUpCheckout(step.worktree, step, context);
  },
  reverse: reversePull,
};

const reversePush: Reversal<PushStep> = ({ url, remote, branch, commit }) => ({
  irreversible: `the push of ${branch} to ${url} cannot be undone`,
  next: remote
    ? `To take it back on every machine: git revert ${commit}`
    : `To withdraw the whole branch: git push --delete ${shellWord(url)} ${shellWord(branch)}`,
});

export const pushKind: StepKind<PushStep> = {
  paths: () => [],
  async run({ repo, cache, url, payload = url, remote, branch, commit }) {
    try {
      await (remote ? pushToRemote(repo, remote, commit, branch) : pushCommit(cache, repo, payload, commit, branch));
    } catch (error) {
      throw new WopalError("PUSH_FAILED", {
        cause: `cannot push to ${url}: ${gitFailure(error)}`,
        next: remote
          ? "Nothing was changed here. If another machine pushed first, run the command again; else check your access."
          : "If you may not write there, declare your `fork` in the manifest. Then run the command again.",
      });
    }
  },
  verify: null,
  reverse: reversePush,
};

const reversePullRequest: Reversal<PullRequestStep> = ({ repository, branch }) => ({
  irreversible: `the pull request for ${branch} cannot be undone`,
  next: `Close it at ${repository}.`,
});

export const pullRequestKind: StepKind<PullRequestStep> = {
  paths: () => [],
  async run(step) {
    const { comparePage, createPullRequest } = await import("../../git/github.js");
    try {
      await createPullRequest(step, step.title, step.body);
    } catch (error) {
      const next = `The branch is pushed. Run the command again, or open the pull request at ${comparePage(step)}`;
      throw new WopalError("GH_FAILED", { cause: messageOf(error), next }, { cause: error });
    }
  },
  verify: null,
  reverse: reversePullRequest,
};
