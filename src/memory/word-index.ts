import MiniSearch from "minisearch";
import type { Entry } from "./entries.js";
import { termsOf } from "./words.js";

export interface WordHit {
  id: string;
  score: number;
  /** How many of the query's terms the entry has. */
  shared: number;
}

/** Ranks entries by BM25. The index is kept in memory, and follows the entries that each search is given. */
export class WordIndex {
  private readonly indexed = new Set<string>();
  private readonly index = new MiniSearch<Entry>({ fields: ["text"], tokenize: termsOf, processTerm: (term) => term });

  search(entries: Map<string, Entry>, query: string): WordHit[] {
    this.follow(entries);
    return this.index.search(query).map(({ id, score, terms }) => ({ id, score, shared: terms.length }));
  }

  private follow(entries: Map<string, Entry>): void {
    for (const id of this.indexed) {
      if (entries.has(id)) continue;
      this.index.discard(id);
      this.indexed.delete(id);
    }
    for (const entry of entries.values()) {
      if (!this.indexed.has(entry.id)) this.index.add(entry);
      this.indexed.add(entry.id);
    }
  }
}
