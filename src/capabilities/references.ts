import { posix } from "node:path";
import { memoized } from "../common/memo.js";
import { ancestorsOf } from "../common/paths.js";
import type { Store } from "../git/store.js";
import { containedPath } from "../host/paths.js";
import { capabilityAt } from "./changes.js";

/** `<kind>:<name>`, as in a space's `include`; or one item of an archetype's lists. */
export interface Reference {
  kind: string;
  name: string;
}

export function parseReference(item: string): Reference {
  const colon = item.indexOf(":");
  return { kind: item.slice(0, colon), name: item.slice(colon + 1) };
}

function folderOf(kind: string): string {
  return kind === "path" ? "" : `${kind}s/`;
}

/** The paths of one tree, in which references are looked up. */
export class Inventory {
  readonly files: Set<string>;
  readonly folders: Set<string>;

  constructor(files: Iterable<string>) {
    this.files = new Set(files);
    this.folders = new Set([...this.files].flatMap(ancestorsOf));
  }

  has(path: string): boolean {
    return this.files.has(path) || this.folders.has(path);
  }

  /** The files and folders that a reference stands for; none if it matches nothing. */
  resolve({ kind, name }: Reference): string[] {
    const inner = containedPath(name.replace(/\/\*$/, ""));
    if (inner === undefined) return [];
    const path = folderOf(kind) + inner;
    const [, extension] = /^\*(\.[^*]+)$/.exec(posix.basename(path)) ?? [];
    if (extension) return this.filesIn(posix.dirname(path)).filter((file) => file.endsWith(extension));
    // A plugin is a folder, a script, or a folder with a script of its name that loads it.
    if (kind === "plugin") {
      const scripts = this.filesIn("plugins").filter((file) => file !== path && capabilityAt(file).name === inner);
      return [path, ...scripts].filter((known) => this.has(known));
    }
    return [path, path.replace(/\.noext$/, ""), `${path}.md`].filter((known) => this.has(known)).slice(0, 1);
  }

  /** The reference as the ecosystem's tools spell it: a file with its extension. */
  spell(reference: Reference): string {
    const { kind, name } = reference;
    const isShort = this.resolve(reference).includes(`${folderOf(kind)}${name}.md`);
    return `${kind}:${name}${isShort ? ".md" : ""}`;
  }

  /** The names that a reference of this kind could have. */
  names(kind: string): string[] {
    if (kind === "path") return [...this.folders, ...this.files].sort((a, b) => depthOf(a) - depthOf(b));
    const capabilities = [...this.files].map(capabilityAt).filter((capability) => capability.kind === kind);
    return [...new Set(capabilities.map(({ name }) => name))];
  }

  private filesIn(folder: string): string[] {
    return [...this.files].filter((file) => posix.dirname(file) === folder);
  }
}

function depthOf(path: string): number {
  return path.split("/").length;
}

const inventories = new WeakMap<Store, (tree: string) => Promise<Inventory>>();

/** Spaces that have the same tree share one. */
export function inventoryOf(store: Store, tree: string): Promise<Inventory> {
  const ofTree =
    inventories.get(store) ?? memoized(async (id: string) => new Inventory((await store.files(id)).keys()));
  inventories.set(store, ofTree);
  return ofTree(tree);
}
