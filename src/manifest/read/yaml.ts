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
import { addEntry, MAX_DEPTH, NOTHING, type Tree, tooDeep, Unreadable } from "./tree.js";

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
    throw new Unreadable(`it is not valid YAML: ${CAUSES[error.code] ?? error.message}`, advice(text, line), line);
  }
  return new Converter(lineCounter).convert(document.contents, 0);
}

function advice(text: string, line: number): string {
  return /[\u00A0\u3000\uFF1A]/.test(text.split("\n")[line - 1] ?? "")
    ? "The line holds a no-break space, or a full-width space or colon: type a plain one instead."
    : "Indent with spaces, and put quotes around a value that holds punctuation.";
}

class Converter {
  private readonly anchors = new Map<string, { tree: Tree; size: number }>();
  private written = 0;
  private repeated = 0;

  constructor(private readonly lineCounter: LineCounter) {}

  convert(node: ParsedNode | null, depth: number): Tree {
    if (!node) return NOTHING;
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
      if (source.kind !== "map") throw new Unreadable("`<<` merges only maps", "Write `<<: *name`.", source.line);
      for (const [key, value] of source.entries) if (!own.has(key)) own.set(key, value);
    }
    own.delete("<<");
    return own;
  }

  private repeat(name: string, line: number): Tree {
    const anchored = this.anchors.get(name);
    if (!anchored) {
      throw new Unreadable(`*${name} names no earlier anchor`, "Put quotes around a value that starts with `*`.", line);
    }
    this.repeated += anchored.size;
    if (this.repeated > MAX_REPEATED) {
      throw new Unreadable("its aliases repeat over 500,000 values", "Use fewer aliases inside aliases.", line);
    }
    return anchored.tree;
  }

  private lineOf(node: ParsedNode): number {
    return this.lineCounter.linePos(node.range[0]).line;
  }
}
