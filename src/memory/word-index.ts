import MiniSearch from "minisearch";
import type { Entry } from "./entries.js";
import { termsOf } from "./words.js";

export interface WordHit {
  id: string;
  /** BM25. */
  score: number;
  /** How many of the query's terms the entry has. */
  shared: number;
}

/** MiniSearch's defaults, but with less of a penalty for a long entry. */
const BM25 = { k: 1.2, b: 0.3, d: 0.5 };
const CANDIDATES = 100;

/** Finds entries by their words. The index is kept in memory, and follows the entries that each search is given. */
export class WordIndex {
  private indexed = new Map<string, Entry>();
  private readonly index = new MiniSearch<Entry>({ fields: ["text"], tokenize: termsOf, processTerm: (term) => term });

  /** `entries` is a new map whenever they have changed. */
  search(entries: Map<string, Entry>, query: string): WordHit[] {
    this.update(entries);
    const hits = this.index.search(query, { bm25: BM25 }).slice(0, CANDIDATES);
    // MiniSearch multiplies the score by the number of terms that matched.
    return hits.map(({ id, score, terms }) => ({ id, score: score / terms.length, shared: terms.length }));
  }

  update(entries: Map<string, Entry>): void {
    if (entries === this.indexed) return;
    for (const entry of this.indexed.values()) if (!entries.has(entry.id)) this.index.remove(entry);
    for (const entry of entries.values()) if (!this.indexed.has(entry.id)) this.index.add(entry);
    this.indexed = entries;
  }
}
