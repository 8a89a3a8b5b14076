import { groupBy } from "../../common/text.js";
import { lost, type Part, permissionParts } from "../output.js";
import { asksWithExceptions, type PermissionRule } from "../read/permission.js";
import type { Item, TargetInput, TargetKey } from "../target.js";

/** These take an action, and no patterns. */
export const PLAIN_PERMISSIONS = ["webfetch", "websearch", "todowrite", "question", "doom_loop"];

/**
 * An exception is an allow here, and outranks the user's own rules. So only these are written, which lose no work:
 * deleting in the scratch folder, and unstaging.
 */
const HARMLESS = /^(rm (-\* )?\*\.wopal-space\/\.tmp\/\*|git restore --staged \*)$/;

function keysOf(rules: (PermissionRule & { items: Item[] })[]): TargetKey[] {
  return groupBy(rules, ({ tool }) => tool).flatMap((ofTool): TargetKey[] => {
    const [{ tool }] = ofTool;
    const isPlain = PLAIN_PERMISSIONS.includes(tool);
    if (isPlain || ofTool.some(({ pattern }) => pattern === "*"))
      return ofTool.map(({ pattern, action, items }) => ({
        path: ["permission", tool, ...(isPlain ? [] : [pattern])],
        value: action,
        items,
      }));
    // Under `bash`, these would replace the user's own `bash: ask`. `bash*` matches the same tool, and is a new key.
    const value = Object.fromEntries(ofTool.map(({ pattern, action }) => [pattern, action]));
    return [{ path: ["permission", `${tool}*`], value, items: ofTool.flatMap(({ items }) => items) }];
  });
}

/** The keys of OpenCode's settings, in the order of the rules. */
export function openCodePermissions(input: TargetInput): Part[] {
  const rules = new Map<string, PermissionRule & { items: Item[] }>();
  const add = (rule: PermissionRule, items: Item[]): unknown =>
    rules.set(`${rule.tool} ${rule.pattern}`, { ...rule, items });
  const parts = permissionParts(input, (limit, item) => {
    const { tool, narrower, exceptions } = limit;
    // Written without the allows that follow it, a rule for `*` would cover the tools that these exempt.
    if (tool === "*") return lost(item, "it applies to OpenCode's own tools, but not to those of servers");
    add(limit, [item]);
    const keepsExceptions =
      asksWithExceptions(limit) &&
      [...narrower, ...exceptions].every(({ pattern, action }) => action !== "allow" || HARMLESS.test(pattern));
    if (keepsExceptions) for (const rule of narrower) add({ ...rule, tool }, []);
    return { keepsExceptions };
  });
  return [...parts, { keys: keysOf([...rules.values()]) }];
}
