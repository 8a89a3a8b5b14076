import { parseStored, type StoredFormat, serializeStored } from "../common/stored.js";
import type { State } from "../generated/state.js";
import validate from "../generated/validators/state.cjs";
import { readBytes, writeOwnFile } from "../host/files.js";
import { decoded } from "../host/large-files.js";
import { homeLayout, META_FILE } from "./layout.js";

const STATE: StoredFormat<State> = {
  code: "STATE_INVALID",
  version: 2,
  validate,
  wayOut: "Move the file away and run `wopal apply`: everything declared is adopted again.",
};

/** Format 1 had no `ownership`. Of the paths that it lists, wopal removed those of the base and space-meta.json. */
function migrated(state: State): State {
  for (const { holdings } of Object.values(state.manifests)) {
    for (const [id, holding] of Object.entries(holdings)) {
      const paths = id === "base" ? Object.keys(holding.written) : holding.written[META_FILE] ? [META_FILE] : [];
      const setOf = (path: string): string => (id === "base" ? path.replace(/\/.*/s, "") : path);
      if (paths.length > 0) holding.ownership ??= Object.fromEntries(paths.map((path) => [path, { set: setOf(path) }]));
    }
  }
  return state;
}

/** A command asks several times, and the state of many spaces takes a while to check. Callers do not change it. */
let last: { bytes: Buffer; state: State } | undefined;

export function readStateFile(path: string): State | undefined {
  const bytes = readBytes(path);
  if (bytes === undefined) return undefined;
  if (!last?.bytes.equals(bytes)) last = { bytes, state: migrated(parseStored(STATE, path, decoded(bytes))) };
  return last.state;
}

export function readState(home: string): State {
  return readStateFile(homeLayout.state(home)) ?? { version: 2, manifests: {} };
}

export function writeState(home: string, state: State): void {
  writeOwnFile(homeLayout.state(home), serializeStored({ ...state, version: 2 }));
}
