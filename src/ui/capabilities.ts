import { KIND_NAMES } from "../capabilities/kinds.js";
import { plural } from "../common/text.js";
import type { CapabilityChange } from "../generated/plan.js";
import { safeLine } from "./layout.js";
import { paint, symbol } from "./style.js";

const ACTIONS = ["create", "update", "remove"] as const;
const MAX_NAMES = 3;

function names(capabilities: CapabilityChange[]): string {
  const noun = capabilities[0]?.kind === "mcp" ? "MCP server" : capabilities[0]?.kind;
  const kind = `${noun}${capabilities.length > 1 ? "s" : ""}`;
  return `${kind} ${capabilities.map(({ name }) => safeLine(name)).join(", ")}`;
}

/** For capabilities of one kind and action. */
function phrases(group: CapabilityChange[], kind: string, nameAll: boolean): string[] {
  const code = group.filter(({ runsCode }) => runsCode);
  const rest = group.filter(({ runsCode }) => !runsCode);
  const found: string[] = [];
  if (code.length > 0) found.push(`${names(code)} ${paint("yellow", code.length > 1 ? "(run code)" : "(runs code)")}`);
  if (rest.length > MAX_NAMES && !nameAll) found.push(plural(rest.length, code.length > 0 ? `other ${kind}` : kind));
  else if (rest.length > 0) found.push(names(rest));
  return found;
}

/** `+ skill pdf`, `~ 12 commands`. A long list becomes a count, but capabilities that run code are always named. */
export function capabilityPhrases(capabilities: CapabilityChange[], nameAll: boolean): string[] {
  return ACTIONS.flatMap((action) =>
    [...KIND_NAMES, "file"].flatMap((kind) => {
      const group = capabilities.filter((capability) => capability.action === action && capability.kind === kind);
      return phrases(group, kind, nameAll).map((phrase) => `${symbol(action)} ${phrase}`);
    }),
  );
}
