import { join } from "node:path";
import { messageOf } from "../common/errors.js";
import { MEMORY_FOLDER, RUNTIME } from "../home/layout.js";
import { type Addition, applyAddition, entryText, type Kind, planAddition } from "./addition.js";
import { findDuplicates } from "./duplicates.js";
import type { Entry } from "./entries.js";
import { MemoryFiles, USER_FILE } from "./files.js";
import { listEntries, recalledText, SEARCH_BUDGET } from "./listing.js";
import { withMemoryLock } from "./lock.js";
import { MemorySearch } from "./search.js";

export interface MemoryOptions {
  home: string;
  /** The space's root. */
  root: string;
  env: NodeJS.ProcessEnv;
  /** Brings the agents' copies of USER.md up to date. */
  refreshContext(): Promise<void>;
}

/** What an agent is told. */
export interface Answer {
  text: string;
  /** Faults that the user has not been told of yet. */
  notices?: string[];
  /** Of a preview: what a write would add. */
  change?: Pick<Addition, "filepath" | "diff"> & { text: string };
}

const SAME = "memory already has this.";
const SIMILAR =
  "memory has similar entries. If the new text corrects one, edit that one. " +
  "If it says something else, call memory_write again with the same text.";
/** Such as `/wopal:memory`, or Codex's `$wopal-memory`, when arguments follow. */
const COMMAND_NAME = /^\s*[/$][\w:-]+\s+(?=\S)/;

function notWritten(reason: string, entries: Entry[]): Answer {
  return { text: `Nothing was written: ${reason}\n${listEntries(entries, SEARCH_BUDGET)}` };
}

/** One space's memory, as one agent uses it. */
export class Memory {
  private readonly files: MemoryFiles;
  private readonly index: MemorySearch;
  /** The texts whose similar entries the agent has been shown. */
  private readonly compared = new Set<string>();
  private readonly told = new Set<string>();

  constructor(private readonly options: MemoryOptions) {
    const { home, root, env } = options;
    this.files = new MemoryFiles(join(root, MEMORY_FOLDER));
    // Not inside the memory folder, which may be a link into a repository.
    this.index = new MemorySearch({ home, env, indexFolder: join(root, RUNTIME, ".tmp", "memory-index") });
  }

  /** Builds the indexes ahead of the first message. A fault is left for that message to report. */
  async prepare(): Promise<void> {
    try {
      await this.index.prepare(this.files.read());
    } catch {}
  }

  async search(query: string): Promise<Answer> {
    const { entries, notices } = await this.index.search(this.files.read(), query);
    const text = listEntries(entries, SEARCH_BUDGET) || "Nothing in memory matches.";
    return { text, notices: this.untold([...this.files.notices(), ...notices]) };
  }

  /** What is added to a message, perhaps nothing. It never fails, so that the conversation goes on. */
  async recall(message: string): Promise<Answer> {
    try {
      // Every agent has USER.md in its context already.
      const isWanted = ({ file }: Entry): boolean => file !== USER_FILE;
      const request = message.replace(COMMAND_NAME, "");
      const { entries, notices } = await this.index.recall(this.files.read(), request, isWanted);
      return { text: recalledText(entries), notices: this.untold([...this.files.notices(), ...notices]) };
    } catch (error) {
      return { text: "", notices: this.untold([`Memory could not be recalled: ${messageOf(error)}.`]) };
    }
  }

  /** Checks an entry as a write does, and gives the change without making it. */
  preview(kind: Kind, given: string): Answer {
    const text = entryText(given);
    const refusal = this.refusal(kind, text);
    if (refusal) return refusal;
    const { file, filepath, diff } = planAddition(this.files.folder, kind, text, new Date());
    return { text: `It would be written to ${file}.`, change: { filepath, diff, text } };
  }

  async write(kind: Kind, given: string): Promise<Answer> {
    const text = entryText(given);
    const { folder } = this.files;
    const outcome = await withMemoryLock(this.options.home, folder, async (): Promise<Answer | Addition> => {
      const refusal = this.refusal(kind, text);
      if (refusal) return refusal;
      const addition = planAddition(folder, kind, text, new Date());
      applyAddition(addition);
      return addition;
    });
    if (!("file" in outcome)) return outcome;
    const notices = outcome.file === USER_FILE ? await this.refreshContext() : [];
    return { text: `Written to ${outcome.file}.`, notices: this.untold(notices) };
  }

  close(): Promise<void> {
    return this.index.close();
  }

  private refusal(kind: Kind, text: string): Answer | undefined {
    // A note in the diary waits to be sorted, so it does not keep the same text from becoming a lasting entry.
    const others = this.files.read().filter(({ file }) => kind === "diary" || !file.startsWith("diary/"));
    const { same, similar } = findDuplicates(text, others);
    if (same) return notWritten(SAME, [same]);
    const isNew = !this.compared.has(text);
    this.compared.add(text);
    return isNew && similar.length > 0 ? notWritten(SIMILAR, similar) : undefined;
  }

  /** Gives a notice if it fails: the entry is written all the same. */
  private refreshContext(): Promise<string[]> {
    return this.options.refreshContext().then(
      () => [],
      (error) => [`The agents' copies of ${USER_FILE} were not refreshed: ${messageOf(error)}. Run \`wopal apply\`.`],
    );
  }

  private untold(notices: string[]): string[] {
    const untold = notices.filter((notice) => !this.told.has(notice));
    for (const notice of untold) this.told.add(notice);
    return untold;
  }
}
