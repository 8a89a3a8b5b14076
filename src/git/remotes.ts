import { WopalError } from "../common/errors.js";
import { withoutCredentials } from "../common/text.js";
import { hasCommit, isAncestor } from "./commits.js";
import { removeLocksBelow, removePackedRefsLock } from "./locks.js";
import { gitLayout, refsBelow } from "./repositories.js";
import { type GitOptions, git, nulSeparated, objectsFrom } from "./run.js";

export async function readRemotes(repo: string): Promise<Map<string, string>> {
  const settings = await git(repo, ["config", "--local", "--null", "--get-regexp", "^remote\\..*\\.url$"], {
    okExitCodes: [1],
  });
  return new Map(
    nulSeparated(settings).map((setting) => {
      const [key = "", url = ""] = setting.split("\n");
      return [key.slice("remote.".length, -".url".length), url];
    }),
  );
}

/** A remote's address as a step records it: without credentials, and null where there is no such remote. */
export function plannedAddress(remotes: Map<string, string>, name: string): string | null {
  const url = remotes.get(name);
  return url === undefined ? null : withoutCredentials(url);
}

/** Adds a remote or changes its address. */
export async function setRemote(repo: string, name: string, url: string, isNew: boolean): Promise<void> {
  // What `git remote add` writes, but the address last, since a remote exists once it has one.
  if (isNew)
    await git(repo, ["config", "--replace-all", `remote.${name}.fetch`, `+refs/heads/*:refs/remotes/${name}/*`]);
  await git(repo, ["config", "--", `remote.${name}.url`, url]);
}

export async function removeRemote(repo: string, name: string): Promise<void> {
  await git(repo, ["remote", "remove", name]);
}

/** A remote's remote-tracking branches, with their commits. */
export async function trackingOf(repo: string, name: string): Promise<Map<string, string>> {
  const prefix = `refs/remotes/${name}/`;
  const refs = Object.entries(await refsBelow(repo, [prefix]));
  return new Map(refs.map(([ref, commit]) => [ref.slice(prefix.length), commit]));
}

/** Makes a remote's remote-tracking branches exactly these. */
export async function setTracking(repo: string, name: string, branches: Record<string, string>): Promise<void> {
  const prefix = `refs/remotes/${name}/`;
  const known = await trackingOf(repo, name);
  const gone = [...known.keys()].filter((branch) => branch !== "HEAD" && !Object.hasOwn(branches, branch));
  const moved = Object.entries(branches).filter(([branch, commit]) => known.get(branch) !== commit);
  // Apart, since one transaction cannot both delete `a` and make `a/b`.
  for (const commands of [
    gone.map((branch) => `delete ${prefix}${branch}\n`),
    moved.map(([branch, commit]) => `update ${prefix}${branch} ${commit}\n`),
  ]) {
    if (commands.length > 0) await git(repo, ["update-ref", "--stdin"], { input: commands.join("") });
  }
}

/** Sets one remote-tracking ref, given by its full name, as a fetch would have. */
export async function setTrackingRef(repo: string, ref: string, commit: string): Promise<void> {
  await git(repo, ["update-ref", "-m", "wopal apply --pull", ref, commit]);
}

export async function removeTrackingLocks(repo: string, name: string): Promise<void> {
  await removeLocksBelow(gitLayout.tracking(repo, name));
  removePackedRefsLock(gitLayout.folder(repo));
}

export interface Upstream {
  /** The remote-tracking ref. */
  tracking: string;
  remote: string;
  /** The branch's ref on the remote. */
  ref: string;
}

export async function upstreamOf(repo: string, branch: string): Promise<Upstream | undefined> {
  const format = "--format=%(upstream)%00%(upstream:remotename)%00%(upstream:remoteref)";
  const [tracking, remote, ref] = (await git(repo, ["for-each-ref", format, `refs/heads/${branch}`])).split("\0");
  return tracking?.startsWith("refs/remotes/") && remote && ref ? { tracking, remote, ref } : undefined;
}

/**
 * Fetches the objects of an upstream branch and gives its tip, if the remote has it. No ref moves.
 * It runs in the repository, whose own settings may hold the credentials.
 */
export async function fetchUpstream(
  repo: string,
  { remote, ref }: Upstream,
  { quick }: Pick<GitOptions, "quick"> = {},
): Promise<string | undefined> {
  const refs = (await git(repo, ["ls-remote", "--", remote, ref], { remote: true, quick })).split("\n");
  const [tip] = refs.map((line) => line.split("\t")).find(([, name]) => name === ref) ?? [];
  const flags = ["--progress", "--refmap=", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];
  if (!tip || ((await hasCommit(repo, tip)) && (await isAncestor(repo, tip, "HEAD")))) return tip;
  await git(repo, ["fetch", ...flags, "--", remote, ref], { remote: true, quick });
  if (await hasCommit(repo, tip)) return tip;
  throw new WopalError("GIT_FAILED", { place: `git fetch in ${repo}`, cause: `the commit ${tip} did not arrive` });
}

const PUSH_FLAGS = ["--progress", "--no-follow-tags", "--recurse-submodules=no"];

/** Pushes from the repository, whose own settings may hold the credentials. Never forced. */
export async function pushToRemote(repo: string, remote: string, commit: string, branch: string): Promise<void> {
  await git(repo, ["push", ...PUSH_FLAGS, "--", remote, `${commit}:refs/heads/${branch}`], { remote: true });
}

/** Pushes from the cache, with the objects of `repo` too. Never forced: git refuses if the branch has gained a commit. */
export async function pushCommit(
  cache: string,
  repo: string,
  url: string,
  commit: string,
  branch: string,
): Promise<void> {
  await git(cache, ["push", ...PUSH_FLAGS, "--", url, `${commit}:refs/heads/${branch}`], {
    env: { GIT_DIR: cache, ...objectsFrom(gitLayout.folder(repo)) },
    remote: true,
  });
}
