// A repository of the user's, and the remote branch that it follows.

import { withoutCredentials } from "../common/text.js";
import { type Upstream, upstreamOf } from "./remotes.js";
import { git } from "./run.js";

/** The remote branch that the checked-out branch follows. */
export async function followedBranch(repo: string): Promise<Upstream | undefined> {
  const head = await git(repo, ["symbolic-ref", "--quiet", "HEAD"], { okExitCodes: [1] });
  return head ? upstreamOf(repo, head.replace(/^refs\/heads\//, "")) : undefined;
}

/** Where a push to a remote goes, once git has applied `pushurl` and `insteadOf`. There may be several addresses. */
export async function pushAddress(repo: string, remote: string): Promise<string> {
  const addresses = await git(repo, ["remote", "get-url", "--push", "--all", "--", remote], { asUser: true });
  return withoutCredentials(addresses.split("\n").join(" and "));
}

/**
 * The commits of a range that change something outside these folders, which start at the root.
 * A merge counts only for a file that differs from each of its parents.
 */
export async function commitsOutside(repo: string, range: string, folders: string[]): Promise<string[]> {
  const paths = [".", ...folders.map((folder) => `:(exclude,literal)${folder || "."}`)];
  const env = { GIT_LITERAL_PATHSPECS: "0" };
  const input = await git(repo, ["rev-list", range, "--"]);
  if (input === "") return [];
  // Each commit that has a change is printed as its id, followed by lines that start with a colon.
  const args = ["diff-tree", "--stdin", "-r", "-c", "--raw", "--root", "--no-renames", "--", ...paths];
  const output = await git(repo, args, { env, input: `${input}\n` });
  return output.match(/^\w+(?=\n:)/gm) ?? [];
}

/** The parents of each commit in a tip's history. */
export async function commitGraph(repo: string, tip: string): Promise<Map<string, string[]>> {
  const lines = (await git(repo, ["rev-list", "--parents", tip, "--"])).split("\n");
  return new Map(lines.map((line) => line.split(" ")).map(([commit = "", ...parents]) => [commit, parents]));
}
