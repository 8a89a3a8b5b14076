import { within } from "./deadline.js";
import { embeddingService } from "./embeddings.js";
import type { Entry } from "./entries.js";
import type { Entries, MemoryFiles } from "./files.js";
import { type LanceDb, loadLanceDb } from "./lancedb.js";
import type { Notices } from "./notices.js";
import type { Places } from "./space.js";
import { TextIndex } from "./text-index.js";
import { VectorIndex } from "./vector-index.js";
import { keywordsOf } from "./words.js";

const CANDIDATES = 20;
const SEARCH_MILLISECONDS = 3000;
/** A service that has failed is left alone for this long, so that it does not delay every message. */
const PAUSE_MILLISECONDS = 60_000;
const QUERY_END_CHARACTERS = 900;
/** The customary constant of reciprocal rank fusion. */
const RANK_OFFSET = 60;

/** Merges rankings whose scores cannot be compared. What is high in both comes first. */
function fuse(rankings: string[][]): string[] {
  const scores = new Map<string, number>();
  for (const ranking of rankings) {
    for (const [rank, id] of [...new Set(ranking)].entries()) {
      scores.set(id, (scores.get(id) ?? 0) + 1 / (RANK_OFFSET + rank + 1));
    }
  }
  return [...scores].sort(([, a], [, b]) => b - a).map(([id]) => id);
}

/** Around a long paste, the request is at the start or the end. */
function bothEnds(text: string): string {
  if (text.length <= 2 * QUERY_END_CHARACTERS) return text;
  return `${text.slice(0, QUERY_END_CHARACTERS)}\n${text.slice(-QUERY_END_CHARACTERS)}`;
}

/** Finds entries by their words and, with an embedding service, by their meaning. It never throws and never hangs. */
export class MemorySearch {
  private text: TextIndex | undefined;
  private vectors: VectorIndex | undefined;
  private vectorsPausedUntil = 0;

  constructor(
    private readonly places: Places,
    private readonly files: MemoryFiles,
    private readonly notices: Notices,
    private readonly env: NodeJS.ProcessEnv,
  ) {}

  /** Brings the text index up to date ahead of the first message. A failure is left for that message to report. */
  async warmUp(): Promise<void> {
    try {
      const entries = this.files.read();
      if (entries.size > 0) await this.textIndex(loadLanceDb(this.places.lanceDb)).prepare(entries);
    } catch {}
  }

  /** The entries that are relevant to the text, best first; undefined when memory could not be searched. */
  async find(text: string): Promise<Entry[] | undefined> {
    try {
      const query = bothEnds(text);
      const keywords = keywordsOf(query);
      const entries = this.files.read();
      if (keywords.length === 0 || entries.size === 0) return [];
      const lanceDb = loadLanceDb(this.places.lanceDb);
      const [byWords, byMeaning] = await Promise.all([
        this.byWords(lanceDb, entries, keywords),
        this.byMeaning(lanceDb, entries, query),
      ]);
      if (!byWords) return undefined;
      // The index gives only ids, so a row that is out of date cannot bring back what the files no longer say.
      return fuse([byWords, byMeaning]).flatMap((id) => entries.get(id) ?? []);
    } catch (error) {
      this.notices.report("Memory could not be recalled", error);
      return undefined;
    }
  }

  private textIndex(lanceDb: LanceDb): TextIndex {
    this.text ??= new TextIndex(lanceDb, this.places.index);
    return this.text;
  }

  private async byWords(lanceDb: LanceDb, entries: Entries, keywords: string[]): Promise<string[] | undefined> {
    const ids = await within(SEARCH_MILLISECONDS, this.textIndex(lanceDb).search(entries, keywords, CANDIDATES));
    if (!ids) this.notices.report("Memory was not recalled for this message", "its index was not ready in time");
    return ids;
  }

  private async byMeaning(lanceDb: LanceDb, entries: Entries, query: string): Promise<string[]> {
    const pause = (error: unknown): void => {
      this.vectorsPausedUntil = Date.now() + PAUSE_MILLISECONDS;
      this.notices.report("Memory is searched by words only", error);
    };
    try {
      const service = embeddingService(this.env);
      if (!service || Date.now() < this.vectorsPausedUntil) return [];
      this.vectors ??= new VectorIndex(lanceDb, this.places.index, service, pause);
      return (await within(SEARCH_MILLISECONDS, this.vectors.search(entries, query, CANDIDATES))) ?? [];
    } catch (error) {
      pause(error);
      return [];
    }
  }
}
