import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { hasCode, messageOf } from "../../common/errors.js";
import { shellWord, shortId } from "../../common/text.js";
import type { JobStep, PullRequestStep, PullStep, PushStep } from "../../generated/plan.js";
import { ABSENT } from "../../host/files.js";
import { displayPath } from "../../host/paths.js";
import { worktreeStatus } from "../../host/status.js";
import { changesBetween } from "../../host/trees.js";
import { refusedRewind } from "./branches.js";
import { NOTHING, type Reversal } from "./reversal.js";

// Steps that reach beyond the home and its spaces: the scheduler, the manifest's repository, other people's repositories.

export const reverseJob: Reversal<JobStep> = async (step) => {
  const { scheduler, id, before, after } = step;
  const { readJob } = await import("../../host/scheduler/index.js");
  try {
    const actual = await readJob(scheduler, id);
    if (isDeepStrictEqual(actual, before)) return NOTHING;
    if (!isDeepStrictEqual(actual, after)) return { left: `wopal-${id} has changed since in ${scheduler}` };
  } catch (error) {
    if (!hasCode(error, "SCHEDULER_FAILED", "PROGRAM_FAILED")) throw error;
    return { left: messageOf(error), remedy: "Make sure that the scheduler works" };
  }
  const summary = before ? `as it was before in ${scheduler}` : `removed from ${scheduler}`;
  return { steps: [{ ...step, before: after, after: before }], summary };
};

export const reversePull: Reversal<PullStep> = async (step, { outlook }) => {
  const { worktree, branch, before, after } = step;
  if (!outlook.has(join(worktree, ".git"))) return { left: `${displayPath(worktree)} is gone` };
  const status = await worktreeStatus(worktree);
  if (status.branch !== branch) return { left: `it is no longer on ${branch}` };
  if (status.commit === before) return NOTHING;
  if (status.commit !== after) return { left: `${branch} has newer commits` };
  const changes = await changesBetween(worktree, after, before);
  const refused = await refusedRewind(status, changes);
  if (refused) return refused;
  // The pull may have cleared an untracked copy of one of these, which then comes back.
  for (const { path } of changes.filter((change) => !change.after)) outlook.set(join(worktree, path), ABSENT);
  return { steps: [{ ...step, before: after, after: before, rewinds: true }], summary: `back to ${shortId(before)}` };
};

export const reversePush: Reversal<PushStep> = ({ url, branch }) => ({
  lasting: `the push of ${branch} to ${url} cannot be undone`,
  next: `To withdraw the whole branch: git push --delete ${shellWord(url)} ${shellWord(branch)}`,
});

export const reversePullRequest: Reversal<PullRequestStep> = ({ repository, branch }) => ({
  lasting: `the pull request for ${branch} cannot be undone`,
  next: `Close it at ${repository}.`,
});
