import { join } from "node:path";
import { hasCode, messageOf, WopalError } from "../../common/errors.js";
import type { PullRequestStep, PushStep } from "../../generated/plan.js";
import { git, objectsFrom } from "../../host/git.js";
import type { StepKind } from "./step.js";

// These two change what other people see, so neither can be undone.

export const push: StepKind<PushStep> = {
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
};

export const pullRequest: StepKind<PullRequestStep> = {
  async run(step) {
    const { comparePage, createPullRequest } = await import("../../host/gh.js");
    try {
      await createPullRequest(step, step.title, step.body);
    } catch (error) {
      const next = `The branch is pushed. Run the command again, or open the pull request at ${comparePage(step)}`;
      throw new WopalError("GH_FAILED", { cause: messageOf(error), next }, { cause: error });
    }
  },
};
