import { applyAddition, KINDS, type Kind, planAddition } from "./addition.js";
import type { Consent } from "./consent.js";
import { type Duplicates, findDuplicates } from "./duplicates.js";
import type { Tool } from "./engine.js";
import type { Entry } from "./entries.js";
import type { MemoryFiles } from "./files.js";
import type { Notices } from "./notices.js";
import { listEntries, SEARCH_BUDGET } from "./recall.js";
import type { MemorySearch } from "./search.js";

const MAX_ENTRY_CHARACTERS = 2000;
const SAME = "memory already has this.";
const SIMILAR =
  "memory has similar entries. If the new text corrects one, edit that one. " +
  "If it says something else, call memory_write again with the same text.";

function textArgument(name: string, value: unknown): string {
  if (typeof value !== "string" || value.trim() === "") throw new Error(`"${name}" must be a text that is not empty.`);
  return value.replaceAll("\r\n", "\n").trim();
}

function entryArguments(args: Record<string, unknown>): { kind: Kind; text: string } {
  const kind = KINDS.find((each) => each === args.kind);
  if (!kind) throw new Error(`"kind" must be one of: ${KINDS.join(", ")}.`);
  const text = textArgument("text", args.text).replace(/^[-*] +(?!.*\n[-*] )/s, "");
  if (text.length > MAX_ENTRY_CHARACTERS) {
    throw new Error(`"text" is longer than ${MAX_ENTRY_CHARACTERS} characters. Shorten it, or write several entries.`);
  }
  if (/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/u.test(text)) {
    throw new Error('"text" has control characters, which could hide part of it from the user. Leave them out.');
  }
  return { kind, text };
}

export function searchTool(search: MemorySearch, files: MemoryFiles, notices: Notices): Tool {
  return {
    description:
      "Search this space's memory: the user's preferences, lasting lessons and the diary. Gives entries with file and line.",
    args: { query: { type: "string", description: "A few words about the topic, in the language of the entries" } },
    async execute({ query }): Promise<string> {
      const found = await search.find(textArgument("query", query));
      const result = found
        ? listEntries(found, SEARCH_BUDGET) || "Nothing in memory matches."
        : `Memory cannot be searched now. Read or grep the files in ${files.folder} instead.`;
      return [result, ...notices.takeForAgent()].join("\n\n");
    },
  };
}

function duplicatesIn(files: MemoryFiles, kind: Kind, text: string): Duplicates {
  // The diary is a staging pool: a note in it does not keep the same text from becoming a lasting entry.
  const counts = ({ file }: Entry): boolean => kind === "diary" || !file.startsWith("diary/");
  return findDuplicates(text, [...files.read().values()].filter(counts));
}

function notWritten(reason: string, entries: Entry[]): string {
  return `Nothing was written: ${reason}\n${listEntries(entries, SEARCH_BUDGET)}`;
}

export function writeTool(files: MemoryFiles, consent: Consent): Tool {
  /** The texts whose similar entries the agent has been shown. */
  const compared = new Set<string>();
  return {
    description:
      "Add one entry to this space's memory. The user is shown the full text and must agree. " +
      "To change or remove an entry, edit its file instead.",
    args: {
      kind: {
        type: "string",
        enum: KINDS,
        description: "user: a preference (USER.md). lesson: a lasting lesson (MEMORY.md). diary: a note to sort later",
      },
      text: { type: "string", description: "One fact that makes sense without this conversation. No secrets" },
    },
    async execute(args, context): Promise<string> {
      const { kind, text } = entryArguments(args);
      const { same, similar } = duplicatesIn(files, kind, text);
      if (same) return notWritten(SAME, [same]);
      if (similar.length > 0 && !compared.has(text)) {
        compared.add(text);
        return notWritten(SIMILAR, similar);
      }
      const now = new Date();
      await consent.obtain(context, { ...planAddition(files.folder, kind, text, now), text });

      // The files may have changed while the user was reading.
      const meanwhile = duplicatesIn(files, kind, text).same;
      if (meanwhile) return notWritten(SAME, [meanwhile]);
      const addition = planAddition(files.folder, kind, text, now);
      applyAddition(addition);
      return `Written to ${addition.file}.`;
    },
  };
}
