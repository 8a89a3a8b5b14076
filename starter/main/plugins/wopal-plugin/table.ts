import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Entry } from "./entries.js";
import type { Entries } from "./files.js";
import type { LanceDb, Row, Table } from "./lancedb.js";
import { inTurn } from "./turns.js";

const NAME = "entries";
/** Another engine in the same space may still be reading a version that is younger. */
const KEEP_VERSIONS_MILLISECONDS = 10 * 60_000;

/** A LanceDB table with a row per entry. It is derived data: missing or damaged, it starts again from nothing. */
export class DerivedTable {
  private table: Table | undefined;
  private queue: Promise<unknown> = Promise.resolve();
  /** The entries that the rows are known to match. */
  private matched: Entries | undefined;

  constructor(
    private readonly lanceDb: LanceDb,
    private readonly folder: string,
  ) {}

  matches(entries: Entries): boolean {
    return this.matched === entries && this.exists();
  }

  /** Deletes the rows of entries that are gone, and returns the entries that have no row. */
  async prune(entries: Entries): Promise<Entry[]> {
    this.close();
    const table = await this.open();
    const stored = new Set<string>();
    const gone = new Set<string>();
    for (const { id } of (await table?.query().select(["id"]).toArray()) ?? []) {
      // Two engines can add the same entry at once. Both rows go, and it is added again.
      (stored.has(id) || !entries.has(id) ? gone : stored).add(id);
    }
    if (gone.size > 0) await table?.delete(`id IN (${[...gone].map((id) => `'${id}'`).join(",")})`);
    return [...entries.values()].filter(({ id }) => !stored.has(id) || gone.has(id));
  }

  async add(rows: Row[]): Promise<void> {
    if (rows.length === 0) return;
    const table = await this.open();
    if (table) await table.add(rows);
    else this.table = await (await this.lanceDb.connect(this.folder)).createTable(NAME, rows, { existOk: true });
  }

  /** Ends an update: folds the changes into the column's index, which is made if there is a `config` for it. */
  async settle(entries: Entries, column: string, config: unknown): Promise<void> {
    const table = await this.open();
    if (config && (await table?.listIndices())?.length === 0) await table?.createIndex(column, { config });
    await table?.optimize({ cleanupOlderThan: new Date(Date.now() - KEEP_VERSIONS_MILLISECONDS) });
    // Rows are missing when the table was deleted halfway through the update.
    if ((await table?.countRows()) === entries.size) this.matched = entries;
  }

  /** Undefined while the table has never had a row. */
  async open(): Promise<Table | undefined> {
    if (!this.exists()) this.close();
    else this.table ??= await (await this.lanceDb.connect(this.folder)).openTable(NAME);
    return this.table;
  }

  /**
   * Runs one job at a time, also across engines: LanceDB fails one of two that index at once.
   * A job that fails is tried again on the reopened table, and then on an empty one.
   */
  use<T>(job: () => Promise<T>): Promise<T> {
    const retry = (prepare: () => void) => (): Promise<T> => {
      prepare();
      return job();
    };
    const persistently = (): Promise<T> =>
      job()
        .catch(retry(() => this.close()))
        .catch(retry(() => this.discard()));
    const result = this.queue.then(() => inTurn(`${this.folder}.lock`, persistently));
    this.queue = result.catch(() => {});
    return result;
  }

  private exists(): boolean {
    return existsSync(join(this.folder, `${NAME}.lance`));
  }

  private close(): void {
    this.table?.close();
    this.table = undefined;
    this.matched = undefined;
  }

  private discard(): void {
    this.close();
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 2 });
  }
}
