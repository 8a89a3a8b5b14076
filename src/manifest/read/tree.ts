/** A manifest as it was written, in any format. A value in a map has the line of its key. */
export type Tree = {
  line?: number;
  /** The text of a YAML file, on its root and beside `file`. */
  text?: string;
  /** Where this value and all below it were written, if not in the file of the root. */
  file?: string;
} & (
  | { kind: "map"; entries: Map<string, Tree> }
  | { kind: "list"; items: Tree[] }
  | { kind: "scalar"; value: unknown; spelling?: string }
);

export const NULL_TREE: Tree = { kind: "scalar", value: null };

/** Deeper than any manifest, and far from the end of the call stack. */
export const MAX_DEPTH = 32;

/** An error that keeps a manifest from being read at all. */
export class ParseError extends Error {
  constructor(
    cause: string,
    readonly next: string,
    readonly line?: number,
  ) {
    super(cause);
  }
}

export function tooDeep(line?: number): ParseError {
  return new ParseError("its values are nested too deeply, or hold themselves", "Write each value out once.", line);
}

export function addEntry(entries: Map<string, Tree>, key: string, value: Tree): void {
  const earlier = entries.get(key);
  if (earlier) {
    throw new ParseError(`the key "${key}" is already on line ${earlier.line}`, "Keep one of the two.", value.line);
  }
  entries.set(key, value);
}

/** The line of a key, else that of the nearest key above it. */
export function lineOf(tree: Tree, [key, ...rest]: readonly string[]): number | undefined {
  if (key === undefined || tree.kind === "scalar") return tree.line;
  const child = tree.kind === "map" ? tree.entries.get(key) : tree.items[Number(key)];
  return (child && lineOf(child, rest)) ?? tree.line;
}

export type Origin = Pick<Tree, "file" | "text">;

/** Where a key was written. In the root's own file, that has no `file`. */
export function originOf(tree: Tree, keyPath: readonly string[]): Origin {
  return keyPath.map((_, index) => treeAt(tree, keyPath.slice(0, index + 1))).find((found) => found?.file) ?? tree;
}

export function treeAt(tree: Tree | undefined, [key, ...rest]: readonly string[]): Tree | undefined {
  if (key === undefined || !tree) return tree;
  return treeAt(
    tree.kind === "map" ? tree.entries.get(key) : tree.kind === "list" ? tree.items[Number(key)] : undefined,
    rest,
  );
}
