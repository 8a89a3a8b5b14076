import { createRequire } from "node:module";
import { join } from "node:path";
import { removeTree } from "../host/disk.js";
import { exists } from "../host/files.js";

/** The part of `@lancedb/lancedb` that wopal uses. */
interface LanceDb {
  connect(folder: string, options: { readConsistencyInterval: number }): Promise<Connection>;
}

interface Connection {
  openTable(name: string): Promise<Table>;
  createTable(name: string, rows: Row[]): Promise<Table>;
}

interface Table {
  query(): Query;
  add(rows: Row[]): Promise<unknown>;
  delete(predicate: string): Promise<unknown>;
  countRows(): Promise<number>;
  optimize(options: { cleanupOlderThan: Date }): Promise<unknown>;
  close(): void;
}

interface Query {
  nearestTo(vector: number[]): Query;
  distanceType(type: "cosine"): Query;
  select(columns: string[]): Query;
  limit(count: number): Query;
  toArray(): Promise<{ id: string; _distance: number }[]>;
}

export interface Row {
  id: string;
  vector: number[];
}

const NAME = "entries";
/** Another agent in the same space may still be reading a version that is younger. */
const KEEP_VERSIONS_MILLISECONDS = 10 * 60_000;

/**
 * A LanceDB table of vectors. It is derived data: missing or damaged, it starts again from nothing.
 * Processes share it without a lock, so it may hold an id twice.
 */
export class VectorTable {
  private table: Table | undefined;
  private queue: Promise<unknown> = Promise.resolve();
  private readonly lanceDb: LanceDb;

  constructor(
    packagesFolder: string,
    private readonly folder: string,
  ) {
    this.lanceDb = createRequire(join(packagesFolder, "package.json"))("@lancedb/lancedb");
  }

  count(): Promise<number> {
    return this.use(async (table) => table?.countRows() ?? 0);
  }

  ids(): Promise<Set<string>> {
    return this.use(async (table) => new Set((await table?.query().select(["id"]).toArray())?.map(({ id }) => id)));
  }

  /** The cosine similarity of the nearest rows, by id. Every row is compared, so the result is exact. */
  nearest(vector: number[], limit: number): Promise<Map<string, number>> {
    return this.use(async (table) => {
      const query = table?.query().nearestTo(vector).distanceType("cosine").select(["id", "_distance"]).limit(limit);
      return new Map((await query?.toArray())?.map(({ id, _distance }) => [id, 1 - _distance]));
    });
  }

  add(rows: Row[]): Promise<void> {
    return this.use(async (table) => {
      if (table) await table.add(rows);
      else this.table = await (await this.connect()).createTable(NAME, rows);
    });
  }

  delete(ids: string[]): Promise<unknown> {
    const quoted = ids.map((id) => `'${id.replaceAll("'", "''")}'`);
    return this.use(async (table) => table?.delete(`id IN (${quoted.join(",")})`));
  }

  /** Merges the files that each write leaves. Of two processes that do so at once, one fails, which does no harm. */
  compact(): Promise<unknown> {
    const cleanupOlderThan = new Date(Date.now() - KEEP_VERSIONS_MILLISECONDS);
    return this.use(async (table) => table?.optimize({ cleanupOlderThan }).catch(() => {}));
  }

  close(): void {
    this.table?.close();
    this.table = undefined;
  }

  private connect(): Promise<Connection> {
    return this.lanceDb.connect(this.folder, { readConsistencyInterval: 0 });
  }

  /** Runs one job at a time. A job that fails is tried again on the reopened table, and then on none. */
  private use<T>(job: (table: Table | undefined) => Promise<T>): Promise<T> {
    const attempt = async (): Promise<T> => {
      if (!exists(join(this.folder, `${NAME}.lance`))) this.close();
      else this.table ??= await (await this.connect()).openTable(NAME);
      return job(this.table).catch((error) => {
        this.close();
        throw error;
      });
    };
    const afresh = (): Promise<T> => {
      removeTree(this.folder);
      return attempt();
    };
    const result = this.queue.then(attempt).catch(attempt).catch(afresh);
    this.queue = result.catch(() => {});
    return result;
  }
}
