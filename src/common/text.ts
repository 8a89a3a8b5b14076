import { isUtf8 } from "node:buffer";
import { distance } from "fastest-levenshtein";

/** Shows control characters and direction overrides as escapes, so that other people's text cannot drive a terminal. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, (character) => {
    const code = character.charCodeAt(0);
    return code < 0x100 ? `\\x${code.toString(16).padStart(2, "0")}` : `\\u${code.toString(16)}`;
  });
}

/** Indented JSON that a terminal shows as text. `JSON.stringify` leaves these control characters as they are. */
export function printableJson(value: unknown): string {
  return JSON.stringify(value, null, 2).replace(
    /[\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** Drops the credentials from every URL in a text. An ssh user name is an address, not a secret, and stays. */
export function withoutCredentials(text: string): string {
  return text.replace(/\b([a-z][a-z0-9+]{1,15}):\/\/([^/\s]*)@/gi, (_, scheme: string, userInfo: string) =>
    /ssh/i.test(scheme) ? `${scheme}://${userInfo.split(":")[0]}@` : `${scheme}://`,
  );
}

export function plural(count: number, noun: string, nouns = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : nouns}`;
}

/** A number of minutes in the largest unit that divides it: "90 minutes", "2 hours". */
export function timeSpan(minutes: number): string {
  if (minutes % (24 * 60) === 0) return plural(minutes / (24 * 60), "day");
  return minutes % 60 === 0 ? plural(minutes / 60, "hour") : plural(minutes, "minute");
}

/** "every hour", "every 2 hours" */
export function cadence(minutes: number): string {
  return `every ${timeSpan(minutes).replace(/^1 /, "")}`;
}

/** "a, b, c and 4 more" */
export function listed(items: readonly string[], limit = 3): string {
  const rest = items.length - limit;
  return rest > 0 ? `${items.slice(0, limit).join(", ")} and ${rest} more` : items.join(", ");
}

/** The candidates that look like a misspelling of the word, closest first. */
function nearest(word: string, candidates: Iterable<string>): string[] {
  const tolerance = Math.max(2, Math.floor(word.length / 3));
  return [...candidates]
    .map((candidate) => ({ candidate, edits: distance(word.toLowerCase(), candidate.toLowerCase()) }))
    .filter(({ edits }) => edits <= tolerance)
    .sort((a, b) => a.edits - b.edits)
    .map(({ candidate }) => candidate);
}

/** 'Did you mean "coding"? It has: common, coding.' */
export function didYouMean(word: string, candidates: readonly string[], lead = "It has"): string {
  const [guess] = nearest(word, candidates);
  return `${guess ? `Did you mean "${guess}"? ` : ""}${lead}: ${listed(candidates, 20) || "none"}.`;
}

/** Text in single quotes, as a POSIX shell and git read them. */
export function singleQuoted(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

/** Quotes a word of a command that is printed for the user to paste into a POSIX shell. */
export function shellWord(word: string): string {
  return /^[\p{L}\p{N}_@%+=:,./-]+$/u.test(word) ? word : singleQuoted(word);
}

/** Orders by code unit, so that the result is the same in every locale. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

export function shortId(commit: string): string {
  return commit.slice(0, 7);
}

export function startOfLine(text: string, offset: number): number {
  return text.slice(0, offset).lastIndexOf("\n") + 1;
}

/** At most `limit` characters, of which the last is an ellipsis if any were cut. */
export function clipped(text: string, limit: number): string {
  const characters = [...text];
  return characters.length > limit ? `${characters.slice(0, limit - 1).join("")}…` : text;
}

/** Splits off a text's byte order mark, which an edit has to put back. */
export function splitBom(text: string): [bom: string, body: string] {
  return text.startsWith("\uFEFF") ? ["\uFEFF", text.slice(1)] : ["", text];
}

export function isText(content: Buffer): boolean {
  return isUtf8(content) && !content.includes(0);
}

/** New lines end as the file's first line does. */
export function lineBreakOf(text: string): string {
  return /\r?\n/.exec(text)?.[0] ?? "\n";
}

/** The items that share a key, in the order in which each key first appears. */
export function groupBy<Item>(items: Item[], keyOf: (item: Item) => unknown): [Item, ...Item[]][] {
  const found = new Map<unknown, [Item, ...Item[]]>();
  for (const item of items) {
    const key = keyOf(item);
    const others = found.get(key);
    if (others) others.push(item);
    else found.set(key, [item]);
  }
  return [...found.values()];
}
