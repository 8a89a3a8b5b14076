// Reads the two public data sets of `npm run bench:recall`. docs/recall.md says where they come from.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { type Entry, idOf } from "../src/memory/entries.js";

export interface Question {
  text: string;
  /** For each piece of evidence, the ids of the entries that cover it. */
  evidence: string[][];
}

/** One space's memory, and what it is asked. */
export interface Case {
  entries: Entry[];
  questions: Question[];
}

type Observations = Record<string, [text: string, turns: string | string[]][]>;
interface Conversation {
  qa: { question: string; category: number; evidence?: string[] }[];
  observation?: object;
}
interface Article {
  paragraphs: { context: string; qas: { id: string; question: string; answers: { answer_start: number }[] }[] }[];
}

const readJson = <T>(path: string): T => JSON.parse(readFileSync(path, "utf8"));
export const entryOf = (text: string): Entry => ({ id: idOf(text), file: "MEMORY.md", line: 1, text });
/** Some lists of turns are written as one text, such as "D8:6; D9:17". */
const turnsIn = (turns: string | string[]): string[] => String(turns).match(/D\d+:\d+/g) ?? [];

function locomoCase(conversation: Conversation): Case {
  const observations = Object.entries(conversation.observation ?? conversation)
    .filter(([key]) => key.endsWith("_observation"))
    .flatMap(([, bySpeaker]) => Object.values(bySpeaker as Observations).flat());
  const covering = (turn: string): string[] =>
    observations.filter(([, turns]) => turnsIn(turns).includes(turn)).map(([text]) => idOf(text));
  const questions = conversation.qa
    .filter(({ category }) => category <= 4)
    .map(({ question, evidence = [] }) => ({ text: question, evidence: turnsIn(evidence).map(covering) }))
    .filter(({ evidence }) => evidence.some((ids) => ids.length > 0));
  return { entries: observations.map(([text]) => entryOf(text)), questions };
}

/** From `locomo10.json`, or from a folder with a file for each conversation, as `locomo10.zip` has it. */
export function readLocomo(path: string): Case[] {
  const files = statSync(path).isDirectory()
    ? readdirSync(path, { recursive: true, encoding: "utf8" })
        .filter((name) => name.endsWith(".json"))
        .sort()
        .map((name) => join(path, name))
    : [path];
  return files.flatMap((file) => readJson<Conversation | Conversation[]>(file)).map(locomoCase);
}

/** A case for each article: its English sentences, and its questions in this language. */
export function readXquad(folder: string, language: string): Case[] {
  const articles = (code: string): Article[] => readJson<{ data: Article[] }>(join(folder, `xquad.${code}.json`)).data;
  const asked = articles(language).flatMap(({ paragraphs }) => paragraphs.flatMap(({ qas }) => qas));
  const translations = new Map(asked.map(({ id, question }) => [id, question]));
  const segmenter = new Intl.Segmenter("en", { granularity: "sentence" });
  return articles("en").map(({ paragraphs }) => ({
    entries: paragraphs.flatMap(({ context }) =>
      Array.from(segmenter.segment(context), ({ segment }) => entryOf(segment.trim())),
    ),
    questions: paragraphs.flatMap(({ context, qas }) =>
      qas.map(({ id, answers }) => {
        const sentence = segmenter.segment(context).containing(answers[0]?.answer_start)?.segment ?? "";
        return { text: translations.get(id) ?? "", evidence: [[idOf(sentence.trim())]] };
      }),
    ),
  }));
}
