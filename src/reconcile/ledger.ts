import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { serializeStored } from "../common/stored.js";
import type { Entry } from "../generated/plan.js";
import type { Holding, State } from "../generated/state.js";
import { exists, readEntry, sameEntry, writeOwnFile } from "../host/files.js";
import { realPath } from "../host/paths.js";
import { readState, writeState } from "../host/state.js";
import type { Manifest } from "../manifest/model.js";
import type { Claim } from "../resources/finding.js";
import { Journal } from "./journal.js";
import type { RunOutcome } from "./outcome.js";

/** What the state should say of one space, ontology or base after a run. */
export interface LedgerEntry {
  id: string;
  /** Absent when the manifest lets go of it. `written` is what was on record before the run. */
  holding?: Holding;
  /** The id under which it was on record. */
  formerId?: string;
  /** Where the paths of its claims start. */
  root: string;
  claims: Claim[];
  /** The entry is left as it was if one of these changes does not happen. */
  requires: string[];
}

/** The disk decides what wopal last wrote, so a run that was killed or a state that was lost needs no special case. */
function stillWritten({ root, claims }: LedgerEntry, earlier: Record<string, Entry>): Record<string, Entry> {
  const isAt = (path: string, entry: Entry): boolean =>
    sameEntry(readEntry(entry.kind === "link" ? join(root, path) : realPath(join(root, path))), entry);
  const claimed = new Set(claims.map(({ path }) => path));
  const kept = Object.entries(earlier).filter(([path]) => claimed.has(path) || exists(join(root, path)));
  const confirmed = claims.filter(({ path, entry }) => !sameEntry(earlier[path], entry) && isAt(path, entry));
  return Object.fromEntries([...kept, ...confirmed.map(({ path, entry }) => [path, entry])]);
}

/** Records what a manifest holds after a run. The caller holds the home's lock. */
export function updateLedger(manifest: Manifest, entries: LedgerEntry[], outcome: RunOutcome): void {
  if (!exists(manifest.path)) return;
  const before = readState(manifest.home);
  const state = structuredClone(before);
  const own = { profile: manifest.profile, holdings: state.manifests[manifest.path]?.holdings ?? {} };
  const departed = Object.entries(state.manifests).filter(([path]) => !exists(path));
  const undone = new Set(outcome.changes.filter(({ status }) => status !== "done").map(({ id }) => id));

  for (const entry of entries.filter(({ requires }) => !requires.some((id) => undone.has(id)))) {
    const { id, formerId = id, holding } = entry;
    for (const { holdings } of [own, ...departed.map(([, record]) => record)]) {
      if (holdings !== own.holdings || !holding || formerId !== id) delete holdings[formerId];
    }
    if (holding) own.holdings[id] = { ...holding, written: stillWritten(entry, holding.written) };
  }
  for (const [path, { holdings }] of departed) if (Object.keys(holdings).length === 0) delete state.manifests[path];
  state.manifests[manifest.path] = own;
  replaceState(manifest.home, before, state, outcome);
}

/** Writes the state if it differs, and keeps both versions with the run, for undo. */
export function replaceState(home: string, before: State, after: State, { run }: RunOutcome): void {
  if (isDeepStrictEqual(JSON.parse(JSON.stringify(after)), before)) return;
  if (run !== undefined) {
    const journal = new Journal(home, run);
    writeOwnFile(journal.stateFile("before"), serializeStored(before));
    writeOwnFile(journal.stateFile("after"), serializeStored(after));
  }
  writeState(home, after);
}
