import { join } from "node:path";
import { within } from "./deadline.js";
import { type EmbeddingService, embed } from "./embeddings.js";
import { digestOf } from "./entries.js";
import type { Entries } from "./files.js";
import type { LanceDb } from "./lancedb.js";
import { DerivedTable } from "./table.js";

const QUERY_MILLISECONDS = 2000;
const BATCH_MILLISECONDS = 60_000;
/** How long a search waits for new entries to be embedded, before it goes on with those that are. */
const CATCH_UP_MILLISECONDS = 500;
const BATCH_SIZE = 32;
/** Below this many entries, comparing the query with each is fast enough, and exact. */
const APPROXIMATE_FROM = 2000;

/** Search by meaning. Entries are embedded in the background, each text once. */
export class VectorIndex {
  private readonly tables = new Map<number, DerivedTable>();
  private updating: Promise<void> | undefined;

  constructor(
    private readonly lanceDb: LanceDb,
    private readonly folder: string,
    private readonly service: EmbeddingService,
    private readonly onFailure: (error: unknown) => void,
  ) {}

  /** The ids of the entries that are close to the query, nearest first. */
  async search(entries: Entries, query: string, limit: number): Promise<string[]> {
    const [vector = []] = await embed(this.service, [query], QUERY_MILLISECONDS);
    const table = this.tableFor(vector.length);
    if (!table.matches(entries) && !this.updating) {
      this.updating = this.update(table, entries)
        .catch(this.onFailure)
        .finally(() => {
          this.updating = undefined;
        });
      await within(CATCH_UP_MILLISECONDS, this.updating);
    }
    const hits = await table.use(async () => {
      const nearest = (await table.open())?.query().nearestTo(vector).distanceType("cosine");
      return (await nearest?.select(["id", "_distance"]).limit(limit).toArray()) ?? [];
    });
    return hits.filter(({ _distance }) => 1 - _distance >= this.service.minSimilarity).map(({ id }) => id);
  }

  /** Vectors of two models cannot be compared, so each model has its own table. */
  private tableFor(dimensions: number): DerivedTable {
    const name = `vectors-${digestOf(`${this.service.baseUrl} ${this.service.model}`)}-${dimensions}`;
    const table = this.tables.get(dimensions) ?? new DerivedTable(this.lanceDb, join(this.folder, name));
    this.tables.set(dimensions, table);
    return table;
  }

  private async update(table: DerivedTable, entries: Entries): Promise<void> {
    const missing = await table.use(() => table.prune(entries));
    for (let start = 0; start < missing.length; start += BATCH_SIZE) {
      const batch = missing.slice(start, start + BATCH_SIZE);
      const texts = batch.map(({ text }) => text);
      const vectors = await embed(this.service, texts, BATCH_MILLISECONDS);
      await table.use(() => table.add(batch.map(({ id }, index) => ({ id, vector: vectors[index] }))));
    }
    const config = entries.size >= APPROXIMATE_FROM && this.lanceDb.Index.ivfFlat({ distanceType: "cosine" });
    await table.use(() => table.settle(entries, "vector", config));
  }
}
