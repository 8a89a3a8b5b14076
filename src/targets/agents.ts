import type { Capability } from "../capabilities/load.js";
import { listed } from "../common/text.js";
import { RUNTIME } from "../home/layout.js";
import { MEMORY_SERVER } from "./memory.js";
import { converter, generatedFile, itemOf, lacking, lost, ofKind, type Part } from "./output.js";
import { type Access, type Agent, accessOf, readAgent } from "./read/agent.js";
import { ruleName } from "./read/permission.js";
import { rulesFor, ruleText } from "./read/rule.js";
import type { TargetInput } from "./target.js";
import { slug, sourceOf } from "./text.js";

/** A sub-agent, ready to be written in a target's format. */
export interface SubAgent {
  capability: Capability;
  agent: Agent;
  access: Access;
  name: string;
  origin: string;
  /** With the agent's own rules. */
  prompt: string;
}

interface AgentFile {
  path: string;
  content: string;
  /** The keys of the source's front matter that it carries, besides the name, description and limits. */
  kept?: string[];
  /** It has the source's own lists of tools, so nothing of them is lost. */
  isExact?: boolean;
  /** The tools that the source denies, and that the target gives all the same. */
  unenforced?: string[];
}

/** Ends the prompt for a target whose sub-agents get nothing of the main agent's instructions. */
export const CONTEXT_POINTER = `Before you start, read \`${RUNTIME}/REGULATIONS.md\` in this folder or the nearest one above it that has it.`;

/** These change what an agent does, and each is in one agent's own terms. */
const OWN_KEYS = [
  "temperature",
  "top_p",
  "steps",
  "maxTurns",
  "skills",
  "hooks",
  "mcpServers",
  "mcp-servers",
  "handoffs",
];

export function ownRulesText(capabilities: Capability[], agent: Capability): string {
  return rulesFor(capabilities, agent)
    .map((rule) => `\n\n${ruleText(rule)}`)
    .join("");
}

/** An agent's own rules arrive in its file, or are lost with it. */
export function withOwnRules({ capabilities }: TargetInput, agent: Capability, part: Part): Part {
  const rules = rulesFor(capabilities, agent);
  if (rules.length === 0) return part;
  if (part.files)
    return { ...part, files: part.files.map((file) => ({ ...file, items: [agent, ...rules].map(itemOf) })) };
  const reason = `it belongs to the agent ${agent.name}, which is left out`;
  return { losses: [...(part.losses ?? []), ...rules.map((rule) => ({ ...itemOf(rule), reason }))] };
}

function names(rules: string[]): string {
  return listed([...new Set(rules)], 4);
}

/** Converts the sub-agents for a target that is not OpenCode. `write` may give the reason why one is left out. */
export function subAgents(
  title: string,
  write: (agent: SubAgent) => AgentFile | string,
): (input: TargetInput) => Part[] {
  const convert = converter((capability, ownRules: string, ...servers: string[]): Part => {
    const agent = readAgent(capability);
    if (typeof agent === "string") return lost(capability, agent);
    if (agent.isDisabled) return lost(capability, "its file disables it");
    if (agent.isPrimary) return lost(capability, `it is a primary agent, and ${title} starts with its own`);
    const [access, origin] = [accessOf(agent, servers), sourceOf(capability)];
    const prompt = (capability.body.trim() || agent.description) + ownRules;
    const file = write({ capability, agent, access, origin, prompt, name: slug(agent.name) });
    if (typeof file === "string") return lost(capability, file);

    const isDropped = (key: string): boolean => key in capability.frontMatter && !file.kept?.includes(key);
    const dropped = OWN_KEYS.filter(isDropped);
    const unenforced = [...access.unenforced.map(ruleName), ...(file.unenforced ?? [])];
    const withheld = file.unenforced ? [] : access.withheld.map(ruleName);
    const ofTools = [
      unenforced.length > 0 && `${title} cannot hold a sub-agent to its limits on ${names(unenforced)}`,
      withheld.length > 0 && `${title} cannot give a sub-agent a part of a tool, so it lacks ${names(withheld)}`,
      agent.unknownTools.length > 0 && `it lacks the tools ${listed(agent.unknownTools)}, which wopal cannot translate`,
    ];
    const losses = lacking(
      capability,
      ...(file.isExact ? [] : ofTools),
      isDropped("model") &&
        capability.frontMatter.model !== "inherit" &&
        `it runs on the model that ${title} uses, not its own`,
      dropped.length > 0 && `${title} does not get its ${dropped.join(", ")}`,
    );
    return { files: [generatedFile(capability, file.path, file.content)], losses };
  });
  return (input) =>
    ofKind(input, "agent").map((agent) =>
      withOwnRules(input, agent, convert(agent, ownRulesText(input.capabilities, agent), ...input.servers.keys())),
    );
}

export function isRestricted({ isClosed, deniedTools, deniedServers, deniedMemoryTools }: Access): boolean {
  return isClosed || [...deniedTools, ...deniedServers, ...deniedMemoryTools].length > 0;
}

/** The servers' tools that a sub-agent is given, as a target names them. `*` is every tool of a server. */
export function serverTools(
  { servers, memoryTools }: Access,
  name: (server: string, tool: string) => string,
): string[] {
  return [...servers.map((server) => name(server, "*")), ...memoryTools.map((tool) => name(MEMORY_SERVER, tool))];
}

/** A target's names for these tools. */
export function toolNames(table: Record<string, string[]>, tools: readonly string[]): string[] {
  return [...new Set(tools.flatMap((tool) => table[tool] ?? []))];
}
