import { devNull } from "node:os";
import { join } from "node:path";
import { batched } from "../common/batch.js";
import { hasCode } from "../common/errors.js";
import { memoized } from "../common/memo.js";
import { inScratchFolder } from "../host/disk.js";
import { writeNewFile } from "../host/files.js";
import type { LargeFile } from "../host/large-files.js";
import type { Cache } from "./cache.js";
import { type GitOptions, type GitResult, git, objectsFrom, runGit } from "./run.js";
import {
  changesBetween,
  changesIn,
  EMPTY_TREE,
  indexInfo,
  parseTreeListing,
  type TreeChange,
  type TreeFile,
  type Version,
} from "./trees.js";

/** Path to new version; `undefined` removes the path. A file replaces a folder in its way, and the reverse. */
export type TreeEdits = Map<string, Version | undefined>;

type GitObject = { type: "blob" | "tree"; id: string; content: Buffer } | { type: "missing" | "outside" };

const NO_OBJECT = "0".repeat(40);

/** The user's settings must not change what a plan computes. */
export const NEUTRAL_SETTINGS = [
  `core.attributesFile=${devNull}`,
  "core.ignoreCase=false",
  "core.quotePath=false",
  "core.splitIndex=false",
  "merge.default=text",
  "merge.directoryRenames=false",
  "merge.renames=true",
  "merge.renormalize=false",
];

/** Git objects as a plan sees them: it reads those of the cache and of one clone, and writes only to the cache. */
export class Store {
  constructor(
    readonly cache: Cache,
    private readonly clonePath?: string,
  ) {}

  private inCache(options: GitOptions = {}): GitOptions {
    const cloneFolder = this.clonePath && join(this.clonePath, ".git");
    const env = {
      GIT_DIR: this.cache.path,
      GIT_ATTR_NOSYSTEM: "1",
      ...(cloneFolder && objectsFrom(cloneFolder)),
      ...options.env,
    };
    // The cache has no settings of the user's, and those of the clone have been read already.
    return { ...options, env, config: NEUTRAL_SETTINGS, settingsOf: cloneFolder };
  }

  run(args: string[], options?: GitOptions): Promise<GitResult> {
    return runGit(this.cache.path, args, this.inCache(options));
  }

  git(args: string[], options?: GitOptions): Promise<string> {
    return git(this.cache.path, args, this.inCache(options));
  }

  /** The id of the object that a revision names, if it is on disk. */
  async idOf(revision: string): Promise<string | undefined> {
    return (await this.git(["rev-parse", "--verify", "--quiet", revision], { okExitCodes: [1] })) || undefined;
  }

  /** Reads `<id>` or `<tree>:<path>`. A link is followed within its tree, and never out of it. A path with a line break is missing. */
  readonly read = memoized(async (name: string): Promise<GitObject> => {
    const found = await this.readInBatch(name);
    if (found instanceof Error) throw found;
    return found;
  });

  private readonly readInBatch = batched((names: string[]) => this.readEach(names));

  /** Git stops at a damaged object. Each half is then read again, so that only the damaged ones fail. */
  private async readEach(names: string[]): Promise<(GitObject | Error)[]> {
    // Git takes one name per line. A name of two lines would get two answers, and shift those of the others.
    const input = names.map((name) => `${name.includes("\n") ? NO_OBJECT : name}\n`).join("");
    try {
      return parseObjects((await this.run(["cat-file", "--batch", "--buffer", "--follow-symlinks"], { input })).stdout);
    } catch (error) {
      if (!hasCode(error, "GIT_FAILED")) throw error;
      if (names.length === 1) return [error as Error];
      const halves = [names.slice(0, names.length / 2), names.slice(names.length / 2)];
      return (await Promise.all(halves.map((half) => this.readEach(half)))).flat();
    }
  }

  /** The content of what `read` finds, if that is a file. */
  async readBlob(name: string): Promise<Buffer | undefined> {
    const found = await this.read(name);
    return found.type === "blob" ? found.content : undefined;
  }

  readFile(tree: string, path: string): Promise<Buffer | undefined> {
    return this.readBlob(`${tree}:${path}`);
  }

  readonly writeBlob = batched((contents: (Uint8Array | LargeFile)[]) => this.writeObjects("blob", contents));
  readonly writeCommit = batched((texts: string[]) => this.writeObjects("commit", texts));

  /** Every file of a tree. */
  readonly files = memoized(async (tree: string): Promise<Map<string, Version>> => {
    const changes = await this.changes(EMPTY_TREE, tree);
    return new Map(changes.flatMap(({ path, after }) => (after ? [[path, after]] : [])));
  });

  readonly changes = memoized(async (fromTree: string, toTree: string): Promise<TreeChange[]> => {
    if (fromTree === toTree) return [];
    return changesBetween(this.cache.path, fromTree, toTree, this.inCache());
  });

  /** Every file of a commit, in git's order. */
  async listFiles(commit: string): Promise<TreeFile[]> {
    return parseTreeListing(await this.git(["ls-tree", "-r", "-z", commit]));
  }

  /** The size of each object that is on disk. */
  async sizesOf(ids: string[]): Promise<(number | undefined)[]> {
    const lines = await this.git(["cat-file", "--batch-check=%(objectsize)"], { input: `${ids.join("\n")}\n` });
    return lines.split("\n").map((line) => (line.endsWith(" missing") ? undefined : Number(line)));
  }

  readonly sizeOf = memoized(batched((ids: string[]) => this.sizesOf(ids)));

  /** The lines of a blob whose start matches a basic regular expression. Git searches it, so it is not loaded here. */
  linesStarting(id: string, start: string): Promise<string> {
    return this.git(
      ["grep", "--text", "-h", "--no-color", "--no-line-number", "--no-column", "-G", "-e", `^${start}`, id],
      { okExitCodes: [1] },
    );
  }

  /** The files renamed between two trees, from the old path to the new. */
  async renames(fromTree: string, toTree: string): Promise<Map<string, string>> {
    const args = ["diff-tree", "-r", "-z", "--find-renames", "--diff-filter=R", "--name-status", fromTree, toTree];
    const records = (await this.git(args)).matchAll(/R\d+\0([^\0]+)\0([^\0]+)\0/g);
    return new Map([...records].map(([, from = "", to = ""]) => [from, to]));
  }

  /** Every change that the commits of a range made, merges included. */
  changesIn(range: string): Promise<TreeChange[]> {
    return changesIn(this.cache.path, range, [], this.inCache());
  }

  async editTree(tree: string, edits: TreeEdits): Promise<string> {
    if (edits.size === 0) return tree;
    const input = indexInfo(edits);
    return inScratchFolder(this.cache.path, async (scratch) => {
      const env = { GIT_INDEX_FILE: join(scratch, "index") };
      if (tree !== EMPTY_TREE) await this.git(["read-tree", tree], { env });
      await this.git(["update-index", "-z", "--index-info"], { env, input });
      return this.git(["write-tree"], { env });
    });
  }

  async subjectsOf(commits: string[]): Promise<{ commit: string; subject: string }[]> {
    if (commits.length === 0) return [];
    const args = ["rev-list", "--no-walk=unsorted", "--no-commit-header", "--encoding=UTF-8", "--format=%H %s"];
    const lines = (await this.git([...args, "--stdin"], { input: `${commits.join("\n")}\n` })).split("\n");
    return lines.map((line) => ({ commit: line.slice(0, 40), subject: line.slice(41) }));
  }

  withTrailer(message: string, trailer: string): Promise<string> {
    return this.git(["interpret-trailers", "--no-divider", "--trailer", trailer], { input: `${message}\n` });
  }

  /** The best common ancestor of the first commit and a merge of the others. */
  async mergeBase(...commits: string[]): Promise<string | undefined> {
    return (await this.git(["merge-base", ...commits], { okExitCodes: [1] })) || undefined;
  }

  private writeObjects(type: string, contents: (Uint8Array | string | LargeFile)[]): Promise<string[]> {
    return inScratchFolder(this.cache.path, async (scratch) => {
      const paths = contents.map((content, index) => {
        const path = join(scratch, String(index));
        writeNewFile(path, content);
        return path;
      });
      const args = ["hash-object", "-w", "-t", type, "--no-filters", "--stdin-paths"];
      return (await this.git(args, { input: `${paths.join("\n")}\n` })).split("\n");
    });
  }
}

function parseObjects(output: Buffer): GitObject[] {
  const objects: GitObject[] = [];
  for (let offset = 0; offset < output.length; ) {
    const headerEnd = output.indexOf("\n", offset);
    const [, first = "", type, size] =
      /^(\w+)(?: (\w+))? (\d+)$/.exec(output.toString("utf8", offset, headerEnd)) ?? [];
    const content = output.subarray(headerEnd + 1, headerEnd + 1 + Number(size ?? 0));
    offset = size === undefined ? headerEnd + 1 : headerEnd + content.length + 2;
    if (type === "blob" || type === "tree") objects.push({ type, id: first, content });
    else objects.push({ type: first === "symlink" ? "outside" : "missing" });
  }
  return objects;
}
