import { isJsonObject } from "../../common/json.js";
import { memoized } from "../../common/memo.js";

/** OpenCode's names for the tools that most agents have. `edit` also covers writing a new file. */
export const TOOLS = [
  "read",
  "grep",
  "glob",
  "edit",
  "bash",
  "webfetch",
  "websearch",
  "task",
  "skill",
  "todowrite",
  "question",
] as const;
export type Tool = (typeof TOOLS)[number];

export type Action = "allow" | "ask" | "deny";

/** One rule in OpenCode's format. `tool` and `pattern` may hold wildcards, and the last rule that matches wins. */
export interface PermissionRule {
  tool: string;
  pattern: string;
  action: Action;
}

/** What a pattern matches. */
export const expressionOf = memoized((wildcard: string) => {
  const source = wildcard.replace(/[.+^${}()|[\]\\]/g, "\\$&").replaceAll("?", ".");
  return new RegExp(`^${source.replace(/\*+/g, ".*").replace(/ \.\*$/, "( .*)?")}$`, "s");
});

/** As in OpenCode, `*` also matches `/`, and a final ` *` also matches nothing. */
export function matches(wildcard: string, text: string): boolean {
  return expressionOf(wildcard).test(text);
}

export function isAction(value: unknown): value is Action {
  return value === "allow" || value === "ask" || value === "deny";
}

/** The rules of a `permission` key, or why it is malformed. */
export function readPermission(permission: unknown): PermissionRule[] | string {
  const entriesOf = (value: unknown): [string, unknown][] =>
    Object.entries(isJsonObject(value) ? value : { "*": value });
  const rules = entriesOf(permission ?? {}).flatMap(([tool, patterns]) =>
    entriesOf(patterns).map(([pattern, action]) => ({ tool, pattern, action })),
  );
  const wrong = rules.find(({ action }) => !isAction(action));
  return wrong ? `the permission for "${wrong.tool}" is not allow, ask or deny` : (rules as PermissionRule[]);
}

/** {@link matches} for one pattern and many texts. Most lack its longest plain part, and need no expression. */
function matcher(wildcard: string): (text: string) => boolean {
  const [longest = ""] = wildcard.split(/ ?[*?]/).sort((a, b) => b.length - a.length);
  return (text) => text.includes(longest) && matches(wildcard, text);
}

/** The rules that decide about a tool, without those that a later one overrides entirely. */
export function rulesOf(rules: PermissionRule[], tool: string): PermissionRule[] {
  const own = rules.filter((rule) => matches(rule.tool, tool));
  const matchers = own.map(({ pattern }) => matcher(pattern));
  return own.filter(({ pattern }, index) => !matchers.slice(index + 1).some((covers) => covers(pattern)));
}

/** Whether some text could match both patterns, judging by what stands before the first wildcard and after the last. */
function mayOverlap(a: string, b: string): boolean {
  if (!/[*?]/.test(a) || !/[*?]/.test(b)) return matches(a, b) || matches(b, a);
  const [first, second] = [a.split(/[*?]/), b.split(/[*?]/)];
  const [startA = "", endA = "", startB = "", endB = ""] = [first[0], first.at(-1), second[0], second.at(-1)];
  return (startA.startsWith(startB) || startB.startsWith(startA)) && (endA.endsWith(endB) || endB.endsWith(endA));
}

/** An `ask` or `deny` rule for one tool. */
export interface Limit extends PermissionRule {
  action: "ask" | "deny";
  /** The later rules that loosen it for some of what it matches. */
  exceptions: PermissionRule[];
  /** The later rules that match only a part of what it does, in order: exceptions, and the exceptions to those. */
  narrower: PermissionRule[];
}

/** The `ask` and `deny` rules, with a wildcard over tools spelled out for each of {@link TOOLS}. */
export function limitsOf(rules: PermissionRule[]): Limit[] {
  const named = rules.map(({ tool }) => tool);
  const others = named.filter((tool) => tool === "*" || !TOOLS.some((known) => matches(tool, known)));
  return [...new Set([...TOOLS, ...others])].flatMap((tool) => {
    const isKnown = TOOLS.includes(tool as Tool);
    return rulesOf(rules, tool).flatMap(({ pattern, action, tool: written }, index, all) => {
      if (action === "allow" || (!isKnown && written !== tool)) return [];
      const isLooser = (later: PermissionRule): boolean => later.action !== "deny" && later.action !== action;
      const exceptions = all.slice(index + 1).filter((later) => isLooser(later) && mayOverlap(pattern, later.pattern));
      const covers = matcher(pattern);
      const narrower = all.slice(index + 1).filter((later) => covers(later.pattern));
      return { tool, pattern, action, exceptions, narrower };
    });
  });
}

/** Whether a rule asks about some commands, and exempts a part of them: `rm *`, but not `rm tmp/*`. */
export function asksWithExceptions({ tool, pattern, action, exceptions, narrower }: Limit): boolean {
  const isWithin = exceptions.some((exception) => narrower.includes(exception));
  return tool === "bash" && action === "ask" && pattern !== "*" && isWithin;
}

/** {@link limitsOf} a `permission` key, given as JSON, which many spaces share; or why it is malformed. */
export const limitsIn = memoized((json: string): Limit[] | string => {
  const rules = readPermission(JSON.parse(json));
  return typeof rules === "string" ? rules : limitsOf(rules);
});

/** `bash "touch *"`, or `webfetch` for the whole tool. */
export function ruleName({ tool, pattern }: PermissionRule): string {
  return pattern === "*" ? tool : `${tool} "${pattern}"`;
}
