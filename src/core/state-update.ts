import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { serializeStored } from "../common/stored.js";
import type { GroupUpdate, StateUpdate } from "../generated/journal.js";
import type { Entry } from "../generated/plan.js";
import type { State } from "../generated/state.js";
import { MEMORY_FOLDER, STRUCTURE_FILE } from "../home/layout.js";
import { readState, writeState } from "../home/state.js";
import { exists, readEntry, sameEntry, writeOwnFile } from "../host/files.js";
import { realPath } from "../host/paths.js";
import type { Manifest } from "../manifest/model.js";
import { Journal } from "./journal.js";
import { changeId } from "./plan.js";

export type { GroupUpdate };

/** What a manifest holds once a plan is applied. An entry without a holding lets go of it. */
export function stateUpdateOf({ path, profile }: Manifest, entries: GroupUpdate[] = []): StateUpdate {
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
function stillWritten(
  { id, root, claims }: GroupUpdate,
  earlier: Record<string, Entry>,
  { placed, undone }: Extent,
): Record<string, Entry> {
  const isAt = (path: string, entry: Entry): boolean => {
    const absolute = entry.kind === "link" ? join(root, path) : realPath(join(root, path));
    return sameEntry(placed?.get(absolute), entry) || sameEntry(readEntry(absolute), entry);
  };
  const claimed = new Set(claims.map(({ path }) => path));
  // Memory that is halfway to its declared folder is at neither end of the link.
  const isUnderWay = (path: string): boolean =>
    path.startsWith(MEMORY_FOLDER) && undone.has(changeId(id, MEMORY_FOLDER));
  const kept = Object.entries(earlier).filter(
    ([path]) => claimed.has(path) || isUnderWay(path) || exists(join(root, path)),
  );
  const confirmed = claims.filter(({ path, entry }) => !sameEntry(earlier[path], entry) && isAt(path, entry));
  return Object.fromEntries([...kept, ...confirmed.map(({ path, entry }) => [path, entry])]);
}

/** Records what a manifest holds after a run. The caller holds the home's lock. */
export function updateState(home: string, { manifest, profile, entries }: StateUpdate, extent: Extent): void {
  if (!exists(manifest)) return;
  const before = readState(home);
  const state = structuredClone(before);
  const own = { profile, holdings: state.manifests[manifest]?.holdings ?? {} };
  const departed = Object.entries(state.manifests).filter(([path]) => !exists(path));
  const { undone } = extent;
  const isDue = ({ requires, holding, root }: GroupUpdate): boolean =>
    !requires.some((id) => undone.has(id)) && (!holding || exists(root));

  for (const entry of entries.filter(isDue)) {
    const { id, formerId = id, holding, formerRepos = [] } = entry;
    for (const { holdings } of [own, ...departed.map(([, record]) => record)]) {
      if (holdings !== own.holdings || !holding || formerId !== id) delete holdings[formerId];
    }
    if (!holding) continue;
    const repos = undone.has(changeId(id, STRUCTURE_FILE)) && { repos: [...(holding.repos ?? []), ...formerRepos] };
    own.holdings[id] = { ...holding, ...repos, written: stillWritten(entry, holding.written, extent) };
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
