import { join } from "node:path";
import { hasCode, messageOf, WopalError } from "../../common/errors.js";
import { shellWord, shortId } from "../../common/text.js";
import type { PullRequestStep, PullStep, PushStep, RemoteStep, TrackStep } from "../../generated/plan.js";
import { discardLocks, discardPackedRefsLock } from "../../git/locks.js";
import { plannedAddress, readRemotes } from "../../git/remotes.js";
import { git, objectsFrom } from "../../git/run.js";
import { worktreeStatus } from "../../git/status.js";
import { changesBetween } from "../../git/trees.js";
import { gitFolderOf } from "../../git/worktrees.js";
import { discard } from "../../host/disk.js";
import { ABSENT } from "../../host/files.js";
import { displayPath } from "../../host/paths.js";
import { refusedRewind } from "./branches.js";
import { clearCheckout, moveCheckout, receiveObjects } from "./checkout.js";
import { changedSincePlan, NOTHING, type Reversal, type StepKind } from "./step.js";

export const reverseRemote: Reversal<RemoteStep> = async ({ repo, name, before, after }, { fs }) => {
  const now = fs.has(join(repo, ".git")) && fs.locate(repo);
  if (!now) return { left: `${displayPath(repo)} is gone` };
  const actual = plannedAddress(await readRemotes(now), name);
  if (actual === before) return NOTHING;
  if (actual !== after) return { left: `the remote ${name} has changed since` };
  const summary = before ? `${name} → ${before}` : `drops ${name}`;
  return { steps: [{ kind: "remote", repo, name, before: after, after: before }], summary };
};

export const reversePull: Reversal<PullStep> = async (step, { fs }) => {
  const { worktree, branch, before, after } = step;
  if (!fs.has(join(worktree, ".git"))) return { left: `${displayPath(worktree)} is gone` };
  const status = await worktreeStatus(worktree);
  if (status.branch !== branch) return { left: `it is no longer on ${branch}` };
  if (status.commit === before) return NOTHING;
  if (status.commit !== after) return { left: `${branch} has newer commits` };
  const changes = await changesBetween(worktree, after, before);
  const refused = await refusedRewind(status, changes);
  if (refused) return refused;
  // The pull may have cleared an untracked copy of one of these, which then comes back.
  for (const { path } of changes.filter((change) => !change.after)) fs.set(join(worktree, path), ABSENT);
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

export const remoteKind: StepKind<RemoteStep> = {
  run: ({ repo, name, before, after }, { inTurn }) =>
    inTurn(repo, async () => {
      if (plannedAddress(await readRemotes(repo), name) !== before) throw changedSincePlan(repo, `the remote ${name}`);
      if (after === null) return void (await git(repo, ["remote", "remove", name]));
      // What `git remote add` writes, but the address last: with that, the remote counts as made.
      if (before === null)
        await git(repo, ["config", "--replace-all", `remote.${name}.fetch`, `+refs/heads/*:refs/remotes/${name}/*`]);
      await git(repo, ["config", "--", `remote.${name}.url`, after]);
    }),
  async clear({ repo, name, after }) {
    discard(join(repo, ".git", "config.lock"));
    if (after === null) await clearTracking(repo, name);
  },
  reverse: reverseRemote,
};

export async function setTracking({ repo, remote: name, branches }: TrackStep): Promise<void> {
  const prefix = `refs/remotes/${name}/`;
  const listing = await git(repo, ["for-each-ref", "--format=%(refname:lstrip=3) %(objectname)", prefix]);
  const known = new Map(listing.split("\n").map((line) => line.split(" ") as [string, string]));
  const gone = [...known.keys()].filter((branch) => !["", "HEAD"].includes(branch) && !Object.hasOwn(branches, branch));
  const moved = Object.entries(branches).filter(([branch, commit]) => known.get(branch) !== commit);
  // Apart, since one transaction cannot both delete `a` and make `a/b`.
  for (const commands of [
    gone.map((branch) => `delete ${prefix}${branch}\n`),
    moved.map(([branch, commit]) => `update ${prefix}${branch} ${commit}\n`),
  ]) {
    if (commands.length > 0) await git(repo, ["update-ref", "--stdin"], { input: commands.join("") });
  }
}

async function clearTracking(repo: string, name: string): Promise<void> {
  await discardLocks(join(repo, ".git", "refs", "remotes", name));
  discardPackedRefsLock(join(repo, ".git"));
}

export const trackKind: StepKind<TrackStep> = {
  async run(step, context) {
    await receiveObjects(step.repo, step.cache, context);
    await context.inTurn(step.repo, () => setTracking(step));
  },
  clear: ({ repo, remote: name }) => clearTracking(repo, name),
  // What a clone knows of its source stays true.
  reverse: () => NOTHING,
};

export const pullKind: StepKind<PullStep> = {
  async run(step, context) {
    if (!step.rewinds) await git(step.worktree, ["update-ref", "-m", "wopal apply --pull", step.upstream, step.after]);
    await moveCheckout(step, context);
  },
  clear(step, scratch) {
    const lockOf = (ref: string): string => join(gitFolderOf(step.worktree), `${ref}.lock`);
    discard(lockOf(step.upstream));
    return clearCheckout(step, lockOf(`refs/heads/${step.branch}`), scratch);
  },
  reverse: reversePull,
};

// These two change what other people see, so neither can be undone.

export const pushKind: StepKind<PushStep> = {
  async run({ repo, cache, url, payload = url, branch, commit }) {
    const flags = ["--progress", "--no-follow-tags", "--recurse-submodules=no"];
    try {
      // Never forced: git refuses if the branch has gained a commit since the plan.
      await git(cache, ["push", ...flags, "--", payload, `${commit}:refs/heads/${branch}`], {
        env: { GIT_DIR: cache, ...objectsFrom(join(repo, ".git")) },
        remote: true,
      });
    } catch (error) {
      if (!hasCode(error, "GIT_FAILED")) throw error;
      throw new WopalError("PUSH_FAILED", {
        cause: `cannot push to ${url}: ${(error as WopalError).problems[0]?.cause}`,
        next: "If you may not write there, declare your `fork` in the manifest. Then run the command again.",
      });
    }
  },
  reverse: reversePush,
};

export const pullRequestKind: StepKind<PullRequestStep> = {
  async run(step) {
    const { comparePage, createPullRequest } = await import("../../git/github.js");
    try {
      await createPullRequest(step, step.title, step.body);
    } catch (error) {
      const next = `The branch is pushed. Run the command again, or open the pull request at ${comparePage(step)}`;
      throw new WopalError("GH_FAILED", { cause: messageOf(error), next }, { cause: error });
    }
  },
  reverse: reversePullRequest,
};
