import {
  isAlias,
  isMap,
  isSeq,
  LineCounter,
  type ParsedNode,
  parseDocument,
  type Scalar,
  type YAMLError,
  type YAMLMap,
} from "yaml";
import { addEntry, MAX_DEPTH, NULL_TREE, ParseError, type Tree, tooDeep } from "./tree.js";

/** How many values aliases may repeat in all. */
const MAX_REPEATED = 500_000;

/** The library's own messages can quote the text, which may hold a token, or advise a programmer. */
const CAUSES: Partial<Record<YAMLError["code"], string>> = {
  MULTIPLE_DOCS: "a second document starts here",
  NON_STRING_KEY: "a key is not text",
};

export function readYaml(text: string): Tree {
  const lineCounter = new LineCounter();
  // The library's checks of repeated keys and of aliases take quadratic time, so they are made below.
  const document = parseDocument(text, { lineCounter, prettyErrors: false, stringKeys: true, uniqueKeys: false });
  const [error] = [...document.errors, ...document.warnings.filter(({ code }) => code === "TAG_RESOLVE_FAILED")];
  if (error) {
    const { line } = lineCounter.linePos(error.pos[0]);
    const cause = `it is not valid YAML: ${CAUSES[error.code] ?? error.message}`;
    const next = "Indent with spaces, and put quotes around a value that holds punctuation.";
    // A key whose colon is not recognised runs on, so the parser may only fail on the next line that has content.
    const lines = text.split("\n").map((content) => content.replace(/(^|[ \t])#.*/, ""));
    const from = lines.slice(0, line - 1).findLastIndex((content) => content.trim() !== "") + 1 || line;
    const code = lines.join("\n");
    const hint = confusableHint(code, lines[line - 1], line) ?? confusableHint(code, lines[from - 1], from);
    throw new ParseError(cause, hint ? `${hint} ${next}` : next, line);
  }
  return { ...new Converter(lineCounter).convert(document.contents, 0), text };
}

const CONFUSABLES: [pattern: RegExp, name: string][] = [
  [/[\u00A0\u2007\u202F]/u, "a no-break space"],
  [/\u3000/u, "a full-width space"],
  [/(?! )\p{Z}/u, "a character that looks like a space"],
  [/[\p{Cf}\p{Default_Ignorable_Code_Point}]/u, "an invisible character"],
  [/[\uFF1A\uFE13\uFE55\uA789\u2236\u02D0]/u, "a character that looks like a colon"],
  [/[\uFF01-\uFF5E]/u, "a full-width character"],
  [/(?<=[a-z])[\p{sc=Cyrillic}\p{sc=Greek}]|[\p{sc=Cyrillic}\p{sc=Greek}](?=[a-z])/u, "a Cyrillic or Greek letter"],
];

/**
 * Names an invisible or look-alike character in `suspect`, and its first place in `text` from that line on.
 * Paths and descriptions may hold these characters, so this only explains an error that has already been found.
 */
export function confusableHint(text: string, suspect = "", fromLine = 1): string | undefined {
  for (const [pattern, name] of CONFUSABLES) {
    const character = pattern.exec(suspect)?.[0];
    if (!character) continue;
    const lines = text.split("\n");
    const row = lines.findIndex((line, index) => index >= fromLine - 1 && pattern.exec(line)?.[0] === character);
    if (row < 0) continue;
    const column = [...(lines[row] ?? "").slice(0, lines[row]?.search(pattern))].length + 1;
    const code = character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0");
    return `Line ${row + 1}, column ${column} holds ${name} (U+${code}): delete it, or type the plain character.`;
  }
  return undefined;
}

class Converter {
  private readonly anchors = new Map<string, { tree: Tree; size: number }>();
  private written = 0;
  private repeated = 0;

  constructor(private readonly lineCounter: LineCounter) {}

  convert(node: ParsedNode | null, depth: number): Tree {
    if (!node) return NULL_TREE;
    const line = this.lineOf(node);
    if (depth > MAX_DEPTH) throw tooDeep(line);
    if (isAlias(node)) return { ...this.repeat(node.source, line), line };

    const before = this.written++ + this.repeated;
    const tree: Tree = isMap(node)
      ? { kind: "map", entries: this.entries(node, depth + 1), line }
      : isSeq(node)
        ? { kind: "list", items: node.items.map((item) => this.convert(item, depth + 1)), line }
        : { kind: "scalar", value: node.value, spelling: node.source, line };
    if (node.anchor) this.anchors.set(node.anchor, { tree, size: this.written + this.repeated - before });
    return tree;
  }

  private entries(node: YAMLMap.Parsed, depth: number): Map<string, Tree> {
    const own = new Map<string, Tree>();
    for (const { key, value } of node.items) {
      addEntry(own, String((key as Scalar).value), { ...this.convert(value, depth), line: this.lineOf(key) });
    }
    const merged = own.get("<<");
    for (const source of merged?.kind === "list" ? merged.items : merged ? [merged] : []) {
      if (source.kind !== "map") throw new ParseError("`<<` merges only maps", "Write `<<: *name`.", source.line);
      for (const [key, value] of source.entries) if (!own.has(key)) own.set(key, value);
    }
    own.delete("<<");
    return own;
  }

  private repeat(name: string, line: number): Tree {
    const anchored = this.anchors.get(name);
    if (!anchored) {
      throw new ParseError(`*${name} names no earlier anchor`, "Put quotes around a value that starts with `*`.", line);
    }
    this.repeated += anchored.size;
    if (this.repeated > MAX_REPEATED) {
      throw new ParseError("its aliases repeat over 500,000 values", "Use fewer aliases inside aliases.", line);
    }
    return anchored.tree;
  }

  private lineOf(node: ParsedNode): number {
    return this.lineCounter.linePos(node.range[0]).line;
  }
}
