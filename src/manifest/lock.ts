import { dirname, join } from "node:path";
import { isJsonObject } from "../common/json.js";
import { parseStored, type StoredFormat, serializeStored } from "../common/stored.js";
import { compareText } from "../common/text.js";
import type { Lock } from "../generated/lock.js";
import validate from "../generated/validators/lock.cjs";
import { readText } from "../host/files.js";

const LOCK: StoredFormat<Lock> = {
  code: "LOCK_INVALID",
  version: 2,
  validate,
  wayOut: "Restore it from version control, or delete it: `wopal apply` then pins what is installed.",
};

export function lockPathOf(manifest: string): string {
  return join(dirname(manifest), "wopal.lock");
}

/** A missing lock pins nothing. */
export function readLock(path: string): Lock {
  const text = readText(path);
  return text === undefined ? { version: 1, ontologies: {}, skills: {} } : parseStored(LOCK, path, text);
}

function sorted(value: unknown): unknown {
  if (!isJsonObject(value)) return value;
  const entries = Object.entries(value).sort(([a], [b]) => compareText(a, b));
  return Object.fromEntries(entries.map(([key, inner]) => [key, sorted(inner)]));
}

/** The same pins give the same bytes on every machine, in the oldest format that holds them: a team can upgrade one by one. */
export function serializeLock({ ontologies, skills, use = {} }: Omit<Lock, "version">): string {
  const pins = { ontologies: sorted(ontologies), skills: sorted(skills) };
  return serializeStored(
    Object.keys(use).length === 0 ? { version: 1, ...pins } : { version: 2, ...pins, use: sorted(use) },
  );
}
