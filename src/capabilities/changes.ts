import { compareText } from "../common/text.js";
import type { CapabilityChange } from "../generated/plan.js";
import type { Store } from "../git/store.js";
import { EXECUTABLE_MODE, sameVersion, type Version } from "../git/trees.js";
import { findCapabilities, kindAt, runsCode } from "./kinds.js";
import { filesThroughLinks } from "./load.js";

/** The engine's settings can name plugins and servers to start. */
const SETTINGS = /^config\/settings.*\.jsonc?$/;

/** The difference between two sets of files, by capability. A file that is part of none has the kind `file`. */
export function diffCapabilities(before: Map<string, Version>, after: Map<string, Version>): CapabilityChange[] {
  const paths = [...before.keys(), ...after.keys()];
  const changed = new Set(paths.filter((path) => !sameVersion(before.get(path), after.get(path))));
  const isExecutable = (file: string): boolean => after.get(file)?.mode === EXECUTABLE_MODE;
  const keyOf = ({ kind, name }: { kind: string; name: string }): string => `${kind} ${name}`;
  const [old, current] = [findCapabilities(before.keys()), findCapabilities(after.keys())];
  const existing = new Set(old.map(keyOf));
  const remaining = new Map(current.map((capability) => [keyOf(capability), capability.files]));
  const actionOf = (existed: boolean, remains: boolean): CapabilityChange["action"] =>
    existed ? (remains ? "update" : "remove") : "create";

  const changes = new Map<string, CapabilityChange>();
  const otherFiles = new Set(changed);
  for (const { kind, name, files } of [...old, ...current]) {
    if (!files.some((file) => changed.has(file))) continue;
    for (const file of files) otherFiles.delete(file);
    const key = keyOf({ kind, name });
    const left = remaining.get(key);
    const action = actionOf(existing.has(key), !!left);
    changes.set(key, { kind, name, action, runsCode: !!left && runsCode(kind, left, isExecutable) });
  }
  for (const name of otherFiles) {
    // Skills and plugins can call a script that lies beside them.
    const kind = kindAt(name);
    const isCode = after.has(name) && (kind ? runsCode(kind, [name], isExecutable) : SETTINGS.test(name));
    const action = actionOf(before.has(name), after.has(name));
    changes.set(keyOf({ kind: "file", name }), { kind: "file", name, action, runsCode: isCode });
  }
  return [...changes.values()].sort((a, b) => compareText(keyOf(a), keyOf(b)));
}

export async function capabilityChanges(store: Store, fromTree: string, toTree: string): Promise<CapabilityChange[]> {
  if (fromTree === toTree) return [];
  return diffCapabilities(
    ...(await Promise.all([filesThroughLinks(store, fromTree), filesThroughLinks(store, toTree)])),
  );
}
