import picomatch from "picomatch";
import { ancestorsOf } from "../common/paths.js";
import { ignoredIn } from "../git/ignored.js";
import { markedFiles } from "../git/merge.js";
import type { Store } from "../git/store.js";
import { EMPTY_TREE, type TreeChange } from "../git/trees.js";
import { LOCAL_FILES } from "../home/layout.js";
import { chainOf, type Layer } from "./layer.js";

/** Globs that choose among a layer's own changes. With no `include`, all are chosen. */
export interface FileFilter {
  include?: string[];
  exclude?: string[];
}

/** Gives the reason why a change is left out of a contribution, if there is one. */
export type ExclusionRule = (change: TreeChange) => string | false | undefined;

export interface OwnChanges {
  chosen: TreeChange[];
  /** Selected paths that are left out, by the reason. */
  leftOut: Map<string, string[]>;
  /** `include` globs that match no own change. */
  unmatched: string[];
}

const ENV_FILE = /(^|\/)(\.env(rc|\.[^/]*)?|[^/]+\.env)$/i;
const ENV_TEMPLATE = /\.(example|sample|template)$/i;
const EMPTY_BLOB = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391";

/** A glob that matches a folder matches everything in it. */
function matches(path: string, globs: string[]): boolean {
  return [path, ...ancestorsOf(path)].some((candidate) => picomatch.isMatch(candidate, globs, { dot: true }));
}

export function passes({ include, exclude = [] }: FileFilter, path: string): boolean {
  return (!include || matches(path, include)) && !matches(path, exclude);
}

const isLocal: ExclusionRule = ({ path }) =>
  (LOCAL_FILES.includes(path) || (ENV_FILE.test(path) && !ENV_TEMPLATE.test(path))) &&
  "local to this machine, and may hold secrets";

async function isIgnored(store: Store, layer: Layer, changes: TreeChange[]): Promise<ExclusionRule> {
  const added = changes.filter(({ before }) => !before).map(({ path }) => path);
  const ignored = await Promise.all([layer.baseline.tree, layer.tree].map((tree) => ignoredIn(store, tree, added)));
  const paths = new Set(ignored.flat());
  return ({ path }) => paths.has(path) && "ignored by the ontology's .gitignore";
}

/** Leaves out the overlay and external skills of this layer and its ancestors, even if edited, moved or extended. */
export async function isAddition(store: Store, layer: Layer): Promise<ExclusionRule> {
  const sets = chainOf(layer).map(async ({ additions }) => [
    ...(await store.files(await additions.applyTo(EMPTY_TREE))),
  ]);
  const added = new Map((await Promise.all(sets)).flat());
  const contents = new Set([...added.values()].map(({ id }) => id).filter((id) => id !== EMPTY_BLOB));
  const isInAddedSkill = (path: string): boolean => ancestorsOf(path).some((folder) => added.has(`${folder}/SKILL.md`));
  return ({ path, before, after }) =>
    (added.has(path) || (!before && (isInAddedSkill(path) || contents.has(after?.id ?? "")))) &&
    "part of an overlay or an external skill";
}

/** Leaves out a change to a file that the receiver never had: the whole file would have to go with it. */
export async function isUnknownTo(store: Store, tree: string, receiver: string): Promise<ExclusionRule> {
  const files = await store.files(tree);
  return ({ path, before }) => before && !files.has(path) && `not a file of ${receiver}`;
}

async function isMarked(store: Store, changes: TreeChange[]): Promise<ExclusionRule> {
  const paths = new Set(await markedFiles(store, changes));
  return ({ path }) => paths.has(path) && "still has the <<<<<<< marks of a conflict";
}

/** Leaves out the deletion in a move whose new path is left out: the receiver would just lose the file. */
async function isHalfAMove(store: Store, layer: Layer, included: TreeChange[]): Promise<ExclusionRule> {
  if (included.every(({ after }) => after)) return () => false;
  const moves = await store.renames(layer.baseline.tree, layer.tree);
  const paths = new Set(included.map(({ path }) => path));
  return ({ path }) => {
    const destination = moves.get(path);
    return destination !== undefined && !paths.has(destination) && "moved to a path that is left out";
  };
}

/** What a layer has beyond its baseline, split into what is contributed and what is left out. Local files always are. */
export async function ownChanges(
  store: Store,
  layer: Layer,
  filter: FileFilter,
  rules: ExclusionRule[],
): Promise<OwnChanges> {
  const all = await store.changes(layer.baseline.tree, layer.tree);
  const selected = all.filter(({ path }) => passes(filter, path));
  const checks = [isLocal, await isIgnored(store, layer, selected), await isMarked(store, selected), ...rules];
  const remaining = selected.filter((change) => !checks.some((check) => check(change)));
  checks.push(await isHalfAMove(store, layer, remaining));
  const unmatched = filter.include?.filter((glob) => !all.some(({ path }) => matches(path, [glob]))) ?? [];
  const own: OwnChanges = { chosen: [], leftOut: new Map(), unmatched };
  for (const change of selected) {
    const reason = checks.map((check) => check(change)).find(Boolean);
    if (reason) own.leftOut.set(reason, [...(own.leftOut.get(reason) ?? []), change.path]);
    else own.chosen.push(change);
  }
  return own;
}
