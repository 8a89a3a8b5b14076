import { join } from "node:path";
import type { Entries } from "./files.js";
import type { LanceDb } from "./lancedb.js";
import { DerivedTable } from "./table.js";

/** Stop words are dropped from the query instead: with this tokenizer LanceDB drops those of any language, such as "cat". */
const TOKENIZER = { baseTokenizer: "icu/split", stem: true, removeStopWords: false };
/** A hit that scores less than this share of the best one matches only a common word. */
const SHARE_OF_BEST = 0.25;

/** Full-text search (BM25) over the entries. */
export class TextIndex {
  private readonly table: DerivedTable;

  constructor(
    private readonly lanceDb: LanceDb,
    folder: string,
  ) {
    this.table = new DerivedTable(lanceDb, join(folder, "text"));
  }

  prepare(entries: Entries): Promise<void> {
    return this.table.use(() => this.update(entries));
  }

  /** The ids of the entries that have one of the keywords, best first. */
  search(entries: Entries, keywords: string[], limit: number): Promise<string[]> {
    return this.table.use(async () => {
      await this.update(entries);
      const query = (await this.table.open())?.query().fullTextSearch(keywords.join(" "));
      const hits = (await query?.select(["id", "_score"]).limit(limit).toArray()) ?? [];
      const best = Math.max(...hits.map(({ _score }) => _score));
      return hits.filter(({ _score }) => _score >= best * SHARE_OF_BEST).map(({ id }) => id);
    });
  }

  private async update(entries: Entries): Promise<void> {
    if (this.table.matches(entries)) return;
    const missing = await this.table.prune(entries);
    await this.table.add(missing.map(({ id, text }) => ({ id, text: text.normalize("NFKC") })));
    await this.table.settle(entries, "text", this.lanceDb.Index.fts(TOKENIZER));
  }
}
