import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { type Entry, parseEntries } from "./entries.js";

/** Every entry of a space, by id. The same object is returned for as long as no file changes. */
export type Entries = ReadonlyMap<string, Entry>;

interface ParsedFile {
  stamp: string;
  entries: Entry[];
}

/** The memory files of one space, each parsed again only when it has changed. */
export class MemoryFiles {
  private parsed = new Map<string, ParsedFile>();
  private entries: Entries = new Map();

  constructor(readonly folder: string) {}

  read(): Entries {
    const parsed = new Map<string, ParsedFile>();
    for (const file of ["USER.md", "MEMORY.md", ...this.diaryFiles()]) {
      const current = this.parse(file);
      if (current) parsed.set(file, current);
    }
    if (parsed.size !== this.parsed.size || [...parsed].some(([file, each]) => each !== this.parsed.get(file))) {
      // Reversed, so that of two equal entries the one in the more lasting file is kept.
      const all = [...parsed.values()].flatMap(({ entries }) => entries).reverse();
      this.entries = new Map(all.map((entry) => [entry.id, entry]));
      this.parsed = parsed;
    }
    return this.entries;
  }

  private diaryFiles(): string[] {
    const diary = join(this.folder, "diary");
    const names = existsSync(diary) ? readdirSync(diary) : [];
    return names.filter((name) => /^[^.].*\.md$/.test(name)).map((name) => `diary/${name}`);
  }

  private parse(file: string): ParsedFile | undefined {
    const path = join(this.folder, file);
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats?.isFile()) return undefined;
    const stamp = `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`;
    const known = this.parsed.get(file);
    if (known?.stamp === stamp) return known;
    return { stamp, entries: parseEntries(file, new TextDecoder().decode(readFileSync(path))) };
  }
}
