// Each machine has one ref on the remote. It names a commit with no parent and no file, whose message is the report.

import { join, resolve } from "node:path";
import { hasCode } from "../common/errors.js";
import { inScratchFolder } from "../host/disk.js";
import { type GitOptions, git, objectsFrom, runGit, WOPAL_IDENTITY } from "./run.js";

const REPORT_REFS = "refs/wopal/machines/";

const LARGEST_COMMIT_BYTES = 64 * 1024;
/** A machine may report between the listing and the fetch, and a host need not serve the report that it replaced. */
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
  type?: string;
  size: number;
}

async function fetchRefs(repo: string, remote: string, env: Env, attempts = FETCH_ATTEMPTS): Promise<ReportRef[]> {
  const listing = await git(repo, ["ls-remote", "--refs", "--", remote, `${REPORT_REFS}*`], { remote: true });
  const refs = [...listing.matchAll(/^(\w+)\t(.+)$/gm)]
    .map(([, object = "", ref = ""]) => ({ ref, object }))
    .filter(({ ref }) => ref.startsWith(REPORT_REFS));
  if (refs.length === 0) return [];
  // By id, since git compares each name that it is given with every ref of the remote.
  const input = refs.map(({ object }) => `${object}\n`).join("");
  const flags = ["--progress", "--no-tags", "--no-prune", "--no-write-fetch-head", "--no-recurse-submodules"];
  const config = ["fetch.unpackLimit=1", "fetch.writeCommitGraph=false"];
  try {
    await git(repo, ["fetch", ...flags, "--stdin", "--", remote], { env, input, config, remote: true });
  } catch (error) {
    if (attempts === 1 || !hasCode(error, "GIT_FAILED")) throw error;
    return fetchRefs(repo, remote, env, attempts - 1);
  }
  const lines = (await git(repo, ["cat-file", "--batch-check"], { env, input })).split("\n");
  return refs.map((ref, index) => {
    const [, type, size] = lines[index]?.split(" ") ?? [];
    return { ...ref, type, size: Number(size) };
  });
}

/** Every report on the remote, by its machine's id. A ref that names anything but a small commit has no text. */
export function fetchReports(repo: string, remote: string, scratch: string): Promise<Map<string, string | undefined>> {
  return withScratchObjects(repo, scratch, async (env) => {
    const refs = await fetchRefs(repo, remote, env);
    const small = refs.filter(({ type, size }) => type === "commit" && size <= LARGEST_COMMIT_BYTES);
    const messages = new Map<string, string>();
    if (small.length > 0) {
      const input = small.map(({ object }) => `${object}\n`).join("");
      const { stdout } = await runGit(repo, ["cat-file", "--batch"], { env, input });
      let offset = 0;
      for (const { ref, size } of small) {
        const start = stdout.indexOf("\n", offset) + 1;
        const commit = stdout.toString("utf8", start, start + size);
        messages.set(ref, commit.slice(commit.indexOf("\n\n") + 2));
        offset = start + size + 1;
      }
    }
    return new Map(refs.map(({ ref }) => [ref.slice(REPORT_REFS.length), messages.get(ref)]));
  });
}
