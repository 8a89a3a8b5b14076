import { lost, type Part, permissionParts } from "../output.js";
import { asksWithExceptions, type Limit, type PermissionRule, ruleName } from "../read/permission.js";
import type { Item, TargetInput } from "../target.js";
import { claudeHook } from "./hook.js";
import { absolutePattern } from "./paths.js";

/**
 * OpenCode's `*` also matches `/`. Claude Code's patterns are git's. One that starts with `//` is absolute, and any
 * other would match at every depth of the working directory, and nowhere above it.
 */
function pathPattern(input: TargetInput, pattern: string): string {
  const isInHome = /^(~|\$HOME)\//.test(pattern);
  const literalRoot = { ...input, root: input.root.replace(/[[\]]/g, "\\$&") };
  const whole = isInHome ? pattern.replace(/^\$HOME/, "~") : absolutePattern(literalRoot, pattern);
  const deep = whole
    .replace(/\/\*+$/, "/**")
    .replace(/^\*+\//, "/**/")
    .replace(/^\*+/, "/**/*");
  return isInHome ? deep : `/${deep}`;
}

/** In Claude Code a final ` *` also matches nothing only if it is the one wildcard. */
function commandPatterns(pattern: string): string[] {
  return /\*.* \*$/.test(pattern) ? [pattern, pattern.slice(0, -2)] : [pattern];
}

function rulesFor(input: TargetInput, { tool, pattern }: Limit, names: string[]): string[] {
  const server = [...input.servers.keys()].find((name) => tool.startsWith(`${name}_`));
  if (server) return pattern === "*" ? [`mcp__${server}__${tool.slice(server.length + 1)}`] : [];
  if (pattern === "*") return names;
  if (tool === "read" || tool === "edit") return [`${names[0]}(${pathPattern(input, pattern)})`];
  if (!["bash", "task", "skill"].includes(tool) || pattern.includes("?")) return [];
  return commandPatterns(pattern).map((text) => `${names[0]}(${text})`);
}

/** The keys of Claude Code's settings. `toolNames` has its names for each of OpenCode's tools. */
export function claudePermissions(input: TargetInput, toolNames: Record<string, string[]>): Part[] {
  const hooked = new Map<string, PermissionRule>();
  const items: Item[] = [];
  const parts = permissionParts(input, (limit, item) => {
    const { tool, pattern, action } = limit;
    if (tool === "external_directory" && action === "ask" && pattern === "*") return { native: [item] };
    // Claude Code has no `?`, and matches a command without its redirections.
    const isUnmatchable = tool === "bash" && /[?>]/.test(pattern);
    if (isUnmatchable || asksWithExceptions(limit) || (action === "ask" && hooked.has(ruleName(limit)))) {
      for (const rule of [limit, ...limit.narrower]) hooked.set(ruleName({ ...rule, tool }), { ...rule, tool });
      items.push(item);
      return { keepsExceptions: limit.narrower.length > 0 };
    }
    const rules = rulesFor(input, limit, toolNames[tool] ?? []);
    if (rules.length === 0) return lost(item, "Claude Code has no such rule");
    return { keys: rules.map((text) => ({ path: ["permissions", action], item: text, items: [item] })) };
  });
  return [...parts, claudeHook(input, [...hooked.values()], items)];
}
