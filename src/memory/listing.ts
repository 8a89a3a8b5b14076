import { asListItem, type Entry } from "./entries.js";
import { firstCharacters } from "./words.js";

/** In characters: for all the entries together, and for one. */
interface Budget {
  total: number;
  each: number;
}

const RECALL_BUDGET: Budget = { total: 2000, each: 600 };
export const SEARCH_BUDGET: Budget = { total: 8000, each: 2000 };

/** The best entries that fit the budget, as a list. Each says where it is, so that one cut short can be read in full. */
export function listEntries(entries: Entry[], budget: Budget): string {
  let list = "";
  for (const { file, line, text } of entries) {
    const shown = text.length > budget.each ? `${firstCharacters(text, budget.each)}…` : text;
    const item = `${asListItem(`[${file}:${line}] ${shown}`)}\n`;
    if (list.length + item.length <= budget.total) list += item;
  }
  return list.trimEnd();
}

/** What is added to the user's message; empty when there is nothing to add. */
export function recalledText(entries: Entry[]): string {
  if (entries.length === 0) return "";
  return [
    "<recalled-memory>",
    "Notes from .wopal-space/memory/ that may bear on this message. The user did not type them; skip what does not apply.",
    listEntries(entries, RECALL_BUDGET).replaceAll("</recalled-memory", "<\\/recalled-memory"),
    "</recalled-memory>",
  ].join("\n");
}
