import { stemmer } from "stemmer";

/** Words that say nothing about a topic, in English and Chinese. The last are suffixes that the dictionary splits off. */
const STOP_WORDS = new Set(
  `a about after again all also am an and any are as at be because been before being both but by can cannot could did do
  does doing done each for from get got had has have he hello her here hey hi him his how i if in into is it its just
  know let like may me might more most much must my need no nor not now of off ok okay on once only or other our out
  over please same shall she should so some such sure tell than thank thanks that the their them then there these they
  this those through to too under until up us use very want was we were what when where which while who whom why will
  with would yes yet you your
  的 地 得 了 着 过 是 在 有 和 与 及 或 也 都 就 还 又 才 再 很 太 更 最 不 没 别 吗 呢 吧 啊 呀 哦 嗯 么 把 被 给 让 对 从 到 向 为 以
  而 但 并 这 那 哪 个 些 一 上 下 中 里 来 去 做 用 要 会 能 想 请 帮 好 说 看 时 前 后 我 你 您 他 她 它 们 谁
  我们 你们 他们 她们 它们 咱们 自己 这个 那个 这些 那些 这样 那样 这里 那里 哪里 哪个 哪些 什么 怎么 怎样 如何 为什么 怎么样 多少
  可以 应该 需要 没有 已经 现在 时候 因为 所以 但是 如果 然后 或者 而且 以及 关于 之前 之后 是否 一下 一些 使用 知道 告诉 谢谢 继续
  器 化 性 者 员 式 型 率 度`.split(/\s+/),
);

/** A negated verb, or an ending such as 's or 'll. */
const CONTRACTION = /\b[a-z]+n['’]t\b|(?<=\p{L})['’](s|d|m|ll|re|ve)\b/gu;
const WORD = /\d+(\.\d+)+|[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu;
/** Scripts that are written without spaces. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;

let segmenter: Intl.Segmenter | undefined;

/** The segmenter has a dictionary, and is too slow to be given text that has spaces. */
function splitUnspaced(run: string): string[] {
  if (!UNSPACED.test(run)) return [run];
  segmenter ??= new Intl.Segmenter("en", { granularity: "word" });
  return Array.from(segmenter.segment(run), ({ segment }) => segment);
}

function isStopWord(word: string): boolean {
  if (STOP_WORDS.has(word)) return true;
  // The dictionary joins some pairs of stop words, such as 我的 and 不是.
  const isJoined = /^\p{sc=Han}{2}$/u.test(word) && /[我你他她的是了不这那个在]/.test(word);
  return isJoined && [...word].every((character) => STOP_WORDS.has(character));
}

/** The words of a text in lower case, less stop words. */
function contentWords(text: string): string[] {
  const runs = text.normalize("NFKC").toLowerCase().replace(CONTRACTION, "").match(WORD) ?? [];
  return runs.flatMap(splitUnspaced).filter((word) => !isStopWord(word));
}

/** The distinct words that tell what a text is about, as they are written but in lower case. */
export function keywordsOf(text: string): string[] {
  return [...new Set(contentWords(text))];
}

/** The distinct keywords, with English ones cut to their stem: `deploys` and `deployed` are one term. */
export function termsOf(text: string): string[] {
  return [...new Set(contentWords(text).map(stemmer))];
}

/** The first characters of a text, without the half of a surrogate pair that a cut can leave. */
export function firstCharacters(text: string, length: number): string {
  return text.slice(0, length).replace(/\p{Cs}/gu, "");
}
