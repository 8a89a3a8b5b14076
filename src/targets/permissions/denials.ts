// In OpenCode the last rule that matches wins, and an ontology's rules come after the user's own.

import { isJsonObject, type JsonObject } from "../../common/json.js";
import { type Action, matches, type PermissionRule, readPermission, rulesOf } from "../read/permission.js";

function covering(rules: PermissionRule[], pattern: string): PermissionRule | undefined {
  return rules.findLast((rule) => matches(rule.pattern, pattern));
}

/** The patterns of one tool. An `allow` that is no exception to an `ask` is meant to override, and stays. */
function patternsOver(own: PermissionRule[], upper: PermissionRule[]): JsonObject {
  const asks = upper.filter(({ action }) => action === "ask");
  const result = new Map<string, Action>();
  for (const { pattern, action } of upper) {
    const isDenied = covering(asks, pattern) && covering(own, pattern)?.action === "deny";
    result.set(pattern, isDenied ? "deny" : action);
  }
  const putLast = (pattern: string, action: Action): void => {
    result.delete(pattern);
    result.set(pattern, action);
  };
  // A denial that is narrower than an `ask` must come after it, and what the user exempts from it still asks.
  for (const [index, { pattern, action }] of own.entries()) {
    const ask = covering(asks, pattern);
    if (action !== "deny" || !ask || result.get(ask.pattern) === "deny") continue;
    putLast(pattern, "deny");
    for (const later of own.slice(index + 1))
      if (later.action !== "deny" && matches(pattern, later.pattern)) putLast(later.pattern, "ask");
  }
  return Object.fromEntries(result);
}

/** These settings, changed so that no pattern that asks turns a `deny` of the user's `permission` into a question. */
export function withDenialsKept(permission: unknown, settings: JsonObject): JsonObject {
  const own = readPermission(permission);
  if (typeof own === "string" || !own.some(({ action }) => action === "deny") || !isJsonObject(settings.permission))
    return settings;
  const tools = Object.entries(settings.permission).map(([tool, patterns]) => {
    const upper = readPermission({ [tool]: patterns });
    if (!isJsonObject(patterns) || typeof upper === "string") return [tool, patterns];
    return [tool, patternsOver(rulesOf(own, tool), upper)];
  });
  return { ...settings, permission: Object.fromEntries(tools) };
}
