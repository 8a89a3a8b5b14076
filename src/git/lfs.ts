import { tmpdir } from "node:os";
import { join } from "node:path";
import { WopalError } from "../common/errors.js";
import { memoized } from "../common/memo.js";
import type { Source } from "../common/source.js";
import { digestOf, readBytes, writeOwnFile } from "../host/files.js";
import { inScratchRepository } from "./cache.js";
import { inBare } from "./fetch.js";
import { gitFailure, runGit } from "./run.js";

/** What git has in place of a file that is stored in Git LFS. */
export interface LfsPointer {
  text: Buffer;
  digest: string;
  size: number;
}

/** An `ext-` line names a program that changed the file before it was stored. */
const POINTER =
  /^version https:\/\/git-lfs\.github\.com\/spec\/v1\r?\n(?:ext-.+\r?\n)*oid sha256:([0-9a-f]{64})\r?\nsize (\d+)\s*$/;

export function parseLfsPointer(text: Buffer): LfsPointer | undefined {
  const [, digest, size] = (text.length < 1024 && POINTER.exec(text.toString())) || [];
  return digest ? { text, digest, size: Number(size) } : undefined;
}

const isLfsInstalled = memoized(
  async () => (await runGit(tmpdir(), ["lfs", "version"], { okExitCodes: [1] })).exitCode === 0,
);

/** The file that a pointer stands for. It is downloaded by git-lfs once, and then kept in `folder`. */
export async function readLfsFile(
  folder: string,
  source: Source,
  { text, digest }: LfsPointer,
  file: { path: string; place: string },
): Promise<Buffer> {
  const kept = readBytes(join(folder, digest));
  if (kept) return kept;
  const failure = (why: string, next: string): WopalError =>
    new WopalError("LFS_UNAVAILABLE", {
      place: file.place,
      cause: `${source.label} keeps "${file.path}" in Git LFS, and ${why}`,
      next,
    });
  if (!(await isLfsInstalled()))
    throw failure("git-lfs is not installed", "Install git-lfs, and run the command again.");
  const advice = `Check that \`git lfs pull\` works in a clone of ${source.url}.`;

  // git-lfs writes the address into its repository's settings and logs, so it gets one that is thrown away.
  const { stdout } = await inScratchRepository(folder, (repo) =>
    runGit(repo, ["lfs", "smudge"], {
      env: { ...inBare(repo).env, GIT_LFS_SKIP_SMUDGE: "0" },
      config: [`remote.origin.url=${source.secretUrl}`, "lfs.fetchInclude=", "lfs.fetchExclude="],
      input: text,
      remote: true,
    }),
  ).catch((error) => {
    throw failure(`git-lfs could not fetch it: ${gitFailure(error)}`, advice);
  });
  if (digestOf(stdout) !== digest) throw failure("git-lfs did not deliver it", advice);
  writeOwnFile(join(folder, digest), stdout);
  return stdout;
}
