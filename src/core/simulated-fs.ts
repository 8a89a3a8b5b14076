import { basename, dirname, join, sep } from "node:path";
import { memoized } from "../common/memo.js";
import { isAtOrBelow } from "../common/paths.js";
import type { Entry } from "../generated/plan.js";
import { localRefs } from "../git/repositories.js";
import { ABSENT, FOLDER, fileEntry, listFolder, readBytes, readEntry } from "../host/files.js";
import { realPath } from "../host/paths.js";

/** What a path will hold: what is at `from` now, or something new with nothing below it. */
type Content = { from: string } | { entry: Entry; text?: string };

/** The machine as it will be after the steps that an undo has planned so far. */
export class SimulatedFs {
  private readonly writes: { path: string; content: Content }[] = [];
  private readonly tips: { repo: string; ref: string; commit: string | null }[] = [];
  private readonly refsAt = memoized(localRefs);

  /** Gives a function that forgets all that is noted from now on. */
  mark(): () => void {
    const [writes, tips] = [this.writes.length, this.tips.length];
    return () => {
      this.writes.length = writes;
      this.tips.length = tips;
    };
  }

  set(path: string, entry: Entry): void {
    this.writes.push({ path, content: { entry } });
  }

  write(path: string, text: string): void {
    this.writes.push({ path, content: { entry: fileEntry(text), text } });
  }

  copy(from: string, path: string): void {
    this.writes.push({ path, content: { from } });
  }

  setTip(repo: string, branch: string, commit: string | null): void {
    this.tips.push({ repo, ref: `refs/heads/${branch}`, commit });
  }

  /** Where to read now what will be at a path, if it is anywhere yet. */
  locate(path: string): string | undefined {
    const content = this.resolve(path);
    return "from" in content ? content.from : undefined;
  }

  entry(path: string): Entry {
    const content = this.resolve(path);
    const entry = "from" in content ? readEntry(content.from) : content.entry;
    // A step makes the folders on the way to its path.
    return entry.kind === "absent" && this.list(path).length > 0 ? FOLDER : entry;
  }

  has(path: string): boolean {
    return this.entry(path).kind !== "absent";
  }

  text(path: string): string | undefined {
    const content = this.resolve(path);
    return "from" in content ? readBytes(content.from)?.toString() : content.text;
  }

  list(folder: string): string[] {
    const now = this.locate(folder);
    const noted = this.writes.flatMap(({ path }) =>
      path !== folder && isAtOrBelow(folder, path, sep) ? path.slice(folder.length + 1).split(sep, 1) : [],
    );
    return [...new Set([...(now ? listFolder(now) : []), ...noted])].filter((name) => this.has(join(folder, name)));
  }

  /** Whether a link has come to lie on the way to a path. */
  isDiverted(path: string): boolean {
    const folder = this.locate(dirname(path));
    return folder !== undefined && realPath(folder) !== folder;
  }

  /** A repository's branches and stash by their full names; none if it is gone. */
  async refs(repo: string): Promise<Record<string, string>> {
    const now = this.has(join(repo, ".git", "HEAD")) ? this.locate(join(repo, ".git")) : undefined;
    // A `.git` that lies in a backup by itself had no branch.
    const refs = now && basename(now) === ".git" ? { ...(await this.refsAt(dirname(now))) } : {};
    for (const { ref, commit } of this.tips.filter((tip) => tip.repo === repo)) {
      if (commit === null) delete refs[ref];
      else refs[ref] = commit;
    }
    return refs;
  }

  async tip(repo: string, branch: string): Promise<string | null> {
    return (await this.refs(repo))[`refs/heads/${branch}`] ?? null;
  }

  private resolve(wanted: string): Content {
    let sought = wanted;
    for (const { path, content } of this.writes.toReversed()) {
      if (!isAtOrBelow(path, sought, sep)) continue;
      if (!("from" in content)) return sought === path ? content : { entry: ABSENT };
      sought = content.from + sought.slice(path.length);
    }
    return { from: sought };
  }
}
