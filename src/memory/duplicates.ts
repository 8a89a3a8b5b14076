import type { Entry } from "./entries.js";
import { keywordsOf } from "./words.js";

/** The share of their keywords that two entries have in common when they are about the same thing. */
const SIMILAR_FROM = 0.6;
const MOST_SIMILAR = 3;

interface Duplicates {
  /** Says the same, but for case, spacing, emphasis and the punctuation of sentences. */
  same?: Entry;
  /** May say the same, or the opposite: that is for the user to judge. */
  similar: Entry[];
}

function comparable(text: string): string {
  return text.normalize("NFKC").toLowerCase();
}

/** It keeps what changes a command's meaning: the case of `-D`, the star of `*.log`, the dot of `git add .`. */
function essence(text: string): string {
  return text
    .normalize("NFKC")
    .replace(/(?<![\w-])-[a-zA-Z]+|\p{L}+/gu, (word) => (word.startsWith("-") ? word : word.toLowerCase()))
    .replace(/(?<![\w*/.])(\*{1,3})(?=[^\s*./])([^*\n]*[^\s*/])\1/g, "$2")
    .replace(/(?<![\s./])[.,;:!?]+(?=\s|$|\p{sc=Han})|[`"“”。、]/gu, "")
    .replace(/(?<!\d)\s+|\s+(?!\d)/g, "");
}

export function findDuplicates(text: string, entries: readonly Entry[]): Duplicates {
  const wanted = essence(text);
  const keywords = keywordsOf(text);
  // Splitting every entry into words takes seconds in a large memory; looking for substrings first does not.
  const candidates = entries.filter((entry) => {
    const candidate = comparable(entry.text);
    return keywords.filter((word) => candidate.includes(word)).length >= (keywords.length * SIMILAR_FROM) / 2;
  });
  const similar = candidates
    .map((entry) => {
      const theirs = keywordsOf(entry.text);
      const shared = theirs.filter((word) => keywords.includes(word)).length;
      return { entry, likeness: (2 * shared) / (keywords.length + theirs.length) };
    })
    .filter(({ likeness }) => likeness >= SIMILAR_FROM)
    .sort((a, b) => b.likeness - a.likeness);
  return {
    same: candidates.find((entry) => essence(entry.text) === wanted),
    similar: similar.slice(0, MOST_SIMILAR).map(({ entry }) => entry),
  };
}
