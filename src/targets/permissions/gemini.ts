import type { JsonObject } from "../../common/json.js";
import { lost, type Part, permissionParts } from "../output.js";
import { asksWithExceptions, type Limit } from "../read/permission.js";
import type { Item, TargetInput } from "../target.js";
import { generatedNote, SETTINGS_ORIGIN } from "../text.js";
import { absolutePattern } from "./paths.js";

const POLICY = ".gemini/wopal-policy.toml";

/** Gemini matches a rule against the call's arguments as JSON, with a NUL between two. It refuses nested repeats. */
function jsonRegex(pattern: string): string {
  const source = JSON.stringify(pattern)
    .slice(1, -1)
    .replace(/[.+^${}()|[\]\\]/g, "\\$&");
  return source.replaceAll("?", ".").replace(/\*+/g, "[^\\x00]*");
}

function commandMatch(pattern: string): JsonObject {
  const commandRegex = pattern.endsWith(" *") ? `${jsonRegex(pattern.slice(0, -2))}[ "]` : `${jsonRegex(pattern)}"`;
  return { toolName: "run_shell_command", commandRegex };
}

/** The model may give a path as absolute or as relative. */
function pathRegex(input: TargetInput, pattern: string): string {
  const forms = new Set([
    absolutePattern(input, pattern),
    pattern,
    ...(pattern.startsWith("*") ? [] : [`./${pattern}`]),
  ]);
  return `"file_path":"(?:${[...forms].map(jsonRegex).join("|")})"`;
}

/** Which calls a rule covers, if Gemini can tell them from others. */
function policyMatch(input: TargetInput, { tool, pattern }: Limit, toolName: string[]): JsonObject | undefined {
  if (tool === "bash" && pattern !== "*") return commandMatch(pattern);
  if (pattern !== "*")
    return tool === "read" || tool === "edit" ? { toolName, argsPattern: pathRegex(input, pattern) } : undefined;
  if (toolName.length > 0) return { toolName };
  // Gemini misreads a server's name that has an underscore, and knows no wildcard but a whole `*`.
  const [, mcpName = "", ofServer] = /^([^_]+)_(\*|[^*?]+)$/.exec(tool) ?? [];
  return input.servers.has(mcpName) ? { mcpName, toolName: ofServer } : undefined;
}

/** An `ask` must not turn a denial into a question, so the user's own policies outrank it and plan mode goes without it. */
const DECISIONS = {
  deny: { decision: "deny", priority: 999 },
  ask: { decision: "ask_user", priority: 0, modes: ["default", "autoEdit", "yolo"] },
  // In every other mode Gemini asks about a command by itself, so this gives nothing that the user has not given.
  allow: { decision: "allow", modes: ["yolo"] },
};

/** The rules within one that asks, each outranking the one before it. */
function exceptionsOf({ narrower }: Limit): JsonObject[] {
  return narrower
    .filter(({ action }) => action !== "deny")
    .map(({ pattern, action }, index) => ({ ...commandMatch(pattern), ...DECISIONS[action], priority: index + 1 }));
}

/** JSON's texts, numbers and lists are TOML's too, but for DEL. The TOML library would slow every plan with this many tables. */
function policyText(rules: JsonObject[]): string {
  const line = ([key, value]: [string, unknown]): string =>
    `${key} = ${JSON.stringify(value).replaceAll("\x7f", "\\u007f")}\n`;
  const tables = rules.map((rule) => `\n[[rule]]\n${Object.entries(rule).map(line).join("")}`);
  return `# ${generatedNote(SETTINGS_ORIGIN)}\n${tables.join("")}`;
}

/** Gemini loads no `.gemini/policies` of a folder, but it does load the files that the folder's settings name. */
export function geminiPermissions(input: TargetInput, settings: string, toolNames: Record<string, string[]>): Part[] {
  const names: typeof toolNames = { ...toolNames, task: ["invoke_agent"], question: ["ask_user"] };
  const exceptions = new Map<unknown, JsonObject>();
  const [rules, items]: [JsonObject[], Item[]] = [[], []];
  const parts = permissionParts(input, (limit, item) => {
    const match = policyMatch(input, limit, names[limit.tool] ?? []);
    if (!match) return lost(item, "Gemini has rules only for commands, files and whole tools");
    if (input.isTracked(settings))
      return lost(item, `the repository tracks ${settings}, and wopal changes no tracked file`);
    rules.push({ ...match, ...DECISIONS[limit.action] });
    items.push(item);
    const keepsExceptions = asksWithExceptions(limit);
    for (const rule of keepsExceptions ? exceptionsOf(limit) : [])
      if (!exceptions.has(rule.commandRegex)) exceptions.set(rule.commandRegex, rule);
    return { keepsExceptions };
  });
  if (rules.length === 0) return parts;
  const content = policyText([...rules, ...exceptions.values()]);
  // Naming any path turns off the user's own folder of policies, so that is named too.
  const paths = ["~/.gemini/policies", POLICY];
  return [
    ...parts,
    { files: [{ path: POLICY, policy: "managed", content, origin: SETTINGS_ORIGIN, items }] },
    { keys: paths.map((item) => ({ path: ["policyPaths"], item, items: [] })) },
  ];
}
