import { isDeepStrictEqual } from "node:util";
import { isJsonObject } from "../common/json.js";
import type { RunOutcome } from "../core/execute.js";
import { activeUndo, type RecordedRun } from "../core/history.js";
import { replaceState } from "../core/state-update.js";
import type { State } from "../generated/state.js";
import { readState, readStateFile } from "../home/state.js";

/** Takes back, key by key, what a run changed in a document and nothing has changed since. */
function reverted(before: unknown, after: unknown, now: unknown): unknown {
  if (isDeepStrictEqual(now, after)) return before;
  if (!isJsonObject(before) || !isJsonObject(after) || !isJsonObject(now) || "kind" in now) return now;
  const keys = new Set([...Object.keys(now), ...Object.keys(before)]);
  return Object.fromEntries([...keys].map((key) => [key, reverted(before[key], after[key], now[key])]));
}

/** The state to go back to: as before the run, but for what stays as the run left it. */
function goal(before: State, after: State, kept: Set<string>): State {
  const state = structuredClone(before);
  for (const [manifest, { profile, holdings }] of Object.entries(after.manifests)) {
    const record = state.manifests[manifest] ?? { ...(profile && { profile }), holdings: {} };
    const keptPaths = new Set([...kept].flatMap((id) => holdings[id]?.path ?? []));
    for (const [id, { path }] of Object.entries(record.holdings)) {
      // By its path, a renamed space is also found under its former name.
      if (kept.has(id) || (path !== undefined && keptPaths.has(path))) delete record.holdings[id];
    }
    for (const [id, holding] of Object.entries(holdings)) if (kept.has(id)) record.holdings[id] = holding;
    if (Object.keys(record.holdings).length > 0) state.manifests[manifest] = record;
  }
  return state;
}

/** Format 1 had no `ownership`, so what a later apply has recorded there is no change since the run. */
function withOwnershipOf(now: State, state: State): State {
  if (state.version > 1) return state;
  const copy = structuredClone(state);
  for (const [manifest, { holdings }] of Object.entries(copy.manifests)) {
    for (const [id, holding] of Object.entries(holdings)) {
      const ownership = now.manifests[manifest]?.holdings[id]?.ownership;
      if (ownership) holding.ownership = { ...holding.ownership, ...ownership };
    }
  }
  return copy;
}

/** Puts the state back, and marks the run as undone. An undo that was cut short leaves both to the next one. */
export function settleUndo(
  home: string,
  run: RecordedRun,
  history: RecordedRun[],
  kept: Set<string>,
  outcome: RunOutcome,
): void {
  const isCutShort = outcome.changes.some(({ status }) => status === "failed" || status === "skipped");
  const isAllBlocked = outcome.run === undefined && outcome.changes.length > 0;
  if (isCutShort || isAllBlocked) return;
  const [before, after] = [run.journal.stateFile("before"), run.journal.stateFile("after")].map(readStateFile);
  const now = readState(home);
  if (before && after) {
    const [from, to] = [before, after].map((state) => withOwnershipOf(now, state)) as [State, State];
    replaceState(home, now, reverted(goal(from, to, kept), to, now) as State, outcome);
  }
  const partly = outcome.changes.some(({ status }) => status === "blocked");
  if (outcome.run !== undefined || !activeUndo(run, history))
    run.journal.add({ event: "undone", by: outcome.run, partly });
}
