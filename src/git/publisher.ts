import { cpSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { hasCode, WopalError } from "../common/errors.js";
import { exists, statOf, writeNewFile } from "../host/files.js";
import { realPath } from "../host/paths.js";
import { Cache, inScratchRepository } from "./cache.js";
import { type Author, commitObject } from "./commits.js";
import { History } from "./history.js";
import { git } from "./run.js";
import { Store } from "./store.js";

/** The repository in which someone maintains an ontology: a clone, a linked worktree or a bare one. */
export interface PublisherRepository {
  path: string;
  /** Reads the repository's objects, and writes to a scratch repository. */
  store: Store;
  history: History;
  /** `origin`, else the first remote. */
  remote?: string;
  branches: Map<string, string>;
  /** As of the last fetch from `remote`. */
  remoteBranches: Map<string, string>;
  /** The default branch of `remote`. */
  remoteHead?: string;
  /** The id of each tag, or of what a lightweight one names. */
  tags: Map<string, string>;
  head: { commit: string; branch?: string };
  /** The files on disk that git does not ignore. Absent in a bare repository. */
  workingTree?: string;
}

function notAnOntology(place: string, cause: string, next: string): WopalError {
  return new WopalError("NOT_A_REPOSITORY", { place, cause, next });
}

async function locate(folder: string): Promise<{ path: string; isBare: boolean; objects: string; index: string }> {
  const advice = "Name the folder of the ontology's git repository. `wopal ontology create DIR` makes one.";
  if (!statOf(folder)?.isDirectory()) throw notAnOntology(folder, "there is no such folder", advice);
  const facts = ["--is-bare-repository", "--is-shallow-repository", "--show-object-format", "--absolute-git-dir"];
  const paths = ["--path-format=absolute", "--git-path", "objects", "--git-path", "index"];
  const output = await git(folder, ["rev-parse", ...facts, ...paths]).catch((error) => {
    throw hasCode(error, "GIT_FAILED") ? notAnOntology(folder, error.problems[0].cause, advice) : error;
  });
  const [bare, shallow, format, gitFolder = "", objects = "", index = ""] = output.split("\n");
  if (shallow === "true") {
    const next = "Run `git fetch --unshallow`. In GitHub Actions, give the checkout step `fetch-depth: 0`.";
    throw notAnOntology(folder, "it is a shallow clone, and composing a type needs the whole history", next);
  }
  if (format !== "sha1") {
    const next = "Copy it into a repository made with `git init --object-format=sha1`.";
    throw notAnOntology(folder, "it is a SHA-256 repository, and a source must use SHA-1", next);
  }
  const isBare = bare === "true";
  const path = realPath(isBare ? gitFolder : await git(folder, ["rev-parse", "--show-toplevel"]));
  return { path, isBare, objects, index };
}

/** The tree that `git add --all` would stage. It works on a copy of the index, and writes only to `scratch`. */
async function treeOnDisk(path: string, index: string, scratch: string): Promise<string> {
  const env = { GIT_INDEX_FILE: join(scratch, "index"), GIT_OBJECT_DIRECTORY: join(scratch, "objects") };
  // Git compares the index's time with that of each file, to notice an edit made within the same moment.
  if (exists(index)) cpSync(index, env.GIT_INDEX_FILE, { preserveTimestamps: true });
  const listing = ["ls-files", "-z", "--modified", "--others", "--exclude-standard"];
  const input = await git(path, listing, { asUser: true });
  const options = { env, config: ["core.splitIndex=false"] };
  if (input)
    await git(path, ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], { ...options, input });
  return git(path, ["write-tree"], options);
}

async function readRefs(path: string): Promise<Omit<PublisherRepository, "path" | "store" | "history">> {
  const [refs, remotes, commit, branch] = await Promise.all([
    git(path, ["for-each-ref", "--format=%(refname) %(objectname) %(symref)"]),
    git(path, ["remote"]),
    git(path, ["rev-parse", "--verify", "--quiet", "HEAD"], { okExitCodes: [1] }),
    git(path, ["branch", "--show-current"]),
  ]);
  if (!commit) throw notAnOntology(path, `${branch} has no commit yet`, "Commit the ontology's files first.");
  const remote = remotes.split("\n").includes("origin") ? "origin" : remotes.split("\n")[0] || undefined;
  const lines = refs.split("\n").map((line) => line.split(" "));
  const below = (prefix: string): Map<string, string> =>
    new Map(
      lines.flatMap(([name = "", id = "", target]) =>
        name.startsWith(prefix) && !target ? [[name.slice(prefix.length), id]] : [],
      ),
    );
  const tracking = `refs/remotes/${remote}/`;
  return {
    remote,
    branches: below("refs/heads/"),
    remoteBranches: below(tracking),
    remoteHead: lines.find(([name]) => name === `${tracking}HEAD`)?.[2]?.slice(tracking.length),
    tags: below("refs/tags/"),
    head: { commit, branch: branch || undefined },
  };
}

/** Opens the repository at `folder` for the time of `work`; by default, the one that holds the working directory. */
export async function inPublisherRepository<T>(
  folder: string | undefined,
  work: (repository: PublisherRepository) => Promise<T>,
): Promise<T> {
  const start = realPath(folder ?? ".");
  const { path, isBare, objects, index } = await locate(start);
  if (folder !== undefined && path !== start) {
    const next = "An ontology is a whole repository. Name its top folder, or run `git init` in this one.";
    throw notAnOntology(start, `it is a folder inside the repository ${path}`, next);
  }
  const refs = await readRefs(path);
  return inScratchRepository(tmpdir(), async (scratch) => {
    writeNewFile(join(scratch, "objects", "info", "alternates"), `${objects}\n`);
    const store = new Store(new Cache(scratch));
    const history = new History(store);
    const [workingTree] = await Promise.all([
      isBare ? undefined : treeOnDisk(path, index, scratch),
      history.load([refs.head.commit, ...refs.branches.values(), ...refs.remoteBranches.values()]),
    ]);
    return work({ path, store, history, workingTree, ...refs });
  });
}

interface TaggedCommit {
  branch: string;
  parent: string;
  tag: string;
  message: string;
  author: Author;
}

/** Adds a commit that changes no file to a branch, with an annotated tag. Both refs change, or neither does. */
export async function commitAndTag(
  { path, history, branches }: PublisherRepository,
  { branch, parent, tag, message, author }: TaggedCommit,
): Promise<string> {
  const [subject = ""] = message.split("\n");
  const commit = await git(path, ["hash-object", "-w", "-t", "commit", "--stdin"], {
    input: commitObject(author, history.get(parent).tree, [parent], message),
  });
  const tagObject = await git(path, ["mktag"], {
    input: `object ${commit}\ntype commit\ntag ${tag}\ntagger ${author.committer}\n\n${subject}\n`,
  });
  const move = branches.has(branch)
    ? `update refs/heads/${branch} ${commit} ${parent}`
    : `create refs/heads/${branch} ${commit}`;
  await git(path, ["update-ref", "-m", subject, "--stdin"], {
    input: `${move}\ncreate refs/tags/${tag} ${tagObject}\n`,
  });
  return commit;
}
