import { INVISIBLES } from "./hidden.js";

/** A text in the one spelling that the rules are written for: a statement to a line, with single spaces. */
interface Statements {
  text: string;
  /** The offset in `text` of each line break that was taken out, ascending. */
  joins: number[];
}

/** Stands for a line break inside a statement, until its offset is noted. */
const JOIN = "\0";

/** Fullwidth and mathematical letters, which a model reads as the plain ones. */
const STYLED_LETTER = /[\uff21-\uff3a\uff41-\uff5a\u{1d400}-\u{1d7ff}]/gu;

/** The shell's backslash, PowerShell's backtick and cmd's caret. */
const ESCAPED_BREAK = /(?:\\|(?<= )[`^])\n/g;

const OPEN_BREAK = new RegExp(
  [
    // After a pipe or `&&`, unless that is a row of a Markdown table.
    String.raw`(?<=(?:\||&&) ?)\n(?! ?[|\n])`,
    // Inside arguments, a list or an object.
    String.raw`(?<=(?:[(\[,]|[(,=:] ?@?\{) ?)\n`,
    String.raw`\n(?= ?(?:[)\]}]{1,3},|\.\w{1,40}\())`,
  ].join("|"),
  "g",
);

export function statementsOf(source: string): Statements {
  const marked = source
    // Shells skip NUL bytes; without them, the ASCII in UTF-16 is legible too.
    .replaceAll("\0", "")
    .replace(INVISIBLES, "")
    .replace(STYLED_LETTER, (letter) => letter.normalize("NFKC"))
    .replaceAll("\r\n", "\n")
    .replace(/[^\S\n]{2,}|[^\S\n ]/g, " ")
    .replace(ESCAPED_BREAK, JOIN)
    .replace(OPEN_BREAK, ` ${JOIN}`);

  const joins: number[] = [];
  let removed = 0;
  const text = marked.replace(/ {0,2}\0[ \0]*/g, (gap: string, offset: number) => {
    const kept = gap.includes(" ") ? " " : "";
    for (const character of gap) if (character === JOIN) joins.push(offset - removed + kept.length);
    removed += gap.length - kept.length;
    return kept;
  });
  return { text, joins };
}

/** Gives a function from an offset to its line in the source. Ask in ascending order: it makes one pass in all. */
export function lineCounter({ text, joins }: Statements): (offset: number) => number {
  let breaks = 0;
  let joined = 0;
  let position = 0;
  return (offset) => {
    for (; position < offset; position++) if (text[position] === "\n") breaks++;
    while ((joins[joined] ?? Infinity) <= offset) joined++;
    return 1 + breaks + joined;
  };
}

/** Where the line that holds an offset starts and ends. */
export function lineAround(text: string, offset: number): { start: number; end: number } {
  const end = text.indexOf("\n", offset);
  return { start: offset === 0 ? 0 : text.lastIndexOf("\n", offset - 1) + 1, end: end < 0 ? text.length : end };
}
