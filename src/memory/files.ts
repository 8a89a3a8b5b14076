import { isUtf8 } from "node:buffer";
import { join } from "node:path";
import { listFolder, readBytes, statOf } from "../host/files.js";
import { type Entry, parseEntries } from "./entries.js";

export const USER_FILE = "USER.md";
export const LESSONS_FILE = "MEMORY.md";

/** The text of a memory file, empty if there is none. In another encoding than UTF-8, some or all of it is garbled. */
export function readMemoryFile(path: string): { text: string; isGarbled: boolean } {
  const bytes = readBytes(path) ?? Buffer.alloc(0);
  return { text: new TextDecoder().decode(bytes), isGarbled: !isUtf8(bytes) || bytes.includes(0) };
}

interface ParsedFile {
  stamp: string;
  isGarbled: boolean;
  entries: Entry[];
}

/** The memory files of one space, each parsed again only when it has changed. */
export class MemoryFiles {
  private parsed = new Map<string, ParsedFile>();
  private entries: readonly Entry[] = [];

  constructor(readonly folder: string) {}

  /** Every entry, each text once. It gives the same list for as long as no file changes. */
  read(): readonly Entry[] {
    const parsed = new Map<string, ParsedFile>();
    for (const file of [USER_FILE, LESSONS_FILE, ...this.diaryFiles()]) {
      const current = this.parse(file);
      if (current) parsed.set(file, current);
    }
    if (parsed.size !== this.parsed.size || [...parsed].some(([file, each]) => each !== this.parsed.get(file))) {
      // Reversed, so that of two equal entries the one in the more lasting file is kept.
      const all = [...parsed.values()].flatMap(({ entries }) => entries).reverse();
      this.entries = [...new Map(all.map((entry) => [entry.id, entry])).values()];
      this.parsed = parsed;
    }
    return this.entries;
  }

  /** What the user should know about the files, as they were last read. */
  notices(): string[] {
    return [...this.parsed].flatMap(([file, { isGarbled }]) =>
      isGarbled ? `The memory file ${file} is not UTF-8, so search misses some or all of it. Save it as UTF-8.` : [],
    );
  }

  private diaryFiles(): string[] {
    const names = listFolder(join(this.folder, "diary"));
    return names.filter((name) => /^[^.].*\.md$/.test(name)).map((name) => `diary/${name}`);
  }

  private parse(file: string): ParsedFile | undefined {
    const path = join(this.folder, file);
    const stats = statOf(path);
    if (!stats?.isFile()) return undefined;
    const stamp = `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`;
    const known = this.parsed.get(file);
    if (known?.stamp === stamp) return known;
    const { text, isGarbled } = readMemoryFile(path);
    return { stamp, isGarbled, entries: parseEntries(file, text) };
  }
}
