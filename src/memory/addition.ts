import { appendFileSync, closeSync, fstatSync, mkdirSync, openSync, truncateSync } from "node:fs";
import { dirname, join } from "node:path";
import { asListItem, parseEntries } from "./entries.js";
import { LESSONS_FILE, readMemoryFile, USER_FILE } from "./files.js";

export const KINDS = ["user", "lesson", "diary"] as const;
export type Kind = (typeof KINDS)[number];

const MAX_ENTRY_CHARACTERS = 2000;

/** An entry that is about to be appended to a memory file. */
export interface Addition {
  file: string;
  filepath: string;
  /** The change as a unified diff, for the user to agree to. */
  diff: string;
  /** The bytes to append, in the file's own line endings. */
  suffix: string;
}

/** An agent's text as it is to be stored. It throws if the text cannot be an entry. */
export function entryText(given: string): string {
  const text = given
    .replaceAll("\r\n", "\n")
    // Half of a surrogate pair is stored as this character, and must be compared as it.
    .replace(/\p{Cs}/gu, "\ufffd")
    .trim()
    .replace(/^[-*] +(?!.*\n[-*] )/s, "");
  if (text === "") throw new Error('"text" is empty. Give the entry\'s full text.');
  if (text.length > MAX_ENTRY_CHARACTERS) {
    throw new Error(`"text" is longer than ${MAX_ENTRY_CHARACTERS} characters. Shorten it, or write several entries.`);
  }
  if (/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/u.test(text)) {
    throw new Error('"text" has control characters, which could hide part of it from the user. Leave them out.');
  }
  return text;
}

function destination(kind: Kind, now: Date): { file: string; title: string } {
  if (kind === "user") return { file: USER_FILE, title: "User" };
  if (kind === "lesson") return { file: LESSONS_FILE, title: "Memory" };
  const day = new Date(now.getTime() - now.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
  return { file: `diary/${day}.md`, title: day };
}

/** The lines between what the file holds and a new list item. */
function leadIn(before: string, title: string): string[] {
  if (before === "") return [`# ${title}`, ""];
  const lastLine =
    before
      .replace(/\r?\n$/, "")
      .split("\n")
      .at(-1) ?? "";
  return /^(- |\s|$)/.test(lastLine) ? [] : [""];
}

export function planAddition(folder: string, kind: Kind, text: string, now: Date): Addition {
  const { file, title } = destination(kind, now);
  const filepath = join(folder, file);
  const { text: before, isGarbled } = readMemoryFile(filepath);
  if (isGarbled) throw new Error(`Nothing was written: ${file} is not UTF-8. Ask the user to save it as UTF-8.`);
  const added = [...leadIn(before, title), ...asListItem(text).split("\n")];
  const newline = before.includes("\r\n") ? "\r\n" : "\n";
  const ended = before === "" || before.endsWith("\n") ? "" : newline;
  const suffix = ended + added.join(newline) + newline;
  if (parseEntries(file, before + suffix).at(-1)?.text !== text) {
    throw new Error(
      `Nothing was written: ${file} would not read this text back as one entry. ` +
        "Put any HTML comment in backticks, and close any code fence that the file leaves open.",
    );
  }
  const length = (before + ended).split("\n").length - 1;
  const hunk = [`@@ -${length},0 +${length + 1},${added.length} @@`, ...added.map((line) => `+${line}`)];
  return { file, filepath, suffix, diff: [`--- ${file}`, `+++ ${file}`, ...hunk, ""].join("\n") };
}

/**
 * Appends the whole entry or nothing. A rename would lose what an editor saved meanwhile, and replace a link.
 * The caller holds the folder's lock.
 */
export function applyAddition({ filepath, suffix }: Addition): void {
  mkdirSync(dirname(filepath), { recursive: true });
  const file = openSync(filepath, "a");
  const { size } = fstatSync(file);
  try {
    appendFileSync(file, suffix, { flush: true });
  } catch (error) {
    truncateSync(filepath, size);
    throw error;
  } finally {
    closeSync(file);
  }
}
