import { join } from "node:path";
import type { Source } from "../common/source.js";
import { inScratchFolder, rename } from "../host/disk.js";
import { digestOf, exists } from "../host/files.js";
import { withLock } from "../host/lock.js";
import { fetchInto, fullNames, inBare, listRefs, type SourceRefs, unreachable } from "./fetch.js";
import { removeLocksBelow, removePackedRefsLock } from "./locks.js";
import { combinePacks } from "./packs.js";
import { git } from "./run.js";

/** Chooses among a source's branches and tags. */
export type RefFilter = (name: string, kind: "branch" | "tag") => boolean;

/** One of a source's refs: its name there, its name in the cache, and its commit. */
interface CachedRef {
  remote: string;
  local: string;
  commit: string;
}

/** One bare repository in which every plan does its git work, so that planning never changes a clone. */
export class Cache {
  private readonly listings = new Map<string, Promise<SourceRefs>>();
  /** For each source: the end of its last fetch, and the refs that are known to be here. */
  private readonly fetches = new Map<string, { last: Promise<unknown>; arrived: Set<string> }>();

  constructor(readonly path: string) {}

  static async open(folder: string): Promise<Cache> {
    const path = join(folder, "objects.git");
    if (!exists(path)) await inScratchRepository(folder, async (repo) => keepRepository(repo, path));
    return new Cache(path);
  }

  /** Asks the source for its refs, at most once in a run. `place` is where the manifest names it. */
  list(source: Source, place: string): Promise<SourceRefs> {
    const refs = this.listings.get(source.url) ?? listRefs(this.path, source, place);
    this.listings.set(source.url, refs);
    return refs;
  }

  /** The source's default branch and the wanted refs, each with its whole history on disk. */
  async fetch(source: Source, place: string, isWanted: RefFilter): Promise<SourceRefs> {
    const listed = await this.list(source, place);
    const wanted: SourceRefs = {
      head: listed.head,
      branches: new Map([...listed.branches].filter(([name]) => name === listed.headName || isWanted(name, "branch"))),
      tags: new Map([...listed.tags].filter(([name]) => isWanted(name, "tag"))),
    };
    const { last, arrived } = this.fetches.get(source.url) ?? { arrived: new Set<string>() };
    const done = Promise.allSettled([last]).then(async () => {
      const refs = cachedRefs(source, wanted);
      if (refs.some(({ local }) => !arrived.has(local)) || !last) await this.update(source, place, listed, refs);
      for (const { local } of refs) arrived.add(local);
    });
    this.fetches.set(source.url, { last: done, arrived });
    await done;
    return wanted;
  }

  /** Tries for a commit that no fetched ref reaches. Most hosts serve one by its full id for as long as they have it. */
  async fetchCommit(source: Source, place: string, commit: string): Promise<void> {
    if (commit.length === 40 && (await fetchInto(this.path, source, place, [commit]))) return;
    const all = fullNames(await this.list(source, place));
    if (all.length > 0) await fetchInto(this.path, source, place, all);
  }

  /** The refs that have been fetched, without the network. */
  async knownRefs(source: Source): Promise<SourceRefs> {
    const refs: SourceRefs = { branches: new Map(), tags: new Map() };
    for (const [local, commit] of await this.storedRefs(source)) {
      const [, , , kind, ...rest] = local.split("/");
      const name = rest.join("/").replace(/%([0-9a-f]{2})/g, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
      if (kind === "default") refs.head = commit;
      else refs[kind === "heads" ? "branches" : "tags"].set(name, commit);
    }
    return refs;
  }

  /** What each ref of a source leads to, by its name in the cache. */
  private async storedRefs(source: Source): Promise<Map<string, string>> {
    const format = "--format=%(refname) %(objectname) %(*objectname)";
    const output = await git(this.path, ["for-each-ref", format, namespaceOf(source)], inBare(this.path));
    const lines = output.split("\n").filter(Boolean);
    return new Map(lines.map((line) => line.split(" ")).map(([name = "", id = "", target]) => [name, target || id]));
  }

  private update(source: Source, place: string, listed: SourceRefs, wanted: CachedRef[]): Promise<void> {
    const namespace = namespaceOf(source);
    return withLock(join(this.path, "..", "locks", digestOf(namespace).slice(0, 16)), async () => {
      // Nobody else writes these refs now, so a lock file among them is left from a killed fetch.
      await removeLocksBelow(join(this.path, namespace));
      // The cache never packs its refs, so this lock guards nothing, even if the fetch of another source took it.
      removePackedRefsLock(this.path);

      const stored = await this.storedRefs(source);
      const current = new Set(cachedRefs(source, listed).map(({ local }) => local));
      const deletions = [...stored.keys()].filter((local) => !current.has(local)).map((local) => `delete ${local}\n`);
      if (deletions.length > 0)
        await git(this.path, ["update-ref", "--stdin"], { ...inBare(this.path), input: deletions.join("") });

      const behind = wanted.filter(({ local, commit }) => stored.get(local) !== commit);
      if (behind.length === 0) return;
      const refspecs = behind.map(({ remote, local }) => `+${remote}:${local}`);
      await fetchInto(this.path, source, place, refspecs);
      await this.requireArrived(source, place, behind);
      await withLock(join(this.path, "..", "locks", "packs"), () => combinePacks(this.path));
    });
  }

  /** From a shallow source, git takes the objects, refuses the refs, and exits with 0. */
  private async requireArrived(source: Source, place: string, wanted: CachedRef[]): Promise<void> {
    const stored = await this.storedRefs(source);
    for (const { remote, commit } of wanted.filter((ref) => stored.get(ref.local) !== ref.commit)) {
      const succeeds = (...args: string[]): Promise<boolean> =>
        git(this.path, args, inBare(this.path)).then(
          () => true,
          () => false,
        );
      // The ref may have moved on since it was listed.
      if (await succeeds("rev-list", "--quiet", commit)) continue;
      if (await succeeds("cat-file", "-e", commit)) {
        const next = "Run `git fetch --unshallow` in it, or name the repository that it was cloned from.";
        throw unreachable(source, place, "it is a shallow clone, and an ontology needs its whole history", next);
      }
      throw unreachable(source, place, `${remote} did not arrive`, "Run the command again.");
    }
  }
}

function namespaceOf(source: Source): string {
  return `refs/sources/${digestOf(source.url).slice(0, 16)}`;
}

/** Capitals are escaped, since macOS and Windows would keep `Fix` and `fix` in one file. */
function cachedRefs(source: Source, { head, branches, tags }: SourceRefs): CachedRef[] {
  const namespace = namespaceOf(source);
  const escaped = (name: string): string =>
    name.replace(/[A-Z%]/g, (letter) => `%${letter.charCodeAt(0).toString(16)}`);
  const named = (kind: string, refs: Map<string, string>): CachedRef[] =>
    [...refs].map(([name, commit]) => ({
      remote: `refs/${kind}/${name}`,
      local: `${namespace}/${kind}/${escaped(name)}`,
      commit,
    }));
  const defaultBranch = head ? [{ remote: "HEAD", local: `${namespace}/default/D`, commit: head }] : [];
  return [...defaultBranch, ...named("heads", branches), ...named("tags", tags)];
}

/** Runs `work` on a new bare repository, which is then removed unless it is kept. */
export function inScratchRepository<T>(parent: string, work: (repo: string) => Promise<T>): Promise<T> {
  return inScratchFolder(parent, async (scratch) => {
    await git(scratch, ["init", "--bare", "--template=", "--object-format=sha1", "new.git"]);
    return work(join(scratch, "new.git"));
  });
}

export function keepRepository(repo: string, path: string): void {
  try {
    rename(repo, path);
  } catch (error) {
    // Another plan may have made it meanwhile.
    if (!exists(path)) throw error;
  }
}
