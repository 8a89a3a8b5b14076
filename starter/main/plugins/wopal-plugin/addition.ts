import { appendFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { asListItem, parseEntries } from "./entries.js";

export const KINDS = ["user", "lesson", "diary"] as const;
export type Kind = (typeof KINDS)[number];

/** An entry that is about to be appended to a memory file. */
export interface Addition {
  file: string;
  filepath: string;
  /** The change as a unified diff, which is what the engine shows. */
  diff: string;
  /** The bytes to append, in the file's own line endings. */
  suffix: string;
}

function destination(kind: Kind, now: Date): { file: string; title: string } {
  if (kind === "user") return { file: "USER.md", title: "User" };
  if (kind === "lesson") return { file: "MEMORY.md", title: "Memory" };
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
  const before = existsSync(filepath) ? readFileSync(filepath, "utf8") : "";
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

/** Appends, so that no byte of the file is at risk and a link stays a link. */
export function applyAddition({ filepath, suffix }: Addition): void {
  mkdirSync(dirname(filepath), { recursive: true });
  appendFileSync(filepath, suffix);
}
