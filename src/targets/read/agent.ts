import { textField } from "../../capabilities/front-matter.js";
import type { Capability } from "../../capabilities/load.js";
import { isTextList } from "../../capabilities/server.js";
import { isJsonObject } from "../../common/json.js";
import { perObject } from "../../common/memo.js";
import { MEMORY_SERVER, MEMORY_TOOLS } from "../memory.js";
import { matches, type PermissionRule, readPermission, rulesOf, TOOLS, type Tool } from "./permission.js";

/** An agent, whichever of OpenCode, Claude Code and Copilot it was written for. */
export interface Agent {
  name: string;
  description: string;
  isPrimary: boolean;
  isDisabled: boolean;
  /** Its limits, in OpenCode's format. */
  rules: PermissionRule[];
  /** Its `tools` or `disallowedTools` are lists of names, which OpenCode does not read. */
  hasToolLists: boolean;
  /** The names in its `tools` that are none of {@link TOOLS} and no MCP tool. */
  unknownTools: string[];
}

/** Claude Code's and Copilot's names, in lower case. */
const ALIASES: Record<Tool, string[]> = {
  read: ["read", "view", "notebookread", "readfile"],
  grep: ["grep", "search", "codebase", "textsearch"],
  glob: ["glob", "ls", "search", "codebase", "filesearch"],
  edit: ["edit", "write", "multiedit", "notebookedit", "create", "editfiles", "createfile", "patch"],
  bash: ["bash", "shell", "execute", "powershell", "runcommands", "runinterminal"],
  webfetch: ["webfetch", "web", "fetch", "web_fetch"],
  websearch: ["websearch", "web", "web_search"],
  task: ["task", "agent", "custom-agent", "runsubagent"],
  skill: ["skill"],
  todowrite: ["todowrite", "todo", "todos"],
  question: ["question", "askuserquestion", "ask_user"],
};

function toolsCalled(name: string): Tool[] {
  return TOOLS.filter((tool) => ALIASES[tool]?.includes(name.toLowerCase()));
}

/** `Read, Bash(git add, git diff)` or a list. Undefined for any other value. */
export function toolList(value: unknown): string[] | undefined {
  if (typeof value === "string") return value.match(/[^\s,(]+(?:\([^)]*\))?/g) ?? [];
  return isTextList(value) ? value : undefined;
}

/** `Bash(git diff:*)`, `mcp__github__search`, Copilot's `github/*`, or its `edit/editFiles`, a tool of a set. */
function rulesForName(written: string, action: "allow" | "deny"): PermissionRule[] {
  const [, name = written, argument = "*"] = /^([^(]+)\((.*)\)$/s.exec(written) ?? [];
  const pattern = argument.replace(/:\*$/, " *");
  if (name === "*") return [{ tool: "*", pattern, action }];
  const [, server, tool = "*"] = /^mcp__(.+?)(?:__(.+))?$/.exec(name) ?? /^([^/]+)\/(.+)$/.exec(name) ?? [];
  if (server && toolsCalled(server).length === 0) return [{ tool: `${server}_${tool}`, pattern, action }];
  return toolsCalled(server ? tool : name).map((known) => ({ tool: known, pattern, action }));
}

function rulesOfTools(tools: unknown): PermissionRule[] | string {
  if (tools === undefined || tools === null) return [];
  const names = toolList(tools);
  if (names)
    return [{ tool: "*", pattern: "*", action: "deny" }, ...names.flatMap((name) => rulesForName(name, "allow"))];
  if (!isJsonObject(tools) || Object.values(tools).some((value) => typeof value !== "boolean"))
    return "tools is neither a list of names nor a map of names to true or false";
  return Object.entries(tools).map(([name, isOn]) => ({
    tool: toolsCalled(name)[0] ?? name,
    pattern: "*",
    action: isOn ? "allow" : "deny",
  }));
}

const KEY_TYPES = { temperature: "number", top_p: "number", steps: "number", hidden: "boolean", disable: "boolean" };

/** The agent, or why it cannot be read. */
export const readAgent = perObject(({ name: path, frontMatter }: Capability): Agent | string => {
  const { tools, permission, mode, disable, permissionMode } = frontMatter;
  const disallowed = toolList(frontMatter.disallowedTools ?? []);
  const [listed, permitted] = [rulesOfTools(tools), readPermission(permission)];
  if (typeof listed === "string") return listed;
  if (typeof permitted === "string") return permitted;
  if (!disallowed) return "disallowedTools is not a list of names";
  // OpenCode refuses to start on any of these.
  if (![undefined, "primary", "subagent", "all"].includes(mode as string))
    return "mode is not primary, subagent or all";
  const mistyped = Object.entries(KEY_TYPES).find(
    ([key, type]) => key in frontMatter && typeof frontMatter[key] !== type,
  );
  if (mistyped) return `${mistyped[0]} is not a ${mistyped[1]}`;
  const denied = [...disallowed, ...(permissionMode === "plan" ? ["Edit", "Bash"] : [])];
  const name = textField(frontMatter, "name") ?? path.replace(/\.agent$/, "");
  return {
    name,
    description: textField(frontMatter, "description") ?? name,
    isPrimary: mode === "primary",
    isDisabled: disable === true,
    rules: [...listed, ...permitted, ...denied.flatMap((tool) => rulesForName(tool, "deny"))],
    hasToolLists: toolList(tools) !== undefined || denied.length > 0,
    unknownTools: (toolList(tools) ?? []).filter((tool) => rulesForName(tool, "allow").length === 0),
  };
});

/** What an agent may use, for a target that can only give or withhold a whole tool or server. */
export interface Access {
  tools: Tool[];
  servers: string[];
  deniedTools: Tool[];
  deniedServers: string[];
  /** Where it may use only some of the memory server's tools, that server is in neither list, and these name them. */
  memoryTools: string[];
  deniedMemoryTools: string[];
  /** It has nothing but `tools` and `servers`. */
  isClosed: boolean;
  /** The limits on what it is given, which such a target does not hold it to. */
  unenforced: PermissionRule[];
  /** The parts that it may use of what is withheld. */
  withheld: PermissionRule[];
}

export function accessOf({ rules }: Agent, servers: string[]): Access {
  const [unenforced, withheld]: [PermissionRule[], PermissionRule[]] = [[], []];
  const isGiven = (deciding: PermissionRule[], isDenied: boolean): boolean => {
    if (isDenied) withheld.push(...deciding.filter(({ action }) => action !== "deny"));
    else unenforced.push(...deciding.filter(({ action }) => action !== "allow"));
    return !isDenied;
  };
  const deniesAll = ({ pattern, action }: PermissionRule): boolean => action === "deny" && matches(pattern, "*");
  const hasTool = (tool: string): boolean => {
    const deciding = rulesOf(rules, tool).map((rule) => ({ ...rule, tool }));
    return isGiven(deciding, deciding.some(deniesAll));
  };
  const hasServer = (server: string): boolean => {
    const named = rules.map(({ tool }) => tool).filter((tool) => tool.startsWith(`${server}_`));
    const deciding = [...new Set([`${server}_*`, ...named])].flatMap((tool) => rulesOf(rules, tool));
    return isGiven(deciding, deciding.some(deniesAll));
  };
  const tools = TOOLS.filter(hasTool);
  // A rule may name a tool as the starter's plugin does. An agent that may not edit may not write to memory.
  const hasMemoryTool = (tool: string): boolean => {
    const name = `${MEMORY_SERVER}_${tool}`;
    const named = rules.map((rule) => (matches(rule.tool, tool) ? { ...rule, tool: name } : rule));
    return !rulesOf(named, name).some(deniesAll) && (tool !== "memory_write" || tools.includes("edit"));
  };
  const memoryTools = servers.includes(MEMORY_SERVER) ? MEMORY_TOOLS.filter(hasMemoryTool) : [];
  const isPartial = memoryTools.length > 0 && memoryTools.length < MEMORY_TOOLS.length;
  const whole = servers.filter((server) => server !== MEMORY_SERVER || !isPartial);
  const given = whole.filter((server) => (server === MEMORY_SERVER ? memoryTools.length > 0 : hasServer(server)));
  unenforced.push(...rulesOf(rules, "external_directory").filter(({ action }) => action === "deny"));
  return {
    tools,
    servers: given,
    deniedTools: TOOLS.filter((tool) => !tools.includes(tool)),
    deniedServers: whole.filter((server) => !given.includes(server)),
    memoryTools: isPartial ? memoryTools : [],
    deniedMemoryTools: isPartial ? MEMORY_TOOLS.filter((tool) => !memoryTools.includes(tool)) : [],
    isClosed: rulesOf(rules, "*").some(deniesAll),
    unenforced: unenforced.filter(({ tool }) => tool !== "*"),
    withheld,
  };
}
