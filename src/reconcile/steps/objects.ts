import { join } from "node:path";
import { git, objectsFrom } from "../../host/git.js";
import type { StepContext } from "./step.js";

/** Copies into a clone, as one pack, all that it lacks of these commits. No ref changes. */
export async function copyObjects(repo: string, cache: string, commits: string[]): Promise<void> {
  const env = objectsFrom(cache);
  const objects = await git(repo, ["rev-list", "--objects", "--stdin", "--not", "--branches", "--remotes"], {
    env,
    input: `${commits.join("\n")}\n`,
  });
  if (objects === "") return;
  await git(repo, ["pack-objects", "--quiet", join(repo, ".git", "objects", "pack", "pack")], {
    env,
    input: `${objects}\n`,
  });
}

/** Gives a clone the commits of every step of the plan at once, in place of a pack for each space. */
export function receiveObjects(repo: string, cache: string, { steps, once }: StepContext): Promise<void> {
  return once(`objects of ${repo}`, () => {
    const commits = steps.flatMap((step) => {
      if (step.kind === "branch" && step.repo === repo) return step.after ?? [];
      if (step.kind === "merge" && step.repo === repo) return step.incoming;
      return step.kind === "track" && step.repo === repo ? Object.values(step.branches) : [];
    });
    return copyObjects(repo, cache, commits);
  });
}
