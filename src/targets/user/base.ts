// The base in an agent's user folder: what the target writes for a space, at the paths of that folder.

import { join } from "node:path";
import type { Capability } from "../../capabilities/load.js";
import { referenceOf } from "../../capabilities/references.js";
import type { Server } from "../../capabilities/server.js";
import type { TargetName } from "../../generated/manifest.js";
import { TARGETS } from "../index.js";
import { rulesFor } from "../read/rule.js";
import type { Item, TargetFile, TargetKey, TargetOutput } from "../target.js";
import type { UserFolder } from "./folders.js";

export interface Base {
  /** Where the ontology's main is checked out. */
  checkout: string;
  capabilities: Capability[];
  servers: Map<string, Server>;
}

/**
 * A target's output for an agent that has some items already. Those count as native. A rule may be inlined with others,
 * so it is taken out of the input; the rest stay in it, since a sub-agent's tools depend on all servers.
 */
export function outputWithout(
  run: (capabilities: Capability[]) => TargetOutput,
  capabilities: Capability[],
  present: Item[],
): TargetOutput {
  if (present.length === 0) return run(capabilities);
  const keys = new Set(present.map(referenceOf));
  const isPresent = (item: Item): boolean => keys.has(referenceOf(item));
  const rules = rulesFor(capabilities).filter(isPresent);
  const output = run(capabilities.filter((capability) => !rules.includes(capability)));
  const isNeeded = ({ items: [item] }: { items: Item[] }): boolean => !item || !isPresent(item);
  const files = output.files.flatMap((file): TargetFile[] => {
    if (!("keys" in file)) return isNeeded(file) ? [file] : [];
    const needed = file.keys.filter(isNeeded);
    return needed.length > 0 ? [{ ...file, keys: needed }] : [];
  });
  const native = [...(output.native ?? []), ...present.map(({ kind, name }) => ({ kind, name }))];
  return { ...output, files, native, losses: output.losses.filter((loss) => !isPresent(loss)) };
}

/** Gemini looks for a context file's name in the user folder, and then in every folder of a project. */
const GEMINI_CONTEXT = { inSpace: ".gemini/wopal.md", inUserFolder: "wopal-base.md" };

function movedKey(key: TargetKey): TargetKey {
  return "item" in key && key.item === GEMINI_CONTEXT.inSpace ? { ...key, item: GEMINI_CONTEXT.inUserFolder } : key;
}

/** What an agent's user folder gets of the base, at absolute paths. It has the items of `present` already. */
export function userOutput(name: TargetName, folder: UserFolder, base: Base, present: Item[]): TargetOutput {
  const { checkout, servers } = base;
  const input = { root: "", folder: "", targets: [name], context: [], servers, settings: {}, isTracked: () => false };
  const capabilities = base.capabilities.map((capability) => ({ ...capability, checkout }));
  const output = outputWithout((kept) => TARGETS[name]({ ...input, capabilities: kept }), capabilities, present);
  const hasGeminiContext = output.files.some(({ path }) => path === GEMINI_CONTEXT.inSpace);

  const files = output.files.flatMap((file): TargetFile[] => {
    if ("keys" in file) {
      // The keys that carry nothing are about a space's own files.
      const keys = file.keys.filter(
        ({ items, path }) => items.length > 0 || (hasGeminiContext && path[0] === "context"),
      );
      return keys.length > 0 ? [{ ...file, path: folder.settings.path, keys: keys.map(movedKey), mode: 0o600 }] : [];
    }
    // Below the dot-folder, a project and the user folder are laid out alike.
    const inner =
      file.path === GEMINI_CONTEXT.inSpace ? GEMINI_CONTEXT.inUserFolder : file.path.replace(/^[^/]+\//, "");
    const path = join(folder.root, inner);
    if (!("link" in file)) return [{ ...file, path }];
    const skill = capabilities.find((found) => file.items.some((item) => referenceOf(item) === referenceOf(found)));
    return skill ? [{ ...file, path, link: join(checkout, skill.path) }] : [];
  });
  return { ...output, files, prompts: [] };
}
