import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";

/** The part of `@lancedb/lancedb` that this plugin uses. */
export interface LanceDb {
  connect(folder: string): Promise<Connection>;
  Index: { fts(options: object): unknown; ivfFlat(options: object): unknown };
}

export interface Connection {
  openTable(name: string): Promise<Table>;
  createTable(name: string, rows: Row[], options: { existOk: boolean }): Promise<Table>;
}

export interface Row {
  id: string;
  text?: string;
  vector?: number[];
}

export interface Table {
  query(): Query;
  add(rows: Row[]): Promise<unknown>;
  delete(predicate: string): Promise<unknown>;
  createIndex(column: string, options: { config: unknown }): Promise<void>;
  countRows(): Promise<number>;
  listIndices(): Promise<unknown[]>;
  optimize(options: { cleanupOlderThan: Date }): Promise<unknown>;
  close(): void;
}

export interface Query {
  fullTextSearch(words: string): Query;
  nearestTo(vector: number[]): Query;
  distanceType(type: "cosine"): Query;
  select(columns: string[]): Query;
  limit(count: number): Query;
  toArray(): Promise<{ id: string; _score: number; _distance: number }[]>;
}

/** Loads LanceDB from the folder that `wopal start` installed it in. */
export function loadLanceDb(folder: string): LanceDb {
  const path = join(folder, "node_modules", "@lancedb", "lancedb");
  if (!existsSync(path)) {
    const declined = `${folder}.declined`;
    const first = existsSync(declined) ? `delete ${declined} and ` : "";
    throw new Error(`LanceDB is not installed; to install it, ${first}run \`wopal start\` in a terminal`);
  }
  return createRequire(join(folder, "package.json"))(path);
}
