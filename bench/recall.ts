// Measures how well and how fast memory is recalled. docs/recall.md has the method and the results.
import { readFileSync } from "node:fs";
import { cpus } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { Command, Option } from "commander";
import type { Entry } from "../src/memory/entries.js";
import { installModel } from "../src/memory/install.js";
import { type Found, MemorySearch } from "../src/memory/search.js";
import { keywordsOf } from "../src/memory/words.js";
import { showInstall } from "../src/ui/install.js";
import { type Case, entryOf, type Question, readLocomo, readXquad } from "./recall-data.js";
import { measureSpeed } from "./recall-speed.js";

/** Ignored by git, and shared with the tests that need LanceDB or the model. */
const TOOLS = fileURLToPath(new URL("../.engine", import.meta.url));

const flags = new Command("npm run bench:recall --")
  .option("--locomo <path>", "locomo10.json, or the folder that locomo10.zip was unpacked in")
  .option("--xquad <folder>", "the folder with xquad.en.json and xquad.zh.json")
  .option("--model", "also search by meaning, with the default model")
  .option("--from <folder>", "also search by meaning, with the model in this folder")
  .addOption(new Option("--only <part>", "measure one part").choices(["quality", "speed"]))
  .parse()
  .opts<{ locomo?: string; xquad?: string; model?: boolean; from?: string; only?: string }>();

const home = flags.from ? join(TOOLS, "other-model") : flags.model ? TOOLS : join(TOOLS, "words");
const linesOf = (name: string): string[] =>
  readFileSync(new URL(name, import.meta.url), "utf8")
    .trim()
    .split("\n");
const requests = linesOf("requests.txt");
const lessons = linesOf("lessons.tsv").map((line) => line.split("\t"));

/** Scores from 0 to 1 by their label: of the part that the constants were tuned on, and of the rest. */
const scores = new Map<string, [tuned: number[], rest: number[]]>();

interface Probe extends Question {
  label: string;
  /** Of its conversation or article. The even ones were tuned on. */
  index: number;
}

const probes = (label: string, index: number, questions: Question[]): Probe[] =>
  questions.map((question) => ({ ...question, label, index }));
const unrelated = (texts: string[]): Question[] => texts.map((text) => ({ text, evidence: [] }));

/** A question scores the share of its evidence that is recalled, and an unrelated request 1 if anything is. */
async function ask(name: string, entries: Entry[], asked: Probe[]): Promise<void> {
  const search = new MemorySearch({ home, env: process.env, indexFolder: join(home, "bench", name) });
  await search.prepare(entries);
  const answers = new Map<string, Found>();
  for (const { label, index, text, evidence } of asked) {
    const found = answers.get(text) ?? (await search.recall(entries, text));
    answers.set(text, found);
    if (found.notices.length > 0) throw new Error(found.notices.join("\n"));
    const covered = evidence.filter((ids) => found.entries.some(({ id }) => ids.includes(id)));
    const parts = scores.get(label) ?? [[], []];
    parts[index % 2]?.push(evidence.length > 0 ? covered.length / evidence.length : Math.min(1, found.entries.length));
    scores.set(label, parts);
  }
  await search.close();
}

async function askLocomo(conversations: Case[], articles: Case[]): Promise<void> {
  for (const [index, { entries, questions }] of conversations.entries()) {
    const own = articles.filter((_, article) => article % conversations.length === index);
    const strangers = own.flatMap((article) => article.questions.map(({ text }) => text));
    const observed = questions.map(({ text, evidence }) => ({ text, evidence: evidence.filter((ids) => ids.length) }));
    await ask(`locomo-${index}`, entries, [
      ...probes("LoCoMo recall@5", index, observed),
      ...probes("LoCoMo recall@5, counting evidence that has no observation", index, questions),
      ...probes("Unrelated requests that get an entry of LoCoMo", index, unrelated(requests)),
      ...probes("XQuAD questions that get an entry of LoCoMo", index, unrelated(strangers)),
    ]);
  }
}

function askXquad(articles: Case[]): Promise<void> {
  const entries = articles.flatMap((article) => article.entries);
  return ask("xquad", entries, [
    ...articles.flatMap(({ questions }, index) => probes("XQuAD recall@5, Chinese on English", index, questions)),
    ...probes("Unrelated requests that get an entry of XQuAD", 0, unrelated(requests)),
  ]);
}

function askLessons(): Promise<void> {
  const entries = lessons.map(([text = ""]) => entryOf(text));
  const column = (n: number): Question[] =>
    entries.map(({ id }, row) => ({ text: lessons[row]?.[n] ?? "", evidence: [[id]] }));
  return ask("lessons", entries, [
    ...probes("Lessons recalled in other words, in English", 0, column(1)),
    ...probes("Lessons recalled in other words, in Chinese", 0, column(2)),
    ...probes("Unrelated requests that get a lesson", 0, unrelated(requests)),
  ]);
}

function percent(values: number[]): string {
  const sum = values.reduce((total, value) => total + value, 0);
  return values.length > 0 ? `${((100 * sum) / values.length).toFixed(1)}% of ${values.length}` : "none";
}

console.log(`Node ${process.version}; ${cpus().length} × ${cpus()[0]?.model}`);
if (flags.model || flags.from) {
  const from = flags.from && resolve(flags.from);
  await showInstall((onProgress) => installModel({ home, env: process.env, from, onProgress }));
}
if (flags.only !== "speed") {
  if (!flags.locomo || !flags.xquad) console.log("Give --locomo and --xquad to measure on both public data sets.");
  await askLessons();
  if (flags.locomo) await askLocomo(readLocomo(flags.locomo), flags.xquad ? readXquad(flags.xquad, "en") : []);
  if (flags.xquad) await askXquad(readXquad(flags.xquad, "zh"));
  for (const [label, [tuned, rest]] of scores)
    console.log(`${label}: ${percent([...tuned, ...rest])} (tuned on: ${percent(tuned)}; the rest: ${percent(rest)})`);
}
if (flags.only !== "quality") {
  const figures = await measureSpeed(home, keywordsOf([...requests, ...lessons.flat()].join(" ")));
  for (const [label, figure] of Object.entries(figures)) console.log(`${label}: ${figure}`);
}
