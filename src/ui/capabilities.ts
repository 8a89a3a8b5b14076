import { groupBy, listed, plural } from "../common/text.js";
import type { CapabilityChange } from "../generated/plan.js";
import { safeLine } from "./layout.js";
import { paint, symbol } from "./style.js";

const ACTIONS = ["create", "update", "remove"];
/** What steers an agent comes first, and is named. A longer list of the other kinds becomes a count. */
const NAMED_KINDS = ["rule", "agent", "skill", "mcp"];
const KIND_ORDER = [...NAMED_KINDS, "plugin", "command", "file"];
const MOST_NAMED = 20;
const MOST_NAMED_OF_OTHER_KINDS = 3;
const DOCUMENT = /\.(md|mdx|markdown|txt|rst|adoc|pdf)$/i;

export function nounOf({ kind, name }: CapabilityChange): string {
  if (kind === "file" && DOCUMENT.test(name)) return "document";
  return kind === "mcp" ? "MCP server" : kind;
}

export function inOrderOfImportance(capabilities: CapabilityChange[]): CapabilityChange[] {
  const rank = (one: CapabilityChange): number =>
    nounOf(one) === "document" ? KIND_ORDER.length : KIND_ORDER.indexOf(one.kind);
  return groupBy(capabilities, (one) => `${rank(one)} ${one.action}`)
    .sort(([a], [b]) => rank(a) - rank(b) || ACTIONS.indexOf(a.action) - ACTIONS.indexOf(b.action))
    .flat();
}

/** For capabilities of one kind and action. */
function phrases(group: [CapabilityChange, ...CapabilityChange[]], nameAll: boolean): string[] {
  const [{ kind }, noun] = [group[0], nounOf(group[0])];
  const named = (some: CapabilityChange[], limit = some.length): string =>
    `${noun}${some.length > 1 ? "s" : ""} ${safeLine(
      listed(
        some.map(({ name }) => name),
        limit,
      ),
    )}`;
  const code = group.filter(({ runsCode }) => runsCode);
  const rest = group.filter(({ runsCode }) => !runsCode);
  const found: string[] = [];
  if (code.length > 0) found.push(`${named(code)} ${paint("yellow", code.length > 1 ? "(run code)" : "(runs code)")}`);
  if (rest.length === 0) return found;
  if (nameAll || rest.length <= MOST_NAMED_OF_OTHER_KINDS) return [...found, named(rest)];
  if (NAMED_KINDS.includes(kind)) return [...found, named(rest, MOST_NAMED)];
  return [...found, plural(rest.length, code.length > 0 ? `other ${noun}` : noun)];
}

/** `+ skill pdf`, `~ 12 documents`. Capabilities that run code are always named. */
export function capabilityPhrases(capabilities: CapabilityChange[], nameAll: boolean): string[] {
  return groupBy(inOrderOfImportance(capabilities), (one) => `${one.action} ${nounOf(one)}`).flatMap((group) =>
    phrases(group, nameAll).map((phrase) => `${symbol(group[0].action)} ${phrase}`),
  );
}
