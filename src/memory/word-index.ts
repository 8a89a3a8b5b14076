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

interface Document {
  id: string;
  /** The entry's terms, with spaces between them. */
  termList: string;
}

/** MiniSearch's defaults, but with less of a penalty for a long entry. */
const BM25 = { k: 1.2, b: 0.3, d: 0.5 };
const CANDIDATES = 100;
/** A search takes time and memory for each entry that has each term. */
const MAX_MATCHES = 3000;
const MIN_TERMS = 2;

/** Finds entries by their words. The index is kept in memory, and follows the entries that each search is given. */
export class WordIndex {
  private indexed = new Map<string, Entry>();
  /** How many entries have each term. */
  private readonly counts = new Map<string, number>();
  private readonly index = new MiniSearch<Document>({
    fields: ["termList"],
    storeFields: ["termList"],
    tokenize: (terms) => terms.split(" "),
    processTerm: (term) => term,
  });

  /** `entries` is a new map whenever they have changed. */
  search(entries: Map<string, Entry>, query: string): WordHit[] {
    this.update(entries);
    const terms = termsOf(query);
    const hits = this.index.search(this.rarest(terms).join(" "), { bm25: BM25 }).slice(0, CANDIDATES);
    return hits.map((hit) => ({
      id: hit.id,
      // MiniSearch multiplies the score by the number of terms that matched.
      score: hit.score / hit.terms.length,
      shared: String(hit.termList)
        .split(" ")
        .filter((term) => terms.includes(term)).length,
    }));
  }

  update(entries: Map<string, Entry>): void {
    if (entries === this.indexed) return;
    for (const entry of this.indexed.values()) if (!entries.has(entry.id)) this.index.remove(this.counted(entry, -1));
    for (const entry of entries.values()) if (!this.indexed.has(entry.id)) this.index.add(this.counted(entry, 1));
    this.indexed = entries;
  }

  private counted({ id, text }: Entry, change: number): Document {
    const terms = termsOf(text);
    for (const term of terms) this.counts.set(term, (this.counts.get(term) ?? 0) + change);
    return { id, termList: terms.join(" ") };
  }

  /** In a large memory, the query's most common terms cost the most and tell the least, and are left out of the score. */
  private rarest(terms: string[]): string[] {
    const countOf = (term: string): number => this.counts.get(term) ?? 0;
    let matches = 0;
    return terms
      .filter(countOf)
      .sort((a, b) => countOf(a) - countOf(b))
      .filter((term, index) => {
        matches += countOf(term);
        return index < MIN_TERMS || matches <= MAX_MATCHES;
      });
  }
}
