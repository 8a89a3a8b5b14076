import { WopalError } from "../common/errors.js";
import type { Source } from "../common/source.js";
import { didYouMean, listed } from "../common/text.js";
import { type GitOptions, git, gitFailure, MAIN } from "./run.js";

/** A source's default commit, and its branches and tags, each with its commit. */
export interface SourceRefs {
  head?: string;
  /** The name of the default branch, where the source tells it. */
  headName?: string;
  branches: Map<string, string>;
  tags: Map<string, string>;
}

/** How much of a commit to ask for. A server that cannot leave something out sends more. */
interface FetchLimits {
  depth?: number;
  /** `blob:none` leaves out the contents of files, and `tree:0` their names too. */
  filter?: "blob:none" | "tree:0";
  /** Also what an earlier fetch with a filter left out. */
  refetch?: boolean;
}

/** Naming the repository keeps git working where `safe.bareRepository` is `explicit`. */
export function inBare(repo: string): { env: Record<string, string> } {
  return { env: { GIT_DIR: repo } };
}

function talkingTo({ kind }: Source): GitOptions {
  return { remote: true, onThisMachine: kind === "path" };
}

const NOT_THERE = /not found|does not appear to be a git repository|could not be found|does not exist|error: 404/i;
const NO_ACCESS = /authentication failed|could not read (username|password)|denied|error: 40[13]/i;
const NO_SUCH_OBJECT =
  /not our ref|unadvertised object|(no such|couldn't find) remote ref|unable to find|want \w+ not valid/i;

function adviceFor({ kind, url }: Source, message: string): string {
  if (kind === "path") return "Check that this path is a git repository.";
  const [, alias] = /^(github|gitlab|bitbucket):/.exec(url) ?? [];
  if (alias) return `To git, \`${alias}:\` names an ssh host. Write the address that your browser shows.`;
  const test = `\`git ls-remote ${url}\` must work`;
  if (message.startsWith("no answer within"))
    return `Check the address and your network: ${test}. If the host is only slow, as with a large repository, set WOPAL_GIT_TIMEOUT to more seconds.`;
  if (NO_ACCESS.test(message))
    return `The host wants a login, so the repository is private or does not exist. Check the address and your access: ${test}.`;
  if (NOT_THERE.test(message))
    return `There is no such repository, or you may not see it. Check the address and your access: ${test}.`;
  return `Check the address, your network and your access: ${test}.`;
}

export function unreachable(source: Source, place: string, why: string, next = adviceFor(source, why)): WopalError {
  return new WopalError("SOURCE_UNREACHABLE", { place, cause: `cannot read ${source.label}: ${why}`, next });
}

/** Asks a source for its refs, and downloads nothing. `place` is where the user named the source. */
export async function listRefs(repo: string, source: Source, place: string): Promise<SourceRefs> {
  const args = ["ls-remote", "--symref", "--", source.secretUrl, "HEAD", "refs/heads/*", "refs/tags/*"];
  const output = await git(repo, args, { ...inBare(repo), ...talkingTo(source) }).catch((error) => {
    throw unreachable(source, place, gitFailure(error));
  });
  if (/^\w{64}\t/m.test(output)) {
    const next =
      "Copy it into a repository made with `git init --object-format=sha1`, by `git fast-export --all` and `git fast-import`.";
    throw unreachable(source, place, "it is a SHA-256 repository, and a source must use SHA-1", next);
  }
  const headName = /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(output)?.[1];
  const refs: SourceRefs = { headName, branches: new Map(), tags: new Map() };
  // The line with an annotated tag's commit follows the tag's own, and replaces it.
  for (const [, commit = "", kind, name = ""] of output.matchAll(
    /^(\w+)\t(?:HEAD|refs\/(heads|tags)\/([^\n^]+)(?:\^\{\})?)$/gm,
  )) {
    if (kind) refs[kind === "heads" ? "branches" : "tags"].set(name, commit);
    else refs.head = commit;
  }
  return refs;
}

/** The full names of a source's branches and tags. Fetched with no destination, they make no file to clash by case. */
export function fullNames({ branches, tags }: SourceRefs): string[] {
  return [
    ...[...branches.keys()].map((name) => `refs/heads/${name}`),
    ...[...tags.keys()].map((name) => `refs/tags/${name}`),
  ];
}

/**
 * Fetches refspecs or object ids into a bare repository. Gives false if the source will not serve one of them.
 * Git can exit with 0 and leave some out, so the caller checks what arrived.
 */
export async function fetchInto(
  repo: string,
  source: Source,
  place: string,
  wanted: string[],
  { depth, filter, refetch }: FetchLimits = {},
): Promise<boolean> {
  const flags = [
    "--progress",
    "--no-tags",
    "--no-prune",
    "--no-write-fetch-head",
    "--no-recurse-submodules",
    "--stdin",
  ];
  // A pack arrives whole or not at all; loose objects could leave a commit without its files.
  const config = ["fetch.unpackLimit=1"];
  if (depth) flags.push(`--depth=${depth}`);
  if (refetch) flags.push("--refetch");
  if (filter) {
    // Git would store the address of a partial fetch, token included, and later fetch from it unasked.
    const remote = { url: source.secretUrl, promisor: "true", partialCloneFilter: filter };
    config.push(...Object.entries(remote).map(([key, value]) => `remote.wopal-source.${key}=${value}`));
    // A repository on this machine serves a partial fetch only if it is told to.
    if (source.kind === "path")
      config.push("remote.wopal-source.uploadPack=git -c uploadpack.allowFilter=true upload-pack");
    flags.push(`--filter=${filter}`, "--update-shallow");
  }
  const args = ["fetch", ...flags, "--", filter ? "wopal-source" : source.secretUrl];
  try {
    // Over plain ("dumb") HTTP, git would start a further fetch for each object that it has yet to download.
    const env = { ...inBare(repo).env, GIT_NO_LAZY_FETCH: "1" };
    await git(repo, args, { env, ...talkingTo(source), config, input: `${wanted.join("\n")}\n` });
    return true;
  } catch (error) {
    const message = gitFailure(error);
    if (depth && /does not support shallow/.test(message)) return fetchInto(repo, source, place, wanted);
    if (NO_SUCH_OBJECT.test(message)) return false;
    throw unreachable(source, place, message);
  }
}

export function isCommitId(ref: string | undefined): ref is string {
  return /^[0-9a-f]{4,40}$/i.test(ref ?? "");
}

/** The commit of a branch or tag, or of the default branch. */
export function commitNamed({ head, branches, tags }: SourceRefs, ref: string | undefined): string | undefined {
  return ref === undefined ? (head ?? branches.get(MAIN)) : (branches.get(ref) ?? tags.get(ref));
}

export function refNames({ branches, tags }: SourceRefs): string[] {
  return [...branches.keys(), ...tags.keys()];
}

export function refNotFound(source: Source, refs: SourceRefs, ref: string | undefined, place: string): WopalError {
  const failure = (fact: string, next: string): WopalError =>
    new WopalError("REF_NOT_FOUND", { place, cause: `${source.label} ${fact}`, next });
  if (ref === undefined) {
    const branches = listed([...refs.branches.keys()], 20) || "no commit yet";
    return failure("has no default branch", `Name one with \`ref\`. It has: ${branches}.`);
  }
  const start = refNames(refs).find((name) => ref.startsWith(`${name}/`));
  const next = start
    ? `It has "${start}". If the rest is a folder, leave it out: a ref takes the whole repository.`
    : didYouMean(ref, refNames(refs));
  return failure(`has no branch, tag or commit "${ref}"`, next);
}
