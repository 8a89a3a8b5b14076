import { parseStored, type StoredFormat, serializeStored } from "../common/stored.js";
import type { State } from "../generated/state.js";
import validate from "../generated/validators/state.cjs";
import { readText, writeOwnFile } from "../host/files.js";
import { homeLayout } from "./layout.js";

const STATE: StoredFormat<State> = {
  code: "STATE_INVALID",
  version: 1,
  validate,
  wayOut: "Move the file away and run `wopal apply`: everything declared is adopted again.",
};

/** A command asks several times, and the state of many spaces takes a while to check. Callers do not change it. */
let last: { text: string; state: State } | undefined;

export function readStateFile(path: string): State | undefined {
  const text = readText(path);
  if (text === undefined) return undefined;
  if (last?.text !== text) last = { text, state: parseStored(STATE, path, text) };
  return last.state;
}

export function readState(home: string): State {
  return readStateFile(homeLayout.state(home)) ?? { version: 1, manifests: {} };
}

export function writeState(home: string, state: State): void {
  writeOwnFile(homeLayout.state(home), serializeStored(state));
}
