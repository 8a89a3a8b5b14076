// Merges `wopal.local` over the manifest. Both stay trees, so an error names the file and line that it is about.

import { basename } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Config } from "../../generated/manifest.js";
import type { ManifestFlags } from "../flags.js";
import { declarationAt, localLockPathOf } from "../local.js";
import { COMMON_TYPE, type Manifest, typesInUse } from "../model.js";
import { type Origin, originOf, type Tree, treeAt } from "../read/tree.js";
import { resolveManifest } from "./index.js";
import { type KeyPath, ProblemList } from "./key.js";
import { checkSchema } from "./schema.js";

export interface ManifestFile {
  path: string;
  tree: Tree;
}

const NO_KEYS: Tree = { kind: "map", entries: new Map() };

/** Half of a command, a server or a skill's entry means nothing, so the local one takes the place of the manifest's. */
const REPLACED = /^(drift\0notify|((spaces|ontologies\0[^\0]*\0types)\0[^\0]*\0)?(mcp|skills|use)\0[^\0]*)$/;
/** One folder, or a list of them. */
const OVERLAY = /^(spaces|ontologies\0[^\0]*\0types)\0[^\0]*\0overlay$/;
/** A map, or only its `url`. */
const REPOSITORY = /^spaces\0[^\0]*\0repos\0[^\0]*$/;

function isEmpty(tree: Tree | undefined): boolean {
  return !tree || (tree.kind === "scalar" && tree.value === null && tree.spelling !== "~");
}

function entriesAt(tree: Tree, ...keyPath: string[]): Map<string, Tree> {
  const found = treeAt(tree, keyPath);
  return found?.kind === "map" ? found.entries : new Map();
}

function itemsOf(tree: Tree | undefined): Tree[] {
  return tree?.kind === "list" ? tree.items : tree ? [tree] : [];
}

/** Compares `1.10` in YAML with "1.10" in JSON as the schema reads them. */
function textsOf(tree: Tree | undefined): unknown[] {
  return itemsOf(isEmpty(tree) ? undefined : tree).map((item) =>
    item.kind !== "scalar" ? item : typeof item.value === "string" ? item.value : (item.spelling ?? `${item.value}`),
  );
}

function without(list: Tree, others: Tree | undefined): Tree[] {
  return itemsOf(list).filter((item) => !textsOf(others).includes(textsOf(item)[0]));
}

/** Maps merge, lists append, and any other local value wins. What comes from `local` is marked with its origin. */
function merge(shared: Tree | undefined, local: Tree, origin: Origin, keyPath: KeyPath = []): Tree {
  const key = keyPath.join("\0");
  // YAML's `~` is the home folder where a path goes. Anywhere else it is no value, and takes nothing away.
  const isNull = local.kind === "scalar" && local.value === null;
  if (shared && (isEmpty(local) || (isNull && shared.kind !== "scalar"))) return shared;
  if (!shared || isEmpty(shared) || REPLACED.test(key)) return { ...local, ...origin };
  if (shared.kind === "scalar" && local.kind === "map" && REPOSITORY.test(key))
    return merge({ kind: "map", line: shared.line, entries: new Map([["url", shared]]) }, local, origin, keyPath);
  if (shared.kind === "map" && local.kind === "map") {
    const entries = new Map(shared.entries);
    for (const [name, value] of local.entries)
      entries.set(name, merge(entries.get(name), value, origin, [...keyPath, name]));
    return { ...shared, entries };
  }
  if (!OVERLAY.test(key) && (shared.kind !== "list" || local.kind !== "list")) return { ...local, ...origin };
  const added = without(local, shared).map((item) => ({ line: local.line, ...item, ...origin }));
  return { kind: "list", line: shared.line, items: [...itemsOf(shared), ...added] };
}

/** What the lock pins, and what `protect` covers, is the same for all who share the manifest. */
function refuseOverrides(shared: Manifest, sharedTree: Tree, local: ManifestFile): void {
  const problems = new ProblemList(local.path, local.tree);
  const refuse = (keyPath: string[], next: string, byDefault?: string): void => {
    const [own, theirs] = [textsOf(treeAt(local.tree, keyPath)), textsOf(treeAt(sharedTree, keyPath))];
    if (own.length === 0 || isDeepStrictEqual(own, theirs.length > 0 ? theirs : [byDefault])) return;
    problems.add(keyPath, `only ${basename(shared.path)} may set this`, next);
  };
  if (local.tree.kind !== "map" && !isEmpty(local.tree))
    problems.add([], "must be a map of keys", "Write it as a manifest.");
  refuse(["home"], "To use another home, set $WOPAL_HOME.");
  for (const { name } of shared.ontologies) {
    for (const key of ["source", "ref", "version", "protect"])
      refuse(["ontologies", name, key], "Change it there, or declare an ontology of your own under another name.");
    for (const type of typesInUse(shared, name))
      refuse(["ontologies", name, "types", type, "extends"], "Declare a type of your own.", COMMON_TYPE);
  }
  for (const space of shared.spaces) {
    for (const key of ["ontology", "type"] as const)
      refuse(
        ["spaces", space.name, key],
        "Change it there, or declare a space of your own under another name.",
        space[key],
      );
    if (!shared.ontologies.some(({ name, protect }) => name === space.ontology && protect.length > 0)) continue;
    // A space that `when` leaves out stays on disk, where nothing would restore it.
    const next = "The space has protected capabilities, which this would take away. Change it there.";
    refuse(["spaces", space.name, "when"], next);
    for (const { path } of space.repos) refuse(["spaces", space.name, "repos", path, "targets"], next, "true");
  }
  problems.throwIfAny();
}

/** Takes out what adds to something that nothing declares. Else removing that from the manifest would stop a rollout. */
function withoutOrphans(shared: Tree, local: Tree, orphans: string[][], keyPath: string[] = []): Tree {
  if (local.kind !== "map") return local;
  const required = declarationAt(keyPath)?.required;
  const entries = new Map<string, Tree>();
  for (const [name, entry] of local.entries) {
    const declares = !required || (entry.kind === "map" ? entry.entries.has(required) : !isEmpty(entry));
    if (declares || entriesAt(shared, ...keyPath).has(name))
      entries.set(name, withoutOrphans(shared, entry, orphans, [...keyPath, name]));
    else orphans.push([...keyPath, name]);
  }
  return { ...local, entries };
}

/** Settles what would be an error only because two people wrote the two files. */
function settleSpaces(merged: Tree, shared: Tree, local: Tree): Tree {
  const [first] = entriesAt(shared, "ontologies").keys();
  const spaces = treeAt(merged, ["spaces"]);
  if (spaces?.kind !== "map") return merged;
  const settled = [...spaces.entries].map(([name, space]): [string, Tree] => {
    if (space.kind !== "map") return [name, space];
    const entries = new Map(space.entries);
    if (first !== undefined && isEmpty(entries.get("ontology")))
      entries.set("ontology", { kind: "scalar", value: first });
    // A space's own `targets` take the place of the top-level ones, but here they are one person's addition.
    const targets = entries.get("targets");
    if (targets?.file && entriesAt(shared, "spaces").has(name) && targets.kind === "list") {
      const inherited = treeAt(shared, ["targets"]);
      if (inherited?.kind === "list")
        entries.set("targets", { ...targets, items: [...without(inherited, targets), ...targets.items] });
    }
    for (const [key, opposite] of [
      ["include", "exclude"],
      ["exclude", "include"],
    ] as const) {
      const list = entries.get(key);
      if (list?.kind !== "list" || list.file || space.file) continue;
      const kept = without(list, treeAt(local, ["spaces", name, opposite]));
      entries.set(key, { ...list, items: list.items.filter((item) => item.file || kept.includes(item)) });
    }
    return [name, { ...space, entries }];
  });
  const entries = new Map(entriesAt(merged)).set("spaces", { ...spaces, entries: new Map(settled) });
  return { ...merged, kind: "map", entries };
}

function mergedTree(shared: Tree, local: ManifestFile): { tree: Tree; orphans: string[][] } {
  const orphans: string[][] = [];
  const tree = withoutOrphans(shared, { ...local.tree, kind: "map", entries: entriesAt(local.tree) }, orphans);
  return {
    tree: settleSpaces(
      merge(isEmpty(shared) ? NO_KEYS : shared, tree, { file: local.path, text: local.tree.text }),
      shared,
      tree,
    ),
    orphans,
  };
}

/** The keys of both files, as they are written. */
export function mergedConfig({ path, tree: shared }: ManifestFile, local: ManifestFile): Config {
  const { tree } = mergedTree(shared, local);
  const problems = new ProblemList(path, tree);
  const config = checkSchema(tree, problems);
  problems.throwIfAny();
  return config;
}

/** Checks a manifest alone, since others use it without this local file, and then with it. */
export function resolveWithLocal(file: ManifestFile, local: ManifestFile, flags: ManifestFlags): Manifest {
  const shared = resolveManifest(file.path, file.tree, flags);
  refuseOverrides(shared, file.tree, local);
  const { tree, orphans } = mergedTree(file.tree, local);
  const places = new ProblemList(local.path, local.tree);
  return {
    ...resolveManifest(file.path, tree, flags),
    local: {
      path: local.path,
      lockPath: localLockPathOf(file.path),
      shared,
      declares: (...keyPath) => treeAt(tree, keyPath) !== undefined && originOf(tree, keyPath).file !== undefined,
      ignored: orphans.map((keyPath) => ({ keyPath, place: places.placeOf(keyPath) })),
    },
  };
}
