import type { Capability } from "../capabilities/load.js";
import type { JsonObject } from "../common/json.js";
import type { TargetName } from "../generated/manifest.js";
import { claude } from "./claude.js";
import { codex } from "./codex.js";
import { copilot } from "./copilot.js";
import { gemini } from "./gemini.js";
import { opencode } from "./opencode.js";
import { readAgent } from "./read/agent.js";
import { rulesFor } from "./read/rule.js";
import { readServer, serversInSettings } from "./servers.js";
import type { Target } from "./target.js";

export const TARGETS: Record<TargetName, Target> = {
  claude,
  codex,
  opencode,
  copilot,
  gemini,
};

/** In the order in which their files are written. */
export const TARGET_NAMES = Object.keys(TARGETS) as TargetName[];

interface Unreadable {
  /** From the ontology's root. */
  file: string;
  reason: string;
}

function problemOf(capability: Capability): string | undefined {
  if (capability.error) return capability.error;
  const read =
    capability.kind === "agent" ? readAgent(capability) : capability.kind === "mcp" && readServer(capability);
  return typeof read === "string" ? read : undefined;
}

/** Sets aside the capabilities that cannot be read. With `settings`, it also names their malformed servers. */
export function readable<Found extends Capability>(
  all: Found[],
  settings: JsonObject = {},
): { capabilities: Found[]; unreadable: Unreadable[] } {
  const reasons = new Map(all.map((capability) => [capability as Capability, problemOf(capability)]));
  // Without their agent, its rules would count as rules for every agent.
  for (const agent of all.filter((found) => found.kind === "agent" && reasons.get(found)))
    for (const rule of rulesFor(all, agent))
      reasons.set(rule, `it belongs to the agent ${agent.name}, which cannot be read`);
  const files = [...reasons].flatMap(([{ entry, path }, reason]) => (reason ? { file: entry ?? path, reason } : []));
  const servers = serversInSettings(settings).flatMap(([name, server]) =>
    typeof server === "string" ? { file: "config/settings.jsonc", reason: `the server "${name}": ${server}` } : [],
  );
  return { capabilities: all.filter((capability) => !reasons.get(capability)), unreadable: [...files, ...servers] };
}
