import { join } from "node:path";
import { homeLayout, RUNTIME, WORKTREE } from "../../home/layout.js";
import { displayPath, pathAndParents } from "../../host/paths.js";
import type { Manifest } from "../model.js";
import { folded } from "../names.js";
import type { Key } from "./key.js";

/** Refuses overlapping folders. Skipped spaces and ontologies are not on this machine, and do not count. */
export function checkPlacement({ path, home, ontologies, spaces }: Manifest, root: Key): void {
  const refuse = (key: Key, subject: string, overlap: string | undefined, next: string): void => {
    if (overlap) key.refuse(`${displayPath(subject)} ${overlap}`, next);
  };
  const active = spaces
    .map((space) => ({ ...space, key: root.at("spaces", space.name) }))
    .filter(({ skipped, key }) => !skipped && !key.at("path").isFaulty);

  const roots = root.at("home").isFaulty ? new FolderIndex() : new FolderIndex().add(home, "the home");
  const managed = new FolderIndex()
    .add(homeLayout.ontologies(home), "the home's ontologies")
    .add(homeLayout.reconcile(home), "wopal's state")
    .add(path, "the manifest");
  for (const { name, path, key } of active) {
    refuse(key.at("path"), path, roots.overlap(path), "Give each space a folder of its own, apart from the home.");
    if (key.at("path").isFaulty) continue;
    roots.add(path, `the folder of space "${name}"`);
    for (const folder of [WORKTREE, RUNTIME]) managed.add(join(path, folder), `${folder} of space "${name}"`);
  }

  const types = ontologies
    .filter(({ skipped }) => !skipped)
    .flatMap(({ name, types }) =>
      types.map((type) => ({ ...type, key: root.at("ontologies", name, "types", type.name) })),
    );
  const ownFolder = "Give it a folder of its own, such as one beside the manifest.";
  const inUse = new FolderIndex();
  for (const layer of [...types, ...active]) {
    for (const { folder, key } of layer.overlays) {
      const at = layer.key.at(...key);
      refuse(at, folder, managed.overlap(folder), ownFolder);
      if (!at.isFaulty) inUse.add(folder, `the folder of ${at}`);
    }
  }
  for (const { name, memory, key } of active) {
    if (!memory) continue;
    refuse(key.at("memory"), memory, managed.overlap(memory) ?? inUse.overlap(memory), ownFolder);
    if (!key.at("memory").isFaulty) inUse.add(memory, `the memory of space "${name}"`);
  }
  for (const { path, files, key } of active) {
    for (const file of files) {
      if ("from" in file && file.from === join(path, file.path)) {
        key.at("files", file.path).refuse("the file would be a copy of itself", "Keep its source outside the space.");
      }
    }
  }
}

/** Labelled folders. Finds the one that a path overlaps with one lookup per path segment. */
class FolderIndex {
  private readonly exactly = new Map<string, string>();
  private readonly above = new Map<string, string>();

  add(path: string, label: string): this {
    this.exactly.set(folded(path), label);
    for (const parent of pathAndParents(folded(path)).slice(1)) this.above.set(parent, label);
    return this;
  }

  /** 'lies inside the home' */
  private around(path: string): string | undefined {
    for (const [distance, folder] of pathAndParents(folded(path)).entries()) {
      const label = this.exactly.get(folder);
      if (label) return `${distance === 0 ? "is also" : "lies inside"} ${label}`;
    }
    return undefined;
  }

  /** 'contains the home' */
  private below(path: string): string | undefined {
    const label = this.above.get(folded(path));
    return label && `contains ${label}`;
  }

  overlap(path: string): string | undefined {
    return this.around(path) ?? this.below(path);
  }
}
