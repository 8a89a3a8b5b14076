import { posix } from "node:path";
import { textField } from "../capabilities/front-matter.js";
import type { Capability } from "../capabilities/load.js";
import type { JsonObject } from "../common/json.js";
import { ancestorsOf } from "../common/paths.js";
import { AGENTS_FILE } from "../home/layout.js";
import { type SubAgent, subAgents, toolNames } from "./agents.js";
import {
  commandPath,
  commandsAsSkills,
  droppedKeyLosses,
  lastArgumentLoss,
  withNumberedArguments,
} from "./commands.js";
import { contextFile, contextItem, inlined, scopeIn, splitContext } from "./context.js";
import { claudeRecall, MEMORY_SERVER } from "./memory.js";
import { converter, generatedFile, itemOf, keysIn, lost, outputOf, type Part, serverKeys } from "./output.js";
import { claudePermissions } from "./permissions/claude.js";
import { toolList } from "./read/agent.js";
import { readCommand } from "./read/command.js";
import { rulesFor } from "./read/rule.js";
import { jsonServer } from "./servers.js";
import { skillLinks } from "./skills.js";
import type { Target, TargetInput, TargetKey } from "./target.js";
import { markdownFile, ruleSlug, sourceOf } from "./text.js";

const TITLE = "Claude Code";
/** Claude Code writes to this file too. */
const SETTINGS = ".claude/settings.local.json";
export const MCP_FILE = ".mcp.json";

const TOOL_NAMES: Record<string, string[]> = {
  read: ["Read"],
  grep: ["Grep"],
  glob: ["Glob"],
  edit: ["Edit", "Write", "NotebookEdit"],
  bash: ["Bash", "PowerShell", "Monitor"],
  webfetch: ["WebFetch"],
  websearch: ["WebSearch"],
  task: ["Agent"],
  skill: ["Skill"],
  todowrite: ["TodoWrite"],
  question: ["AskUserQuestion"],
};

/** Its models by their short name, or by their id with or without OpenCode's prefix. */
function modelOf({ frontMatter }: Capability): string | undefined {
  return /^(?:anthropic\/)?(sonnet|opus|haiku|inherit|claude-[\w-]+)$/.exec(textField(frontMatter, "model") ?? "")?.[1];
}

/** The lists of an agent that is written for Claude Code, whose tools have capitals. */
function ownToolLists({ capability, agent }: SubAgent): JsonObject | undefined {
  const { tools, disallowedTools, permission, permissionMode } = capability.frontMatter;
  const [given, denied] = [toolList(tools), toolList(disallowedTools)];
  const isOwn = [...(given ?? []), ...(denied ?? [])].every((name) => /^([A-Z]|mcp__)/.test(name));
  if (!agent.hasToolLists || !isOwn || permission || permissionMode === "plan" || (tools && !given)) return undefined;
  return { tools: given?.length ? given.join(", ") : given, disallowedTools: denied?.join(", ") };
}

function toolLists({ access }: SubAgent): JsonObject {
  const { isClosed, tools, servers, deniedTools, deniedServers, memoryTools, deniedMemoryTools } = access;
  const ofMemory = (tool: string): string => `${MEMORY_SERVER}__${tool}`;
  const list = (known: string[], mcp: string[]): string =>
    [...toolNames(TOOL_NAMES, known), ...mcp.map((server) => `mcp__${server}`)].join(", ");
  return isClosed
    ? { tools: list(tools, [...servers, ...memoryTools.map(ofMemory)]) || [] }
    : { disallowedTools: list(deniedTools, [...deniedServers, ...deniedMemoryTools.map(ofMemory)]) || undefined };
}

const agents = subAgents(TITLE, (subAgent) => {
  const { capability, agent, name, origin, prompt } = subAgent;
  const own = ownToolLists(subAgent);
  const { skills, maxTurns } = capability.frontMatter;
  const model = modelOf(capability);
  const fields = { name, description: agent.description, ...(own ?? toolLists(subAgent)), model, skills, maxTurns };
  const kept = ["skills", "maxTurns", ...(model ? ["model"] : [])];
  return { path: `.claude/agents/${name}.md`, content: markdownFile(origin, fields, prompt), kept, isExact: !!own };
});

export const claudeCommand = converter((capability): Part => {
  const command = readCommand(capability);
  const { "argument-hint": hint, "disable-model-invocation": isManual } = capability.frontMatter;
  const model = modelOf(capability);
  const fields = {
    description: command.description,
    "argument-hint": hint,
    "disable-model-invocation": isManual,
    model,
  };
  const prompt = withNumberedArguments(command);
  const path = `.claude/commands/${commandPath(command)}.md`;
  return {
    files: [generatedFile(capability, path, markdownFile(sourceOf(capability), fields, prompt))],
    losses: [...droppedKeyLosses(TITLE, capability, model ? ["model"] : []), ...lastArgumentLoss(TITLE, capability)],
  };
});

const rule = converter((capability, folder: string): Part => {
  const scope = scopeIn(folder, capability);
  const content = markdownFile(sourceOf(capability), { paths: scope.length > 0 ? scope : undefined }, capability.body);
  const path = `.claude/rules/wopal.${ruleSlug(capability)}.md`;
  return { files: [generatedFile(capability, path, content)] };
});

/** A repository needs its own copy for scoped rules and for Copilot, and can have one only if it can hide the root's. */
export function hasOwnRules({ folder, isTracked }: TargetInput): boolean {
  return !folder || !isTracked(SETTINGS);
}

/** Any CLAUDE.md turns off the reading of AGENTS.md. At the root, it may import that file or be a link to it. */
function seesAgentsFile(input: TargetInput): boolean {
  const { folder, readText, isTracked } = input;
  const [[agents]] = splitContext(input);
  const atRoot = readText?.("CLAUDE.md");
  if (atRoot !== undefined && (atRoot === agents?.text || (!folder && atRoot.includes(`@${AGENTS_FILE}`)))) return true;
  const hasOwn = (name: string): boolean => isTracked(name) || readText?.(posix.join(folder, name)) !== undefined;
  return atRoot === undefined && !["CLAUDE.md", ".claude/CLAUDE.md"].some(hasOwn);
}

/** Whether the root's AGENTS.md is in the context file. At the root Copilot would then get it twice. */
export function inlinesAgentsFile(input: TargetInput): boolean {
  return !seesAgentsFile(input) && (!!input.folder || !input.targets.includes("copilot"));
}

/** The context and the rules, which Copilot reads too. They are never in a CLAUDE.md, which would hide every AGENTS.md. */
export function claudeRules(input: TargetInput): Part[] {
  const files = inlinesAgentsFile(input) ? input.context : splitContext(input)[1];
  const rules = rulesFor(input.capabilities).map((found) => rule(found, input.folder));
  return [contextFile(".claude/rules/wopal.md", inlined(input, files)), ...rules];
}

function instructions(input: TargetInput): Part[] {
  const [agentsFile, others] = splitContext(input);
  const reason = `${TITLE} reads no AGENTS.md beside a CLAUDE.md: add the line @AGENTS.md to that file`;
  const unlisted = agentsFile
    .map(contextItem)
    .map((item) => (seesAgentsFile(input) ? { native: [item] } : lost(item, reason)));
  if (hasOwnRules(input)) return [...claudeRules(input), ...(inlinesAgentsFile(input) ? [] : unlisted)];
  return [{ native: [...others.map(contextItem), ...rulesFor(input.capabilities).map(itemOf)] }, ...unlisted];
}

/** Claude Code loads the rules of the folders above at the start, and those of a folder below once it reads a file there. */
function otherCopies({ root, folder }: TargetInput): Part {
  const literal = (inner: string): string => posix.join(root, inner).replace(/[*?[\]{}()!+@|]/g, "\\$&");
  const above = folder ? ["", ...ancestorsOf(folder)].map(literal) : [];
  const keys = [...above, `${literal(folder)}/*/**`].map(
    (place): TargetKey => ({ path: ["claudeMdExcludes"], item: `${place}/.claude/rules/wopal.*md`, items: [] }),
  );
  return { keys };
}

/** The servers, in the file that Copilot reads too. */
export function mcpFile(input: TargetInput): Part[] {
  return keysIn(MCP_FILE, "json", serverKeys(input, "mcpServers", jsonServer));
}

export const claude: Target = (input) => {
  const { folder, servers, isTracked } = input;
  // In a repository Claude Code also reads the root's file.
  const inherited: Part = { native: [...servers.keys()].map((name) => ({ kind: "mcp", name })) };
  const recall = claudeRecall(input, !!folder || !isTracked(MCP_FILE));
  const prompts = ["whether you trust this folder", ...(servers.size > 0 ? ["whether to use each MCP server"] : [])];
  return outputOf(input, [
    ...instructions(input),
    ...skillLinks(input, ".claude/skills"),
    ...agents(input),
    ...commandsAsSkills(input, claudeCommand, ":"),
    ...(folder && isTracked(MCP_FILE) ? [inherited] : mcpFile(input)),
    ...keysIn(SETTINGS, "json", [otherCopies(input), ...claudePermissions(input, TOOL_NAMES), recall]),
    { prompts },
  ]);
};
