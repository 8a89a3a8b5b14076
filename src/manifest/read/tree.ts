/** A manifest as it was written, in any format. A value in a map has the line of its key. */
export type Tree = { line?: number } & (
  | { kind: "map"; entries: Map<string, Tree> }
  | { kind: "list"; items: Tree[] }
  | { kind: "scalar"; value: unknown; spelling?: string }
);

export const NOTHING: Tree = { kind: "scalar", value: null };

/** Deeper than any manifest, and far from the end of the call stack. */
export const MAX_DEPTH = 32;

/** A fault that keeps a manifest from being read at all. */
export class Unreadable extends Error {
  constructor(
    cause: string,
    readonly next: string,
    readonly line?: number,
  ) {
    super(cause);
  }
}

export function tooDeep(line?: number): Unreadable {
  return new Unreadable("its values are nested too deeply, or hold themselves", "Write each value out once.", line);
}

export function addEntry(entries: Map<string, Tree>, key: string, value: Tree): void {
  const earlier = entries.get(key);
  if (earlier) {
    throw new Unreadable(`the key "${key}" is already on line ${earlier.line}`, "Keep one of the two.", value.line);
  }
  entries.set(key, value);
}

/** The line of a key, else that of the nearest key above it. */
export function lineOf(tree: Tree, [key, ...rest]: readonly string[]): number | undefined {
  if (key === undefined || tree.kind === "scalar") return tree.line;
  const child = tree.kind === "map" ? tree.entries.get(key) : tree.items[Number(key)];
  return (child && lineOf(child, rest)) ?? tree.line;
}
