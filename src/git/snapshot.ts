import { dirname, join } from "node:path";
import { batched } from "../common/batch.js";
import { perObject } from "../common/memo.js";
import type { Source } from "../common/source.js";
import { plural, withoutCredentials } from "../common/text.js";
import { exists, writeOwnFile } from "../host/files.js";
import { Cache, inScratchRepository, keepRepository } from "./cache.js";
import { commitNamed, fetchInto, fullNames, isCommitId, refNotFound, unreachable } from "./fetch.js";
import { FileTree } from "./file-tree.js";
import { type LfsPointer, readLfsFile } from "./lfs.js";
import { Store } from "./store.js";
import { LINK_MODE } from "./trees.js";

/** No system takes a longer text for a link. */
const LONGEST_LINK = 4096;

/** A source, and where the user named it. */
export interface NamedSource {
  source: Source;
  place: string;
}

/** The commits that one run has opened. */
const openedIn = perObject((_: Cache) => new Map<string, Promise<Snapshot | undefined>>());

/**
 * One commit of a source, without its history. It has the names of all files, and fetches a file's content when it is
 * asked for. Each lies in a repository of its own beside the cache, so the histories there stay whole.
 */
export class Snapshot {
  private constructor(
    private readonly cache: Cache,
    private readonly objects: Store,
    private readonly origin: NamedSource,
    readonly commit: string,
  ) {}

  /** Asks the source where a ref, or its default branch, is now. */
  static async atRef(store: Store, origin: NamedSource, ref: string | undefined): Promise<Snapshot> {
    const refs = await store.cache.list(origin.source, origin.place);
    const commit = commitNamed(refs, ref) ?? (isCommitId(ref) ? ref.toLowerCase() : undefined);
    const snapshot = commit && (await Snapshot.atCommit(store, origin, commit));
    if (snapshot) return snapshot;
    throw refNotFound(origin.source, refs, ref, origin.place);
  }

  /** Uses the network only if the commit is not on disk. Gives nothing if the source lacks it too. */
  static atCommit(store: Store, origin: NamedSource, id: string): Promise<Snapshot | undefined> {
    const open = async (): Promise<Snapshot | undefined> => {
      const whole = await store.idOf(`${id}^{commit}`);
      if (whole) return new Snapshot(store.cache, store, origin, whole);
      const commit = exists(snapshotRepository(store.cache, id)) ? id : await download(store.cache, origin, id);
      if (!commit) return undefined;
      return new Snapshot(store.cache, new Store(new Cache(snapshotRepository(store.cache, commit))), origin, commit);
    };
    const [opened, key] = [openedIn(store.cache), `${id} ${origin.source.url}`];
    const snapshot = opened.get(key) ?? open();
    opened.set(key, snapshot);
    return snapshot;
  }

  private listing?: Promise<FileTree>;

  tree(): Promise<FileTree> {
    this.listing ??= this.objects.listFiles(this.commit).then(async (files) => {
      const links = files.filter(({ mode }) => mode === LINK_MODE);
      const targets = await Promise.all(
        links.map(async ({ path, id }): Promise<[string, string][]> => {
          return (await this.sizeOf(id)) > LONGEST_LINK ? [] : [[path, String(await this.read(id))]];
        }),
      );
      return new FileTree(files, new Map(targets.flat()));
    });
    return this.listing;
  }

  /** The size of a file's content, which is on disk afterwards. Calls that are made together share one fetch. */
  readonly sizeOf = batched(async (ids: string[]): Promise<number[]> => {
    let sizes = await this.objects.sizesOf(ids);
    const missing = (): string[] => [...new Set(ids.filter((_, index) => sizes[index] === undefined))];
    if (missing().length === 0) return sizes as number[];

    const { source, place } = this.origin;
    const repo = snapshotRepository(this.cache, this.commit);
    if (exists(repo) && !(await fetchInto(repo, source, place, missing(), { filter: "blob:none" }))) {
      // A server that serves no single file has to send them all.
      await fetchInto(repo, source, place, fullNames(await this.cache.list(source, place)), { refetch: true });
    }
    sizes = await this.objects.sizesOf(ids);
    if (missing().length === 0) return sizes as number[];
    throw unreachable(source, place, `the content of ${plural(missing().length, "file")} did not arrive`);
  });

  /** A file's content, once `sizeOf` has fetched it. */
  read(id: string): Promise<Buffer | undefined> {
    return this.objects.readBlob(id);
  }

  readLarge(pointer: LfsPointer, path: string, place: string): Promise<Buffer> {
    return readLfsFile(join(dirname(this.cache.path), "lfs"), this.origin.source, pointer, { path, place });
  }

  /** The address that `.gitmodules` gives for a submodule. */
  async submoduleUrl(path: string): Promise<string | undefined> {
    const file = (await this.tree()).fileAt(".gitmodules");
    if (!file) return undefined;
    await this.sizeOf(file.id);
    const list = await this.objects.git(["config", "--no-includes", "--list", "--blob", file.id], {
      okExitCodes: [128],
    });
    const settings = list.split("\n");
    const section = settings.find((line) => line.endsWith(`.path=${path}`))?.slice(0, -`path=${path}`.length);
    const url = section && settings.find((line) => line.startsWith(`${section}url=`))?.slice(`${section}url=`.length);
    return url && withoutCredentials(url);
  }

  /** Whether an earlier commit is in this one's history. Only the commits in between are fetched, and none is kept. */
  async descendsFrom(earlier: string): Promise<boolean> {
    if (earlier === this.commit) return true;
    const record = join(snapshotsFolder(this.cache), "ancestors", `${this.commit}-${earlier}`);
    if (exists(record)) return true;
    const { source, place } = this.origin;
    const descends = await inScratchRepository(snapshotsFolder(this.cache), async (repo) => {
      await fetchInto(repo, source, place, [`${earlier}:refs/earlier`], { depth: 1, filter: "tree:0" });
      await fetchInto(repo, source, place, [this.commit], { filter: "tree:0" });
      const args = ["merge-base", "--is-ancestor", earlier, this.commit];
      return (await new Store(new Cache(repo)).run(args, { okExitCodes: [1, 128] })).exitCode === 0;
    });
    if (descends) writeOwnFile(record, "");
    return descends;
  }
}

function snapshotsFolder(cache: Cache): string {
  return join(dirname(cache.path), "snapshots");
}

function snapshotRepository(cache: Cache, commit: string): string {
  return join(snapshotsFolder(cache), `${commit}.git`);
}

/** Fetches a commit and its trees, and gives its full id. */
function download(cache: Cache, { source, place }: NamedSource, id: string): Promise<string | undefined> {
  return inScratchRepository(snapshotsFolder(cache), async (repo) => {
    const isServed =
      id.length === 40 && (await fetchInto(repo, source, place, [id], { depth: 1, filter: "blob:none" }));
    // A short id, or one that the server does not serve by itself, has to be looked for in the history.
    const refs = isServed ? [] : fullNames(await cache.list(source, place));
    if (refs.length > 0) await fetchInto(repo, source, place, refs, { filter: "blob:none" });
    const commit = await new Store(new Cache(repo)).idOf(`${id}^{commit}`);
    if (commit) keepRepository(repo, snapshotRepository(cache, commit));
    return commit;
  });
}
