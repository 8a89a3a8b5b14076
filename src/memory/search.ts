import type { Entry } from "./entries.js";
import { WordIndex } from "./word-index.js";
import { termsOf } from "./words.js";

export interface SearchOptions {
  home: string;
  /** Holds derived data only, and may be deleted at any time. */
  indexFolder: string;
  env: NodeJS.ProcessEnv;
}

export interface Found {
  /** Best first. */
  entries: Entry[];
  /** What went wrong, in sentences for the user. The same fault gives the same sentence each time. */
  notices: string[];
}

export interface MemorySearch {
  /** For an agent that asks: also gives weak matches. */
  search(entries: Iterable<Entry>, query: string, limit?: number): Promise<Found>;
  /** For every message: at most five entries, and none when none fits. */
  recall(entries: Iterable<Entry>, message: string): Promise<Found>;
  close(): Promise<void>;
}

const RECALLED = 5;
const SEARCHED = 10;

export function openSearch(_options: SearchOptions): MemorySearch {
  const words = new WordIndex();
  const find = async (entries: Iterable<Entry>, query: string, limit: number, least: number): Promise<Found> => {
    const byId = new Map(Array.from(entries, (entry) => [entry.id, entry]));
    const hits = words.search(byId, query).filter(({ shared }) => shared >= least);
    return { entries: hits.slice(0, limit).flatMap(({ id }) => byId.get(id) ?? []), notices: [] };
  };
  return {
    search: (entries, query, limit = SEARCHED) => find(entries, query, limit, 1),
    recall: (entries, message) => find(entries, message, RECALLED, Math.min(2, termsOf(message).length)),
    close: async () => {},
  };
}
