import { resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { ancestorsOf } from "../common/paths.js";
import { serializeStored } from "../common/stored.js";
import type { GroupUpdate, StateUpdate } from "../generated/journal.js";
import type { Entry } from "../generated/plan.js";
import type { ResourceState, State } from "../generated/state.js";
import { readState, writeState } from "../home/state.js";
import { exists, mayExist, readEntry, sameEntry, unlessUnreadable, writeOwnFile } from "../host/files.js";
import { realPath } from "../host/paths.js";
import { recordsOf } from "./files/inspect.js";
import { Journal } from "./journal.js";
import { changeId } from "./plan.js";

/** What the state says of a manifest once a plan is applied. An entry without a `holding` is dropped from it. */
export function stateUpdateOf(
  { path, profile }: { path: string; profile?: string },
  entries: GroupUpdate[] = [],
): StateUpdate {
  return { event: "ledger", manifest: path, profile, entries };
}

/** How far a run got. */
interface Extent {
  run?: string;
  /** The changes that did not happen, or only in part. */
  undone: Set<string>;
  /** What it is known to have written, although someone may have edited that since. */
  placed?: Map<string, Entry>;
}

/** The disk decides what wopal last wrote, so a step that failed or a state that was lost needs no special case. */
function recordsAfter(
  { id, root, claims, holding }: GroupUpdate,
  { placed, undone }: Extent,
): Pick<ResourceState, "written" | "ownership"> {
  const isAt = (path: string, entry: Entry): boolean => {
    const declared = resolve(root, path);
    if (placed?.has(declared) && sameEntry(placed.get(declared), entry)) return true;
    const absolute = entry.kind === "link" ? declared : realPath(declared);
    return (
      sameEntry(placed?.get(absolute), entry) ||
      sameEntry(
        unlessUnreadable(() => readEntry(absolute)),
        entry,
      )
    );
  };
  const claimed = new Set(claims.map(({ path }) => path));
  // A file in a folder that is halfway through a move is at neither end.
  const isMoving = (path: string): boolean => ancestorsOf(path).some((folder) => undone.has(changeId(id, folder)));
  const records = new Map(
    [...recordsOf(holding)].filter(([path]) => claimed.has(path) || isMoving(path) || mayExist(resolve(root, path))),
  );
  for (const { path, entry, shared, template, ownership: owned } of claims) {
    // A set whose change did not happen is behind its inputs, although this file may not be.
    const ownership = owned?.inputs && undone.has(changeId(id, owned.set)) ? { ...owned, inputs: undefined } : owned;
    const [earlier, record] = [records.get(path), { entry: shared ? undefined : (template ?? entry), ownership }];
    const isNew = !isDeepStrictEqual([earlier?.entry, earlier?.ownership], [record.entry, ownership]);
    if (isNew && isAt(path, entry)) records.set(path, record);
  }
  const ownership = [...records].flatMap(([path, record]) => (record.ownership ? [[path, record.ownership]] : []));
  return {
    written: Object.fromEntries([...records].flatMap(([path, { entry }]) => (entry ? [[path, entry]] : []))),
    ownership: ownership.length > 0 ? Object.fromEntries(ownership) : undefined,
  };
}

/** Records a run in the state. The caller holds the home's lock. */
export function updateState(home: string, { manifest, profile, entries }: StateUpdate, extent: Extent): void {
  if (!exists(manifest)) return;
  const before = readState(home);
  const state = structuredClone(before);
  const own = { profile, holdings: state.manifests[manifest]?.holdings ?? {} };
  const departed = Object.entries(state.manifests).filter(([path]) => !mayExist(path));

  const { undone } = extent;
  const isDue = ({ requires, holding, root }: GroupUpdate): boolean =>
    !requires.some((id) => undone.has(id)) && (!holding || mayExist(root));
  for (const entry of entries.filter(isDue)) {
    const { id, formerId = id, holding, formerRepos = [] } = entry;
    for (const { holdings } of [own, ...departed.map(([, record]) => record)]) {
      if (holdings !== own.holdings || !holding || formerId !== id) delete holdings[formerId];
    }
    if (!holding) continue;
    const isUnfinished = formerRepos.length > 0 && [...undone].some((change) => change.startsWith(changeId(id, "")));
    const repos = isUnfinished && { repos: [...(holding.repos ?? []), ...formerRepos] };
    own.holdings[id] = { ...holding, ...repos, ...recordsAfter(entry, extent) };
  }
  for (const [path, { holdings }] of departed) if (Object.keys(holdings).length === 0) delete state.manifests[path];
  state.manifests[manifest] = own;
  replaceState(home, before, state, extent);
}

/** Writes the state if it differs, and keeps both versions with the run, for undo. */
export function replaceState(home: string, before: State, after: State, { run }: Pick<Extent, "run">): void {
  if (isDeepStrictEqual(JSON.parse(JSON.stringify(after)), before)) return;
  if (run !== undefined) {
    const journal = new Journal(home, run);
    writeOwnFile(journal.stateFile("before"), serializeStored(before));
    writeOwnFile(journal.stateFile("after"), serializeStored(after));
  }
  writeState(home, after);
}
