import { messageOf } from "../common/errors.js";
import { findEmbedder } from "./embedder.js";
import type { Entry } from "./entries.js";
import { type Matches, rankForRecall, rankForSearch } from "./rank.js";
import { VectorIndex } from "./vector-index.js";
import { WordIndex } from "./word-index.js";
import { termsOf } from "./words.js";

interface SearchOptions {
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

const RECALLED = 5;
const SEARCHED = 10;
const QUERY_END_CHARACTERS = 900;
/** What has failed is left alone for this long, so that it does not delay every message. */
const PAUSE_MILLISECONDS = 60_000;

/** Around a long paste, the request is at the start or the end. */
function bothEnds(text: string): string {
  if (text.length <= 2 * QUERY_END_CHARACTERS) return text;
  return `${text.slice(0, QUERY_END_CHARACTERS)}\n${text.slice(-QUERY_END_CHARACTERS)}`;
}

/** Finds entries by their words and, with a model or a service, by their meaning. When that fails, words remain. */
export class MemorySearch {
  private list: Entry[] = [];
  private entries = new Map<string, Entry>();
  private readonly words = new WordIndex();
  private vectors: VectorIndex | undefined;
  private failure: { notice: string; until: number } | undefined;

  constructor(private readonly options: SearchOptions) {}

  /** For an agent that asks: also gives weak matches. */
  search(entries: Iterable<Entry>, query: string, limit = SEARCHED): Promise<Found> {
    return this.find(entries, query, (matches) => rankForSearch(matches).slice(0, limit));
  }

  /** For every message: at most five entries, and none when none fits. One that is not wanted takes no place. */
  async recall(entries: Iterable<Entry>, message: string, isWanted = (_: Entry) => true): Promise<Found> {
    const found = await this.find(entries, message, rankForRecall);
    return { ...found, entries: found.entries.filter(isWanted).slice(0, RECALLED) };
  }

  /** Indexes the entries ahead of the first message, which is optional. Gives the notices, and never fails. */
  async prepare(given: Iterable<Entry>): Promise<string[]> {
    const entries = this.follow(given);
    this.words.update(entries);
    if (entries.size > 0) await this.withVectors((vectors) => vectors.update(entries));
    return this.notices();
  }

  async close(): Promise<void> {
    await this.vectors?.close();
  }

  private async find(given: Iterable<Entry>, text: string, rank: (matches: Matches) => string[]): Promise<Found> {
    const entries = this.follow(given);
    const query = bothEnds(text);
    const terms = termsOf(query).length;
    if (terms === 0 || entries.size === 0) return { entries: [], notices: [] };
    const words = this.words.search(entries, query);
    const meaning = await this.withVectors(async (vectors) => ({
      // A row that is out of date must not bring back what the files no longer say.
      similarities: new Map([...(await vectors.search(entries, query))].filter(([id]) => entries.has(id))),
      minSimilarity: vectors.embedder.minSimilarity(entries.size),
    }));
    return { entries: rank({ terms, words, meaning }).flatMap((id) => entries.get(id) ?? []), notices: this.notices() };
  }

  /** The entries by id: the same map as last time if they are the same, so that the indexes need not compare them. */
  private follow(given: Iterable<Entry>): Map<string, Entry> {
    const list = [...given];
    if (list.length !== this.list.length || list.some((entry, index) => entry !== this.list[index])) {
      this.list = list;
      this.entries = new Map(list.map((entry) => [entry.id, entry]));
    }
    return this.entries;
  }

  /** Looks for the embedder each time, since a model can be installed or removed while an agent runs. */
  private async withVectors<T>(work: (vectors: VectorIndex) => Promise<T>): Promise<T | undefined> {
    if (this.notices().length > 0) return undefined;
    const { home, indexFolder, env } = this.options;
    const pause = (error: unknown): undefined => {
      const notice = `Memory is searched by words only: ${messageOf(error).split("\n")[0]}.`;
      this.failure = { notice, until: Date.now() + PAUSE_MILLISECONDS };
    };
    try {
      const embedder = findEmbedder(home, env);
      const earlier = this.vectors;
      if (embedder?.name !== earlier?.embedder.name) {
        this.vectors = embedder && new VectorIndex(home, indexFolder, embedder, pause);
        await earlier?.close();
      }
      return this.vectors && (await work(this.vectors));
    } catch (error) {
      return pause(error);
    }
  }

  private notices(): string[] {
    return this.failure && Date.now() < this.failure.until ? [this.failure.notice] : [];
  }
}
