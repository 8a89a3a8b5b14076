import { lineAround } from "./statements.js";
import { type Source, Trail } from "./trail.js";

/** A statement in which every expression of `all` occurs, in any order. */
interface Combination {
  all: [RegExp, ...RegExp[]];
  /** Data to follow through variables and files. In `all`, `DATA` stands for it and for whatever holds it. */
  source?: Source;
  /** Has to occur from where the first of `all` starts. */
  later?: RegExp;
  /** Clears a statement. */
  unless?: RegExp;
  /** Has to occur somewhere in the same file. */
  inFile?: RegExp;
}

export type Pattern = RegExp | Combination;

/** A longer line is taken for minified code, in which unrelated statements share a line. */
const LONG_LINE = 2000;

export function occurrences(text: string, pattern: RegExp): Iterable<RegExpExecArray> {
  return text.matchAll(everywhere(pattern));
}

function everywhere(pattern: RegExp): RegExp {
  return new RegExp(pattern, `${pattern.flags}g`);
}

/** The offsets at which a pattern matches, ascending. No statement is looked at twice. */
export function* matchesOf(text: string, pattern: Pattern): Generator<number> {
  if (pattern instanceof RegExp) {
    for (const { index } of occurrences(text, pattern)) yield index;
    return;
  }
  const { all, source, later, unless, inFile } = pattern;
  if (inFile && !inFile.test(text)) return;
  const anchor = everywhere(source?.origin ?? all[0]);
  const trail = source && new Trail(source);
  const fits = (marked: string): boolean =>
    all.every((part) => part.test(marked)) &&
    (later?.test(marked.slice(marked.search(all[0]))) ?? true) &&
    !unless?.test(marked);

  while (anchor.lastIndex < text.length) {
    const offset = trail?.isWarm() ? anchor.lastIndex : anchor.exec(text)?.index;
    if (offset === undefined) return;
    const { start, end } = lineAround(text, offset);
    let position = start;
    for (const statement of statementsIn(text.slice(start, end))) {
      const { marked, at } = trail?.follow(statement) ?? { marked: statement, at: statement.search(all[0]) };
      if (at >= 0 && fits(marked)) yield position + at;
      position += statement.length + 1;
    }
    anchor.lastIndex = end + 1;
  }
}

function statementsIn(line: string): string[] {
  return line.length > LONG_LINE ? line.split(";") : [line];
}
