import { basename, dirname, join, resolve, sep } from "node:path";
import { memoized } from "../common/memo.js";
import { ancestorsOf, isAtOrBelow } from "../common/paths.js";
import type { Entry } from "../generated/plan.js";
import { gitLayout, isGitFolder, localRefs } from "../git/repositories.js";
import type { Store } from "../git/store.js";
import { LINK_MODE, sameVersion } from "../git/trees.js";
import { branchAt, type Worktree, worktreesOf } from "../git/worktrees.js";
import {
  ABSENT,
  contentAt,
  FOLDER,
  fileEntry,
  listFolder,
  peekEntry,
  readBytes,
  unlessUnreadable,
} from "../host/files.js";
import type { Content } from "../host/large-files.js";
import { pathIn, realPath } from "../host/paths.js";

/** What is at a path, with its content if it is a file. */
export interface FileState {
  entry: Entry;
  content?: Content;
}

/** A move of a git checkout from one tree to another. */
export interface TreeMove {
  store: Store;
  from: string;
  to: string;
  /** Whether a file of `to` is checked out. */
  covers(file: string): boolean;
}

/** What a path will hold: what is at `from` at that point, or something new with nothing below it. */
type Source = { from: string } | FileState;

interface Write {
  path: string;
  content: Source;
  /** A later write hides an earlier one at or below its path. */
  order: number;
  /** It hides nothing below its path, as git leaves untracked files alone. */
  isTracked?: boolean;
}

const MOST_LINKS_FOLLOWED = 40;

/** The disk as it will be after the steps that have been planned so far. It reads the real disk, and never writes. */
export class SimulatedFs {
  private readonly log: Write[] = [];
  private readonly writesAt = new Map<string, Write[]>();
  /** By folder, the names at or below which something was written. */
  private readonly namesIn = new Map<string, Set<string>>();
  private readonly checkouts: { folder: string; move: TreeMove; order: number }[] = [];
  private readonly tips: { repo: string; ref: string; commit: string | null }[] = [];
  private readonly heads: { admin: string; branch: string }[] = [];
  private readonly branchAt = memoized(branchAt);
  private readonly refsAt = memoized(localRefs);
  /** Nothing writes while a plan is made, so the disk is asked once what is at each path. */
  private readonly onDisk = memoized(peekEntry);
  private readonly textOnDisk = memoized((path: string) =>
    this.onDisk(path).kind === "absent" ? undefined : readBytes(path)?.toString(),
  );
  /** They hold until something is written at one of the paths in `lookedAt`. */
  private readonly realPaths = new Map<string, string>();
  private readonly lookedAt = new Set<string>();
  private order = 0;

  /** Gives a function that forgets all that is recorded from now on. */
  mark(): () => void {
    const [writes, tips, heads] = [this.log.length, this.tips.length, this.heads.length];
    return () => {
      for (const { path } of this.log.splice(writes)) this.writesAt.get(path)?.pop();
      this.tips.length = tips;
      this.realPaths.clear();
      this.heads.length = heads;
    };
  }

  set(path: string, entry: Entry, content?: Content): void {
    this.record({ path, content: { entry, content }, order: ++this.order });
  }

  write(path: string, text: string): void {
    this.set(path, fileEntry(text), Buffer.from(text));
  }

  copy(from: string, path: string): void {
    this.record({ path, content: { from }, order: ++this.order });
  }

  /** Records a checkout. Reading git is asynchronous, so each path in it takes effect once it has been loaded. */
  checkOut(folder: string, move: TreeMove): void {
    this.checkouts.push({ folder, move, order: ++this.order });
    this.record({ path: folder, content: { entry: FOLDER }, order: this.order, isTracked: true });
  }

  get hasCheckouts(): boolean {
    return this.checkouts.length > 0;
  }

  /** Reads from git what the recorded checkouts leave at a path and on the way to it. */
  async load(path: string): Promise<void> {
    for (const { folder, move, order } of this.checkouts) {
      if (path === folder || !isAtOrBelow(folder, path, sep)) continue;
      const inner = pathIn(folder, path);
      for (const name of [...ancestorsOf(inner), inner]) {
        const absolute = join(folder, name);
        if (this.writesAt.get(absolute)?.some((write) => write.order >= order)) continue;
        const content = await afterMove(move, name, this.has(absolute));
        if (content) this.record({ path: absolute, content, order, isTracked: true });
      }
    }
  }

  setTip(repo: string, branch: string, commit: string | null): void {
    this.tips.push({ repo, ref: `refs/heads/${branch}`, commit });
  }

  setHead({ admin }: Worktree, branch: string): void {
    this.heads.push({ admin, branch });
  }

  /** Where to read now what will be at a path, if it is anywhere yet. */
  locate(path: string): string | undefined {
    const { content } = this.resolve(path);
    return "from" in content ? content.from : undefined;
  }

  read(path: string): FileState {
    const { content } = this.resolve(path);
    const state = "from" in content ? this.readFromDisk(content.from) : content;
    return state.entry.kind === "absent" && this.holdsWrites(path) ? { entry: FOLDER } : state;
  }

  entry(path: string): Entry {
    return this.read(path).entry;
  }

  text(path: string): string | undefined {
    const { content } = this.resolve(path);
    return "from" in content ? this.textOnDisk(content.from) : content.content?.toString();
  }

  has(path: string): boolean {
    const { content } = this.resolve(path);
    return ("from" in content ? this.onDisk(content.from) : content.entry).kind !== "absent" || this.holdsWrites(path);
  }

  list(folder: string): string[] {
    const now = this.locate(folder);
    const names = new Set([...(now ? listFolder(now) : []), ...(this.namesIn.get(folder) ?? [])]);
    return this.log.length === 0 ? [...names] : [...names].filter((name) => this.has(join(folder, name)));
  }

  /** Git checks out no empty folder. */
  isEmpty(folder: string): boolean {
    return !this.resolve(folder).isTracked && this.list(folder).length === 0;
  }

  /** A path with every link resolved, also where its end does not exist. A loop of links stays unresolved. */
  realPath(path: string, followed = 0): string {
    const known = this.realPaths.get(path);
    if (known !== undefined) return known;
    if (dirname(path) === path || followed > MOST_LINKS_FOLLOWED) return path;
    const parent = dirname(path);
    const folder = this.realPath(parent, followed);
    const here = folder === parent ? path : join(folder, basename(path));
    this.lookedAt.add(here);
    const { content } = this.resolve(here);
    const found = "from" in content ? unlessUnreadable(() => this.onDisk(content.from)) : content.entry;
    const real = found?.kind === "link" ? this.realPath(resolve(folder, found.target), followed + 1) : here;
    this.realPaths.set(path, real);
    return real;
  }

  /** Whether a link has come to lie on the way to a path. */
  isDiverted(path: string): boolean {
    const folder = this.locate(dirname(path));
    return folder !== undefined && realPath(folder) !== folder;
  }

  /** A repository's branches and stash by their full names; none if it is gone. */
  async refs(repo: string): Promise<Record<string, string>> {
    const now = this.gitFolder(repo);
    // A `.git` that lies in a backup by itself had no branch.
    const refs = now && isGitFolder(now) ? { ...(await this.refsAt(dirname(now))) } : {};
    for (const { ref, commit } of this.tips.filter((tip) => tip.repo === repo)) {
      if (commit === null) delete refs[ref];
      else refs[ref] = commit;
    }
    return refs;
  }

  async tip(repo: string, branch: string): Promise<string | null> {
    return (await this.refs(repo))[`refs/heads/${branch}`] ?? null;
  }

  /** The branch that a worktree of a repository is on. */
  async head(repo: string, { admin }: Worktree): Promise<string | undefined> {
    const [now, common] = [this.locate(admin), this.gitFolder(repo)];
    const planned = this.heads.findLast((head) => head.admin === admin)?.branch;
    return planned ?? (now && common && this.branchAt(now, common));
  }

  /** The worktrees that have a branch checked out. */
  async checkoutsOf(repo: string, branch: string): Promise<Worktree[]> {
    const worktrees = worktreesOf(repo, this);
    const heads = await Promise.all(worktrees.map((worktree) => this.head(repo, worktree)));
    return worktrees.filter((_, index) => heads[index] === branch);
  }

  private readFromDisk(path: string): FileState {
    const found = this.onDisk(path);
    if (found.kind !== "file") return { entry: found };
    const content = contentAt(path, found.size);
    return content ? { entry: fileEntry(content), content } : { entry: ABSENT };
  }

  /** Where a repository's git folder is now, unless it is gone. */
  private gitFolder(repo: string): string | undefined {
    return this.has(gitLayout.head(repo)) ? this.locate(gitLayout.folder(repo)) : undefined;
  }

  private record(write: Write): void {
    this.log.push(write);
    if (this.lookedAt.has(write.path)) this.realPaths.clear();
    this.writesAt.set(write.path, [...(this.writesAt.get(write.path) ?? []), write]);
    for (let path = write.path; dirname(path) !== path; path = dirname(path)) {
      const names = this.namesIn.get(dirname(path)) ?? new Set();
      if (names.has(basename(path))) break;
      this.namesIn.set(dirname(path), names.add(basename(path)));
    }
  }

  /** A step makes the folders on the way to its path. */
  private holdsWrites(folder: string): boolean {
    return [...(this.namesIn.get(folder) ?? [])].some((name) => this.has(join(folder, name)));
  }

  /** What the last write before `limit` that covers a path leaves there; without one, the disk. */
  private resolve(sought: string, limit = Number.POSITIVE_INFINITY): Pick<Write, "content" | "isTracked"> {
    let last: Write | undefined;
    for (let path = sought; this.log.length > 0 && dirname(path) !== path; path = dirname(path)) {
      const covers = ({ order, isTracked }: Write): boolean => order < limit && (path === sought || !isTracked);
      const write = this.writesAt.get(path)?.findLast(covers);
      if (write && write.order > (last?.order ?? 0)) last = write;
    }
    if (!last) return { content: { from: sought } };
    if ("from" in last.content) return this.resolve(last.content.from + sought.slice(last.path.length), last.order);
    return last.path === sought ? last : { content: { entry: ABSENT } };
  }
}

/** What a checkout leaves at one of its paths. Nothing where it leaves the disk as it is. */
async function afterMove(move: TreeMove, path: string, isOnDisk: boolean): Promise<FileState | undefined> {
  const { store, from, to, covers } = move;
  const [before, after] = await Promise.all([store.files(from), store.files(to)]);
  const version = covers(path) ? after.get(path) : undefined;
  if (version) {
    if (isOnDisk && sameVersion(version, before.get(path))) return undefined;
    const blob = await store.read(version.id);
    if (blob.type !== "blob") return { entry: FOLDER };
    const { content } = blob;
    return version.mode === LINK_MODE
      ? { entry: { kind: "link", target: content.toString() } }
      : { entry: fileEntry(content), content };
  }
  if ([...after.keys()].some((file) => isAtOrBelow(path, file) && covers(file))) return { entry: FOLDER };
  return [...before.keys()].some((file) => isAtOrBelow(path, file)) ? { entry: ABSENT } : undefined;
}
