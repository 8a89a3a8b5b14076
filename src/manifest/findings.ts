import { type Problem, WopalError } from "../common/errors.js";
import { plural } from "../common/text.js";
import { fileLabel } from "../host/paths.js";
import { lineOf, type Tree } from "./read/tree.js";

export type KeyPath = readonly string[];

const MAX_SHOWN = 100;

/** Collects what is wrong with a manifest, so that all of it is reported at once. */
export class Findings {
  private readonly found: (Problem & { keyPath: KeyPath })[] = [];
  private readonly faulty = new Set<string>();

  constructor(
    private readonly path: string,
    private readonly tree: Tree,
  ) {}

  placeOf(keyPath: KeyPath): string {
    const line = lineOf(this.tree, keyPath);
    return `${fileLabel(this.path)}${line ? `:${line}` : ""}  ${keyPath.join(".")}`.trimEnd();
  }

  /** One fault is enough for a value: later ones in it would only follow from the first. */
  add(keyPath: KeyPath, cause: string, next?: string): void {
    if (this.isFaulty(keyPath)) return;
    this.faulty.add(JSON.stringify(keyPath));
    this.found.push({ keyPath, cause, next });
  }

  /** A fault in a key itself, which says nothing about the value under it. */
  addForKey(keyPath: KeyPath, cause: string, next?: string): void {
    if (!this.isFaulty(keyPath)) this.found.push({ keyPath, cause, next });
  }

  isFaulty(keyPath: KeyPath): boolean {
    if (this.faulty.size === 0) return false;
    return this.faulty.has(JSON.stringify(keyPath)) || (keyPath.length > 0 && this.isFaulty(keyPath.slice(0, -1)));
  }

  /** Gives what `read` gives, or notes its refusal at the key. */
  attempt<T>(keyPath: KeyPath, read: () => T): T | undefined {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof WopalError)) throw error;
      this.add(keyPath, error.message, error.suggestion);
      return undefined;
    }
  }

  throwIfAny(): void {
    if (this.found.length === 0) return;
    const problems: Problem[] = this.found
      .map((finding) => ({ ...finding, line: lineOf(this.tree, finding.keyPath) ?? 0 }))
      .sort((a, b) => a.line - b.line)
      .slice(0, MAX_SHOWN)
      .map(({ keyPath, cause, next }) => ({ place: this.placeOf(keyPath), keyPath, cause, next }));
    const rest = this.found.length - problems.length;
    if (rest > 0) problems.push({ cause: `and ${plural(rest, "more error")}` });
    throw new WopalError("MANIFEST_INVALID", problems);
  }
}
