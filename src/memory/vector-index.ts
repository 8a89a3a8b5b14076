import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Embedder } from "./embedder.js";
import { type Entry, idOf } from "./entries.js";
import { hasLanceDb, lanceDbFolder } from "./install.js";
import { type Row, VectorTable } from "./vector-table.js";

/** How long the search that meets new entries waits for them, before it goes on with those that are embedded. */
const CATCH_UP_MILLISECONDS = 3000;
const ENTRIES_PER_WRITE = 200;
const CANDIDATES = 100;

/** Search by meaning. Entries are embedded in the background, each text once. */
export class VectorIndex {
  private readonly table: VectorTable;
  private wanted = new Map<string, Entry>();
  /** The entries for which the table was last complete, and how many rows it had then. */
  private complete: { entries: Map<string, Entry>; rows: number } | undefined;
  private updating: Promise<void> | undefined;
  /** The entries that a search last waited for. An update that no search began is still waited for once. */
  private waitedFor: Map<string, Entry> | undefined;
  private isClosed = false;

  constructor(
    home: string,
    indexFolder: string,
    readonly embedder: Embedder,
    private readonly onFailure: (error: unknown) => void,
  ) {
    if (!hasLanceDb(home)) throw new Error("LanceDB is not installed; run `wopal embeddings install --no-model`");
    this.table = new VectorTable(lanceDbFolder(home), join(indexFolder, "v2", idOf(embedder.name)));
  }

  /** The similarity to the query of the nearest entries, by id. `entries` is a new map whenever they have changed. */
  async search(entries: Map<string, Entry>, query: string): Promise<Map<string, number>> {
    const vector = await this.embedder.embedQuery(query);
    const isCurrent = this.complete?.entries === entries && this.complete.rows === (await this.table.count());
    if (!isCurrent && !(this.updating && this.waitedFor === entries)) {
      this.waitedFor = entries;
      await Promise.race([this.update(entries), sleep(CATCH_UP_MILLISECONDS, undefined, { ref: false })]);
    }
    return this.table.nearest(vector, CANDIDATES);
  }

  /** Resolves when the table has a vector for each entry, or the attempt has failed. */
  update(entries: Map<string, Entry>): Promise<void> {
    this.wanted = entries;
    this.updating ??= this.catchUp()
      .catch(this.onFailure)
      .finally(() => {
        this.updating = undefined;
      });
    return this.updating;
  }

  /** Keeps the vectors that are made so far. */
  async close(): Promise<void> {
    this.isClosed = true;
    this.embedder.cancel();
    await this.updating;
    await this.embedder.close();
    this.table.close();
  }

  private async catchUp(): Promise<void> {
    const before = await this.table.ids();
    // Only once: another process, which has read the files later, may add what this one takes for gone.
    const gone = [...before].filter((id) => !this.wanted.has(id));
    if (gone.length > 0) await this.table.delete(gone);
    // An entry is embedded once in an update, which therefore ends even if its rows keep being removed.
    const tried = new Set<string>();
    for (let stored = before; !this.isClosed; stored = await this.table.ids()) {
      const entries = this.wanted;
      const missing = [...entries.values()].filter(({ id }) => !stored.has(id));
      const untried = missing.filter(({ id }) => !tried.has(id));
      if (untried.length === 0) {
        if (gone.length + tried.size > 0) await this.table.compact();
        if (missing.length === 0) this.complete = { entries, rows: await this.table.count() };
        return;
      }
      // From a random place, so that two processes share the work.
      const start = Math.floor(Math.random() * Math.max(0, untried.length - ENTRIES_PER_WRITE));
      const batch = untried.slice(start, start + ENTRIES_PER_WRITE);
      for (const { id } of batch) tried.add(id);
      await this.store(batch);
    }
  }

  private async store(entries: Entry[]): Promise<void> {
    const rows: Row[] = [];
    try {
      while (rows.length < entries.length && !this.isClosed) {
        const rest = entries.slice(rows.length);
        const vectors = await this.embedder.embedFirst(rest.map(({ text }) => text));
        rows.push(...vectors.map((vector, index) => ({ id: rest[index]?.id ?? "", vector })));
      }
    } finally {
      if (rows.length > 0) await this.table.add(rows);
    }
  }
}
