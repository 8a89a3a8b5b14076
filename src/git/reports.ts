// Each machine has one ref on the remote. It names a commit with no parent and no file, whose message is the report.

import { join, resolve } from "node:path";
import { inScratchFolder } from "../host/disk.js";
import { type GitOptions, git, objectsFrom, runGit, WOPAL_IDENTITY } from "./run.js";

export const REPORT_REFS = "refs/wopal/machines/";

const LARGEST_COMMIT_BYTES = 64 * 1024;
/** A machine may report between the listing of the refs and their fetch. */
const FETCH_ATTEMPTS = 3;

type Env = NonNullable<GitOptions["env"]>;

/** Git runs in the repository, whose settings may hold the credentials, but writes its objects below `scratch`. */
async function withScratchObjects<T>(repo: string, scratch: string, work: (env: Env) => Promise<T>): Promise<T> {
  const gitFolder = resolve(repo, await git(repo, ["rev-parse", "--git-common-dir"]));
  return inScratchFolder(scratch, (folder) =>
    work({ GIT_OBJECT_DIRECTORY: folder, GIT_INDEX_FILE: join(folder, "index"), ...objectsFrom(gitFolder) }),
  );
}

/** Replaces a machine's report. No other ref moves, on the remote or here. */
export function pushReport(repo: string, remote: string, scratch: string, id: string, text: string): Promise<void> {
  return withScratchObjects(repo, scratch, async (env) => {
    const tree = await git(repo, ["write-tree"], { env });
    const commit = await git(repo, ["commit-tree", "--no-gpg-sign", tree], {
      env: { ...env, ...WOPAL_IDENTITY },
      input: text,
    });
    const flags = ["--progress", "--no-follow-tags", "--no-signed", "--recurse-submodules=no"];
    await git(repo, ["push", ...flags, "--", remote, `+${commit}:${REPORT_REFS}${id}`], { env, remote: true });
  });
}

interface ReportRef {
  ref: string;
  object: string;
  /** Both are absent while the object has not arrived. */
  type?: string;
  size?: number;
}

async function described(repo: string, env: Env, refs: ReportRef[]): Promise<ReportRef[]> {
  const input = refs.map(({ object }) => `${object}\n`).join("");
  const lines = (await git(repo, ["cat-file", "--batch-check"], { env, input })).split("\n");
  return refs.map((ref, index) => {
    const [, type, size] = lines[index]?.split(" ") ?? [];
    return size === undefined ? ref : { ...ref, type, size: Number(size) };
  });
}

async function fetchRefs(repo: string, remote: string, env: Env): Promise<ReportRef[]> {
  const flags = ["--progress", "--refmap=", "--no-tags", "--no-prune", "--no-write-fetch-head", "--stdin"];
  let refs: ReportRef[] = [];
  for (let attempt = 0; attempt < FETCH_ATTEMPTS; attempt++) {
    const listing = await git(repo, ["ls-remote", "--refs", "--", remote, `${REPORT_REFS}*`], { remote: true });
    refs = [...listing.matchAll(/^(\w+)\t(.+)$/gm)]
      .map(([, object = "", ref = ""]) => ({ ref, object }))
      .filter(({ ref }) => ref.startsWith(REPORT_REFS));
    if (refs.length === 0) break;
    await git(repo, ["fetch", ...flags, "--no-recurse-submodules", "--", remote], {
      ...{ env, remote: true, config: ["fetch.unpackLimit=1", "fetch.writeCommitGraph=false"] },
      input: refs.map(({ ref }) => `${ref}\n`).join(""),
    });
    refs = await described(repo, env, refs);
    if (refs.every(({ type }) => type)) break;
  }
  return refs;
}

/** Every report on the remote, by its machine's id. A ref that names anything but a small commit has no text. */
export function fetchReports(repo: string, remote: string, scratch: string): Promise<Map<string, string | undefined>> {
  return withScratchObjects(repo, scratch, async (env) => {
    const refs = await fetchRefs(repo, remote, env);
    const small = refs.filter(({ type, size = 0 }) => type === "commit" && size <= LARGEST_COMMIT_BYTES);
    const messages = new Map<string, string>();
    if (small.length > 0) {
      const input = small.map(({ object }) => `${object}\n`).join("");
      const { stdout } = await runGit(repo, ["cat-file", "--batch"], { env, input });
      let offset = 0;
      for (const { ref, size = 0 } of small) {
        const start = stdout.indexOf("\n", offset) + 1;
        const commit = stdout.toString("utf8", start, start + size);
        messages.set(ref, commit.slice(commit.indexOf("\n\n") + 2));
        offset = start + size + 1;
      }
    }
    return new Map(refs.map(({ ref }) => [ref.slice(REPORT_REFS.length), messages.get(ref)]));
  });
}
