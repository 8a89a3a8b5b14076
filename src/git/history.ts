import { WOPAL_IDENTITY } from "./run.js";
import type { Store } from "./store.js";

export interface Commit {
  id: string;
  tree: string;
  parents: string[];
  /** The committer's date, in seconds. */
  time: number;
  /** Its `Wopal-*` trailers, without the prefix. */
  trailers: Partial<Record<string, string>>;
  /** Greater than that of every ancestor, which bounds a search. */
  generation: number;
}

type Trailers = Record<string, string | undefined>;

const AUTHOR = `${WOPAL_IDENTITY.GIT_AUTHOR_NAME} <${WOPAL_IDENTITY.GIT_AUTHOR_EMAIL}>`;

const LINE_FORMAT = "%H %T %ct %P%x00%(trailers:only,unfold,separator=%x00)";

/** One line of that format. A plan loads every commit and looks at few, so the trailers are parsed when asked for. */
class ListedCommit implements Commit {
  readonly id: string;
  readonly tree: string;
  readonly time: number;
  readonly parents: string[];
  readonly generation: number;
  private parsedTrailers?: Commit["trailers"];

  constructor(
    private readonly line: string,
    history: History,
  ) {
    const fields = line.slice(0, line.indexOf("\0")).trimEnd().split(" ");
    this.id = fields[0] as string;
    this.tree = fields[1] as string;
    this.time = Number(fields[2]);
    this.parents = fields.slice(3);
    this.generation = 1 + this.parents.reduce((most, parent) => Math.max(most, history.get(parent).generation), 0);
  }

  get trailers(): Commit["trailers"] {
    this.parsedTrailers ??= parseTrailers(this.line.split("\0").slice(1));
    return this.parsedTrailers;
  }
}

/** A commit graph in memory: one git process answers the ancestry questions of any number of spaces. */
export class History {
  private readonly commits = new Map<string, Commit>();

  constructor(private readonly store: Store) {}

  /** Loads these commits and their ancestors, where they are on disk. */
  async load(tips: string[]): Promise<void> {
    const unknown = tips.filter((tip) => !this.has(tip));
    if (unknown.length === 0) return;
    const args = [
      "rev-list",
      "--ignore-missing",
      "--topo-order",
      "--reverse",
      "--no-commit-header",
      "--encoding=UTF-8",
      `--format=${LINE_FORMAT}`,
      "--stdin",
    ];
    // Git would else write each commit to the pipe by itself.
    const listing = await this.store.git(args, { input: `${unknown.join("\n")}\n`, env: { GIT_FLUSH: "0" } });
    for (const line of listing ? listing.split("\n") : []) this.add(line);
  }

  has(id: string): boolean {
    return this.commits.has(id);
  }

  get(id: string): Commit {
    const commit = this.commits.get(id);
    if (!commit) throw new Error(`commit ${id} is not in the loaded history`);
    return commit;
  }

  /** A commit and its ancestors. The search goes no further down than a commit for which `descend` is false. */
  *ancestry(tip: string, descend: (commit: Commit) => boolean = () => true): Generator<Commit> {
    const reached = new Set([tip]);
    for (const id of reached) {
      const commit = this.get(id);
      yield commit;
      if (descend(commit)) for (const parent of commit.parents) reached.add(parent);
    }
  }

  contains(tip: string, ancestor: string): boolean {
    const floor = this.commits.get(ancestor)?.generation;
    if (floor === undefined) return false;
    for (const { id } of this.ancestry(tip, ({ generation }) => generation > floor)) if (id === ancestor) return true;
    return false;
  }

  /** The commits of `base..tip`, newest first. */
  since(base: string, tip: string): Commit[] {
    const isNew = ({ id }: Commit): boolean => !this.contains(base, id);
    return [...this.ancestry(tip, isNew)].filter(isNew);
  }

  /** Makes a commit whose id follows from its arguments alone, so it needs no identity and a plan can name it. */
  async commit(tree: string, parentIds: string[], subject: string, trailers: Trailers = {}): Promise<string> {
    const parents = [...new Set(parentIds)];
    const time = Math.max(0, ...parents.map((parent) => this.get(parent).time));
    const trailerLines = Object.entries(trailers).flatMap(([key, value]) => (value ? [`Wopal-${key}: ${value}`] : []));
    const text = [
      `tree ${tree}`,
      ...parents.map((parent) => `parent ${parent}`),
      `author ${AUTHOR} ${time} +0000`,
      `committer ${AUTHOR} ${time} +0000`,
      "",
      subject,
      ...(trailerLines.length > 0 ? ["", ...trailerLines] : []),
    ].join("\n");
    const id = await this.store.writeCommit(`${text}\n`);
    this.add(`${id} ${tree} ${time} ${parents.join(" ")}\0${trailerLines.join("\0")}`);
    return id;
  }

  private add(line: string): void {
    const commit = new ListedCommit(line, this);
    this.commits.set(commit.id, commit);
  }
}

function parseTrailers(lines: string[]): Commit["trailers"] {
  const trailers: Commit["trailers"] = {};
  for (const line of lines) {
    const [, key, value] = /^Wopal-(\w+): (.*)$/.exec(line) ?? [];
    if (key) trailers[key] = value;
  }
  return trailers;
}
