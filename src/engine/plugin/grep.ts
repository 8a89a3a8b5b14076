import { relative, sep } from "node:path";
import { matches } from "../../targets/read/permission.js";

/** One of an agent's rules, as OpenCode lists them. */
export interface AgentRule {
  permission: string;
  pattern: string;
  action: string;
}

/**
 * OpenCode's grep ignores the rules for `read`. This takes from its output the files that the agent may not read unasked.
 * The output is a count, and then for each file its path with a colon and the indented lines that match.
 */
export function withoutUnreadableFiles(output: string, rules: AgentRule[], worktree: string): string {
  const forReading = rules.filter(({ permission }) => matches(permission, "read"));
  return output.replace(/^(\S.*):(?:\n {2}Line \d+: [^\n]*\n?)+/gm, (found, file: string) => {
    const path = relative(worktree, file).replaceAll(sep, "/");
    const action = forReading.findLast(({ pattern }) => matches(pattern, path))?.action ?? "ask";
    if (action === "allow") return found;
    const reason = action === "deny" ? "you may not read this file" : "use the read tool, which asks the user";
    return `${file}:\n  Refused: ${reason}.\n`;
  });
}
