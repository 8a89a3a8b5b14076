// Orders and filters what the two indexes found. The constants were tuned as docs/recall.md says.
import type { WordHit } from "./word-index.js";

export interface Matches {
  /** How many terms the query has. */
  terms: number;
  words: WordHit[];
  /** Absent when memory is searched by words only. */
  meaning?: { similarities: Map<string, number>; minSimilarity: number };
}

interface Candidate {
  id: string;
  score: number;
  /** It is reason enough to recall. */
  fits: boolean;
  /** It is worth showing to an agent that asks. */
  mayFit: boolean;
}

/** Models differ in how they spread similarities, so these two are shares of the span from `minSimilarity` to 1. */
const SIMILARITY_PER_WORD_SCORE = 0.025;
const NEARLY_AS_SIMILAR = 0.2;
const NEARLY_AS_GOOD_BY_WORDS = 0.4;

/** One shared word is chance, unless it is the whole message. In a longer message, so are two. */
function termsNeeded(terms: number): number {
  return terms > 6 ? 3 : Math.min(2, terms);
}

/** Best first. */
function candidatesOf({ terms, words, meaning }: Matches): Candidate[] {
  const { similarities = new Map<string, number>(), minSimilarity = 0 } = meaning ?? {};
  const span = 1 - minSimilarity;
  const byWords = new Map(words.map((hit) => [hit.id, hit]));
  // An entry that is not among the nearest is at most as similar as the last of them.
  const least = Math.min(minSimilarity, ...similarities.values());
  const candidates = [...new Set([...byWords.keys(), ...similarities.keys()])].map((id) => {
    const hit = byWords.get(id);
    const similarity = similarities.get(id);
    const isWithin = (margin: number): boolean => similarity !== undefined && similarity >= minSimilarity - margin;
    return {
      id,
      score: (similarity ?? least) + SIMILARITY_PER_WORD_SCORE * span * (hit?.score ?? 0),
      fits: isWithin(0) || (hit !== undefined && hit.shared >= termsNeeded(terms)),
      mayFit: isWithin(NEARLY_AS_SIMILAR * span) || hit !== undefined,
    };
  });
  return candidates.sort((a, b) => b.score - a.score);
}

/** The ids for an agent that asks, best first. */
export function rankForSearch(matches: Matches): string[] {
  return candidatesOf(matches).flatMap(({ id, mayFit }) => (mayFit ? id : []));
}

/** The ids for a message, best first: the entries that fit, and those that score nearly as well as the best of them. */
export function rankForRecall(matches: Matches): string[] {
  const candidates = candidatesOf(matches);
  const best = candidates.find(({ fits }) => fits)?.score;
  if (best === undefined) return [];
  const { meaning } = matches;
  const least = meaning ? best - NEARLY_AS_SIMILAR * (1 - meaning.minSimilarity) : best * NEARLY_AS_GOOD_BY_WORDS;
  return candidates.flatMap(({ id, score, fits, mayFit }) => (fits || (mayFit && score >= least) ? id : []));
}
