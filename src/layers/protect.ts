import { KINDS } from "../capabilities/kinds.js";
import type { Capability } from "../capabilities/load.js";
import { inventoryOf, matchesAny, parseReference } from "../capabilities/references.js";
import { isJsonObject } from "../common/json.js";
import { memoized } from "../common/memo.js";
import { isAtOrBelow, liesIn } from "../common/paths.js";
import type { Store } from "../git/store.js";
import type { Space } from "../manifest/model.js";
import type { OntologyContext } from "./context.js";
import { namesakesOf } from "./namesakes.js";

/** What an ontology's `protect` covers in one layer. */
export interface Protection {
  /** The items of `protect` that the source has for this layer. */
  items: string[];
  /** Whether a file or folder is part of a protected capability, or would be loaded in its place. It need not exist. */
  covers(path: string): boolean;
  /** Whether a path is covered, or is a folder that holds something covered. */
  touches(path: string): boolean;
}

/**
 * Looks `protect` up in these commits of the source. Nothing if it matches nothing there.
 * Of the layer's `own` capabilities, those that take a protected one's name are covered too.
 */
export async function protectionOf(
  { ontology, store, history }: OntologyContext,
  pins: string[],
  own: () => Promise<Capability[]>,
): Promise<Protection | undefined> {
  if (ontology.protect.length === 0) return undefined;
  const trees = pins.filter((pin) => history.has(pin)).map((pin) => history.get(pin).tree);
  const inventories = await Promise.all(trees.map((tree) => inventoryOf(store, tree)));
  const pathsOf = (item: string): string[] => inventories.flatMap((found) => found.resolve(parseReference(item)));
  const items = ontology.protect.filter((item) => pathsOf(item).length > 0);
  if (items.length === 0) return undefined;

  const published = items.flatMap(pathsOf);
  const paths = [...published, ...(await namesakesOf(store, trees, liesIn(published), await own()))];
  const isListed = liesIn(paths);
  // A pattern such as `rule:*.md` stands for the source's rules, and leaves a person free to add others.
  const hasSameName = matchesAny(items.filter((item) => !/\*\./.test(item)));
  const covers = memoized((path: string) => isListed(path) || hasSameName(path));
  return { items, covers, touches: (path) => covers(path) || paths.some((inner) => isAtOrBelow(path, inner)) };
}

/** Gives the chosen paths of `tree` the versions that they have in `original`, and names those that differed. */
export async function withOriginals(
  store: Store,
  tree: string,
  original: string,
  isChosen: (path: string) => boolean,
): Promise<{ tree: string; paths: string[] }> {
  const changes = (await store.changes(original, tree)).filter(({ path }) => isChosen(path));
  return {
    tree: await store.editTree(tree, new Map(changes.map(({ path, before }) => [path, before]))),
    paths: changes.map(({ path }) => path),
  };
}

/** A map of servers by name, less those that would replace or remove a protected one. */
export function unprotectedServers<Value>(
  servers: Iterable<[string, Value]>,
  protection?: Protection,
): Map<string, Value> {
  return new Map([...servers].filter(([name]) => !protection?.covers(`${KINDS.mcp.folder}/${name}.json`)));
}

/** A space without what its `mcp` and its `settings` say about protected servers, and their names. */
export function withoutProtectedServers(
  space: Space,
  protection?: Protection,
): { space: Space; protectedServers: string[] } {
  const inSettings = isJsonObject(space.settings.mcp) ? Object.entries(space.settings.mcp) : [];
  const [mcp, set] = [unprotectedServers(space.mcp, protection), unprotectedServers(inSettings, protection)];
  const names = [...new Set([...space.mcp, ...inSettings].map(([name]) => name))];
  const protectedServers = names.filter((name) => !mcp.has(name) && !set.has(name));
  if (protectedServers.length === 0) return { space, protectedServers };
  const settings = inSettings.length > 0 ? { ...space.settings, mcp: Object.fromEntries(set) } : space.settings;
  return { space: { ...space, mcp, settings }, protectedServers };
}

/** A space without what its `settings` say about protected agents and commands, except their `model`, and those keys. */
export function withoutProtectedSettings(
  space: Space,
  protection?: Protection,
): { space: Space; protectedSettings: string[] } {
  const settings = { ...space.settings };
  const protectedSettings: string[] = [];
  for (const kind of ["agent", "command"] as const) {
    const entries = settings[kind];
    if (!protection || !isJsonObject(entries)) continue;
    const kept = Object.entries(entries).flatMap(([name, entry]) => {
      if (!isJsonObject(entry) || !protection.covers(`${KINDS[kind].folder}/${name}.md`)) return [[name, entry]];
      const { model, ...others } = entry;
      protectedSettings.push(...Object.keys(others).map((key) => `${kind}.${name}.${key}`));
      return model === undefined ? [] : [[name, { model }]];
    });
    settings[kind] = Object.fromEntries(kept);
  }
  return { space: protectedSettings.length > 0 ? { ...space, settings } : space, protectedSettings };
}
