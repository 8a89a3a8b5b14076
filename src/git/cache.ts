import { join } from "node:path";
import { hasCode, WopalError } from "../common/errors.js";
import type { Source } from "../common/source.js";
import { inScratchFolder, rename } from "../host/disk.js";
import { digestOf, exists } from "../host/files.js";
import { withLock } from "../host/lock.js";
import { removeLocksBelow, removePackedRefsLock } from "./locks.js";
import { git } from "./run.js";

/** A source's branches and tags, each with its commit. */
export interface SourceRefs {
  head?: string;
  branches: Map<string, string>;
  tags: Map<string, string>;
}

/** One bare repository in which every plan does its git work, so that planning never changes a clone. */
export class Cache {
  private readonly fetches = new Map<string, Promise<SourceRefs>>();

  private constructor(readonly path: string) {}

  static async open(folder: string): Promise<Cache> {
    const path = join(folder, "objects.git");
    if (!exists(path)) await createBareRepository(folder, path);
    return new Cache(path);
  }

  /** Asks the source for its refs, at most once in a run. `place` is where the manifest names it. */
  fetch(source: Source, place: string): Promise<SourceRefs> {
    const refs = this.fetches.get(source.url) ?? this.fetchRefs(source, place);
    this.fetches.set(source.url, refs);
    return refs;
  }

  /** Tries for a commit that no branch or tag reaches. Most hosts serve one for as long as they have it. */
  async fetchCommit(source: Source, commit: string): Promise<void> {
    await this.runFetch(source, [commit], [1, 128]);
  }

  /** The refs as of the last fetch, without the network. */
  async knownRefs(source: Source): Promise<SourceRefs> {
    const namespace = namespaceOf(source);
    const format = "--format=%(refname:lstrip=3) %(objecttype) %(objectname) %(*objecttype) %(*objectname)";
    const refs: SourceRefs = { branches: new Map(), tags: new Map() };
    for (const line of (await git(this.path, ["for-each-ref", format, namespace], this.options)).split("\n")) {
      const [, kind, name = "", commit] = /^(heads|tags|default)\/?(\S*) (?:tag \w+ )?commit (\w+)/.exec(line) ?? [];
      if (!commit) continue;
      if (kind === "default") refs.head = commit;
      else refs[kind === "heads" ? "branches" : "tags"].set(name, commit);
    }
    return refs;
  }

  /** Naming the repository keeps git working where `safe.bareRepository` is `explicit`. */
  private get options(): { env: Record<string, string> } {
    return { env: { GIT_DIR: this.path } };
  }

  private async fetchRefs(source: Source, place: string): Promise<SourceRefs> {
    const namespace = namespaceOf(source);
    const refspecs = [`+refs/heads/*:${namespace}/heads/*`, `+refs/tags/*:${namespace}/tags/*`];
    await withLock(join(this.path, "..", "locks", digestOf(namespace).slice(0, 16)), async () => {
      // Nobody else writes these refs now, so a lock file among them is left from a killed fetch.
      await removeLocksBelow(join(this.path, namespace));
      // The cache never packs its refs, so this lock guards nothing, even if the fetch of another source took it.
      removePackedRefsLock(this.path);
      try {
        // As a pattern, HEAD may be missing: it is in a bare repository whose default branch was never pushed.
        await this.runFetch(source, [...refspecs, `+HEA*:${namespace}/default/*`]);
      } catch (error) {
        throw hasCode(error, "GIT_FAILED") ? unreachable(source, place, error as WopalError) : error;
      }
    });
    return this.knownRefs(source);
  }

  private async runFetch(source: Source, refspecs: string[], okExitCodes?: number[]): Promise<void> {
    const flags = ["--progress", "--prune", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];
    // A pack arrives whole or not at all; loose objects could leave a commit without its files.
    const config = ["fetch.unpackLimit=1", "fetch.pruneTags=false"];
    await git(this.path, ["fetch", ...flags, "--", source.secretUrl, ...refspecs], {
      ...this.options,
      remote: true,
      config,
      okExitCodes,
    });
  }
}

function namespaceOf(source: Source): string {
  return `refs/sources/${digestOf(source.url).slice(0, 16)}`;
}

function unreachable(source: Source, place: string, failure: WopalError): WopalError {
  if (/mismatched algorithms|does not support our object format/.test(failure.message)) {
    const cause = `${source.label} is a SHA-256 repository, and a source must use SHA-1`;
    const next =
      "Copy it into a repository made with `git init --object-format=sha1`, by `git fast-export --all` and `git fast-import`.";
    return new WopalError("SOURCE_UNREACHABLE", { place, cause, next }, { cause: failure });
  }
  const cause = `cannot read ${source.label}: ${failure.problems[0]?.cause}`;
  const next =
    source.kind === "path"
      ? "Check that this path is a git repository."
      : `Check the address, your network and your access: \`git ls-remote ${source.url}\` must work.`;
  return new WopalError("SOURCE_UNREACHABLE", { place, cause, next }, { cause: failure });
}

async function createBareRepository(parent: string, path: string): Promise<void> {
  await inScratchFolder(parent, async (scratch) => {
    await git(scratch, ["init", "--bare", "--template=", "--object-format=sha1", "new.git"]);
    try {
      rename(join(scratch, "new.git"), path);
    } catch (error) {
      // Another plan may have made it meanwhile.
      if (!exists(path)) throw error;
    }
  });
}
