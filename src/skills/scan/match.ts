import { lineAround } from "./statements.js";

/** Stands for the followed data in a marked statement. No statement holds it by itself: invisibles are taken out. */
export const DATA = "\u2063";

export interface TaintSource {
  /** Where the data comes from, such as a credential's path or a call that decodes. */
  origin: RegExp;
  /** Harmless uses of `DATA`. They do not count, and are not followed further. */
  except?: RegExp;
  /** What a value has to look like to taint the name that it is assigned to. By default, any that holds it will do. */
  taintsIf?: RegExp;
}

/** How many statements a name stays tainted for. Further on, it is probably another variable. */
const REACH = 40;

/** A variable, a member of one, or the last part of a path. */
const NAME = /\w[\w.-]*/g;
const ASSIGNED =
  /^ ?(?:(?:const|let|var|export|local|readonly|set) )?\$?([\w.]{1,60})(?:: ?[\w[\]]{1,30})? ?(\+?)=(?![=>~])/;
const FILLED =
  /(?:\bas |\bfor (?=\w{1,60} in )|\b(?:cp|mv)(?: -\w{1,4})? [^\s-]\S{0,120} |(?<![=\-2])>>? ?|\s(?:-o|--output|-OutFile) |\b(?:tee|Out-File|Set-Content|tar -?[a-z]{0,4}f|zip(?: -\w{1,4})?) )["']?(?:[\w$~.{}:-]{0,40}[/\\]){0,8}(?!null\b)(\w[\w.-]{0,60})/g;
const REBOUND = /\b(?:as|for) (\w{1,60})/g;
/** A call other than those that read, wrap or re-encode. What it returns is something else. */
const OTHER_CALL =
  /\w\((?<!(?:open|recv|read\w{0,12}|code\w{0,12}|dumps|stringify|str|string|bytes|join|path|resolve|expanduser|home|homedir|strip|trim|from|compress|dict|text|hex|btoa|quote|compile|loads)\()/i;

/** Taint tracking in one file: follows data by the names of the variables and files that it is written to. */
class TaintTracker {
  private readonly origin: RegExp;
  private readonly except?: RegExp;
  private readonly taintsIf?: RegExp;
  /** For each name that holds the data, the last statement in which it counts. */
  private readonly tainted = new Map<string, number>();
  private statements = 0;
  private taintedUntil = 0;

  constructor({ origin, except, taintsIf }: TaintSource) {
    this.taintsIf = taintsIf;
    this.origin = new RegExp(origin, `${origin.flags}g`);
    this.except = except && new RegExp(except, `${except.flags}g`);
  }

  /** Whether some name may still hold the data in the next statement. */
  hasTaint(): boolean {
    return this.statements < this.taintedUntil;
  }

  /** Takes the next statement. Gives it with `DATA` put in, and the offset of the first one (-1 for none). */
  follow(statement: string): { marked: string; at: number } {
    if (statement.trim() === "") return { marked: statement, at: -1 };
    this.statements++;
    const marked = statement
      .split(/(;|&&)/)
      .map((command) => this.mark(command))
      .join("");
    return { marked, at: Math.min(marked.indexOf(DATA), statement.length) };
  }

  private mark(command: string): string {
    const [target = "", name, appends] = ASSIGNED.exec(command) ?? [];
    for (const [, rebound = ""] of command.matchAll(REBOUND)) this.tainted.delete(rebound);
    const fromOrigin = command.slice(target.length).replace(this.origin, DATA);
    const named = this.tainted.size > 0 ? fromOrigin.replace(NAME, (word) => this.markName(word)) : fromOrigin;
    const value = this.except ? named.replace(this.except, " ") : named;

    const isPassedOn = (): boolean =>
      this.taintsIf?.test(value) ?? (fromOrigin.includes(DATA) || !OTHER_CALL.test(value));
    if (value.includes(DATA) && isPassedOn()) {
      const filled = Array.from(value.matchAll(FILLED), (match) => match[1]);
      for (const variable of [name, ...filled]) if (variable) this.taint(variable);
    } else if (name && !appends) {
      this.tainted.delete(name);
    }
    return target + value;
  }

  private markName(word: string): string {
    const [head = ""] = word.split(".", 1);
    const found = [word, head].find((name) => (this.tainted.get(name) ?? 0) >= this.statements);
    return found ? DATA + word.slice(found.length) : word;
  }

  private taint(name: string): void {
    this.taintedUntil = this.statements + REACH;
    this.tainted.set(name, this.taintedUntil);
  }
}

/** A statement in which every expression of `all` occurs, in any order. */
interface Combination {
  all: [RegExp, ...RegExp[]];
  /** Data to follow through variables and files. In `all`, `DATA` stands for it and for whatever holds it. */
  source?: TaintSource;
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
  const tracker = source && new TaintTracker(source);
  const fits = (marked: string): boolean =>
    all.every((part) => part.test(marked)) &&
    (later?.test(marked.slice(marked.search(all[0]))) ?? true) &&
    !unless?.test(marked);

  while (anchor.lastIndex < text.length) {
    const offset = tracker?.hasTaint() ? anchor.lastIndex : anchor.exec(text)?.index;
    if (offset === undefined) return;
    const { start, end } = lineAround(text, offset);
    let position = start;
    for (const statement of statementsIn(text.slice(start, end))) {
      const { marked, at } = tracker?.follow(statement) ?? { marked: statement, at: statement.search(all[0]) };
      if (at >= 0 && fits(marked)) yield position + at;
      position += statement.length + 1;
    }
    anchor.lastIndex = end + 1;
  }
}

function statementsIn(line: string): string[] {
  return line.length > LONG_LINE ? line.split(";") : [line];
}
