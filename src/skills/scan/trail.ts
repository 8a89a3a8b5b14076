/** Stands for the followed data in a marked statement. No statement holds it by itself: invisibles are taken out. */
export const DATA = "\u2063";

export interface Source {
  /** Where the data comes from, such as a credential's path or a call that decodes. */
  origin: RegExp;
  /** Honest uses of `DATA`. They do not count, and the trail ends there. */
  except?: RegExp;
  /** What a value has to look like for a name to take the data in. By default, any that holds it will do. */
  heldIf?: RegExp;
}

/** How many statements a name stays marked for. Further on, it is probably another variable. */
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

/** Follows data through the statements of one file, by the names of the variables and files that take it in. */
export class Trail {
  private readonly origin: RegExp;
  private readonly except?: RegExp;
  private readonly heldIf?: RegExp;
  /** For each name that holds the data, the last statement in which it counts. */
  private readonly holders = new Map<string, number>();
  private statements = 0;
  private warmUntil = 0;

  constructor({ origin, except, heldIf }: Source) {
    this.heldIf = heldIf;
    this.origin = new RegExp(origin, `${origin.flags}g`);
    this.except = except && new RegExp(except, `${except.flags}g`);
  }

  /** Whether some name may still hold the data in the next statement. */
  isWarm(): boolean {
    return this.statements < this.warmUntil;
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
    for (const [, rebound = ""] of command.matchAll(REBOUND)) this.holders.delete(rebound);
    const fromOrigin = command.slice(target.length).replace(this.origin, DATA);
    const named = this.holders.size > 0 ? fromOrigin.replace(NAME, (word) => this.markName(word)) : fromOrigin;
    const value = this.except ? named.replace(this.except, " ") : named;

    const isPassedOn = (): boolean =>
      this.heldIf?.test(value) ?? (fromOrigin.includes(DATA) || !OTHER_CALL.test(value));
    if (value.includes(DATA) && isPassedOn()) {
      const filled = Array.from(value.matchAll(FILLED), (match) => match[1]);
      for (const holder of [name, ...filled]) if (holder) this.hold(holder);
    } else if (name && !appends) {
      this.holders.delete(name);
    }
    return target + value;
  }

  private markName(word: string): string {
    const [head = ""] = word.split(".", 1);
    const held = [word, head].find((name) => (this.holders.get(name) ?? 0) >= this.statements);
    return held ? DATA + word.slice(held.length) : word;
  }

  private hold(name: string): void {
    this.warmUntil = this.statements + REACH;
    this.holders.set(name, this.warmUntil);
  }
}
