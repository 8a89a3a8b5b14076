import { posix } from "node:path";
import { memoized, perObject } from "../common/memo.js";
import { ancestorsOf, isAtOrBelow, liesIn } from "../common/paths.js";
import { compareText } from "../common/text.js";
import type { Store } from "../git/store.js";
import { containedPath } from "../host/paths.js";
import { type CapabilityFiles, findCapabilities, findCopies, KINDS, type Kind } from "./kinds.js";

/** `<kind>:<name>`, as in a space's `include`; or one item of an archetype's lists. */
export interface Reference {
  kind: string;
  name: string;
}

export function parseReference(item: string): Reference {
  const colon = item.indexOf(":");
  return { kind: item.slice(0, colon), name: item.slice(colon + 1) };
}

export function referenceOf({ kind, name }: Reference): string {
  return `${kind}:${name}`;
}

function folderOf(kind: string): string {
  return kind === "path" ? "" : `${KINDS[kind as Kind]?.folder}/`;
}

/** The paths of one tree, in which references are looked up. */
export class Inventory {
  readonly files: Set<string>;
  readonly folders: Set<string>;
  private found?: CapabilityFiles[];
  private copies?: CapabilityFiles[];

  constructor(files: Iterable<string>) {
    this.files = new Set(files);
    this.folders = new Set([...this.files].flatMap(ancestorsOf));
  }

  get capabilities(): CapabilityFiles[] {
    this.found ??= findCapabilities(this.files);
    return this.found;
  }

  /** The folder of the outermost capability that holds a file, else the file itself. */
  rootOf(file: string): string {
    return this.capabilities.find(({ path }) => isAtOrBelow(path, file))?.path ?? file;
  }

  has(path: string): boolean {
    return this.files.has(path) || this.folders.has(path);
  }

  /** The files and folders that a reference stands for; none if it matches nothing. */
  resolve(reference: Reference): string[] {
    return [...this.inOwnFolder(reference), ...this.inOtherFolders(reference)];
  }

  /** Every copy counts, or excluding one would only uncover the next. */
  private inOtherFolders({ kind, name }: Reference): string[] {
    if (!KINDS[kind as Kind]?.otherFolders) return [];
    const [wanted, own] = [name.replace(/\/\*?$/, ""), folderOf(kind)];
    const isNamed = (found: string): boolean =>
      isAtOrBelow(wanted, found) || `${found}.md` === wanted || found === `${wanted}.md`;
    this.copies ??= findCopies(this.files);
    return this.copies
      .filter((found) => found.kind === kind && !found.path.startsWith(own) && isNamed(found.name))
      .map(({ path }) => path);
  }

  private inOwnFolder({ kind, name }: Reference): string[] {
    const inner = containedPath(name.replace(/\/\*$/, ""));
    if (inner === undefined) return [];
    const path = folderOf(kind) + inner;
    const [, extension] = /^\*(\.[^*]+)$/.exec(posix.basename(path)) ?? [];
    if (extension) return this.filesIn(posix.dirname(path)).filter((file) => file.endsWith(extension));
    // A plugin's folder and the script that loads it go together.
    if (KINDS[kind as Kind]?.isFolder) {
      const named = this.capabilities.find((found) => found.kind === kind && found.name === inner);
      if (named?.path.startsWith(folderOf(kind)))
        return [...new Set(named.files.map((file) => (isAtOrBelow(path, file) ? path : file)))];
    }
    const entries = [".md", ...(KINDS[kind as Kind]?.entries ?? [])].map((end) => path + end);
    return [path, path.replace(/\.noext$/, ""), ...entries].filter((known) => this.has(known)).slice(0, 1);
  }

  /** The names that a reference of this kind could have. */
  names(kind: string): string[] {
    if (kind === "path") return [...this.folders, ...this.files].sort((a, b) => depthOf(a) - depthOf(b));
    return this.capabilities.filter((found) => found.kind === kind).map(({ name }) => name);
  }

  private filesIn(folder: string): string[] {
    return [...this.files].filter((file) => posix.dirname(file) === folder);
  }
}

function depthOf(path: string): number {
  return path.split("/").length;
}

/** Tells whether any of these references covers a path, which need not exist. */
export function matchesAny(items: string[]): (path: string) => boolean {
  return (path) => items.some((item) => new Inventory([path]).resolve(parseReference(item)).length > 0);
}

/**
 * `include` and `exclude` in the only form that ellamaka accepts: a file with its extension, a folder without `/` or
 * `/*`, and no item at or below another in either list. They select the same files as before.
 */
export function canonicalLists(
  inventory: Inventory,
  lists: Record<"include" | "exclude", string[]>,
): Record<"include" | "exclude", string[]> {
  const pathOf = ({ kind, name }: Reference): string => folderOf(kind) + name.replace(/\.noext$/, "");
  const normalized = (item: string): Reference => {
    const { kind, name: written } = parseReference(item);
    const name = containedPath(written.replace(/\/\*$/, "")) ?? written;
    const isShort = inventory.resolve({ kind, name }).includes(`${folderOf(kind)}${name}.md`);
    return { kind, name: isShort ? `${name}.md` : name };
  };
  const outermost = (references: Reference[]): Reference[] => {
    const byPath = new Map(references.map((reference) => [pathOf(reference), reference]));
    return [...byPath].flatMap(([path, one]) => (ancestorsOf(path).some((above) => byPath.has(above)) ? [] : one));
  };
  const exclude = outermost(lists.exclude.map(normalized));
  const isExcluded = liesIn(exclude.flatMap((reference) => [pathOf(reference), ...inventory.resolve(reference)]));
  // An included folder with something excluded in it is replaced by the rest of its contents.
  const withoutExcluded = (reference: Reference): Reference[] => {
    const path = pathOf(reference);
    if (isExcluded(path)) return [];
    if (!exclude.some((other) => isAtOrBelow(path, pathOf(other)))) return [reference];
    const children = [...inventory.folders, ...inventory.files].filter((child) => posix.dirname(child) === path);
    return children.flatMap((child) => {
      const suffix = inventory.files.has(child) && !posix.basename(child).includes(".") ? ".noext" : "";
      return withoutExcluded({ kind: reference.kind, name: child.slice(folderOf(reference.kind).length) + suffix });
    });
  };
  const include = outermost(lists.include.map(normalized)).flatMap(withoutExcluded);
  const items = (references: Reference[]): string[] => references.map(referenceOf).sort(compareText);
  return { include: items(include), exclude: items(exclude) };
}

const inventories = perObject((store: Store) =>
  memoized(async (tree: string) => new Inventory((await store.files(tree)).keys())),
);

/** Memoized, since many spaces have the same tree. */
export function inventoryOf(store: Store, tree: string): Promise<Inventory> {
  return inventories(store)(tree);
}
