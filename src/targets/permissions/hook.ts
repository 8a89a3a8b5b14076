// For the rules that an agent's own settings cannot express: a script that it runs before each call of a tool.

import { posix } from "node:path";
import type { JsonObject } from "../../common/json.js";
import { shellWord } from "../../common/text.js";
import { WRITE_TOOL } from "../memory.js";
import { lost, type Part, permissionParts } from "../output.js";
import { expressionOf, type PermissionRule, readPermission, ruleName, rulesOf } from "../read/permission.js";
import type { Item, TargetFile, TargetInput } from "../target.js";
import { generatedNote, SETTINGS_ORIGIN } from "../text.js";
import { absolutePattern } from "./paths.js";

/**
 * It answers `ask`, `deny` or nothing, and never `allow`: an exception only leaves the call to the agent's own settings.
 * It splits a command line without regard to quotes, and so errs towards asking.
 */
const SCRIPT = String.raw`
const call = JSON.parse(readFileSync(0, "utf8"));
const tool = { Bash: "bash", bash: "bash", view: "read", create: "edit", edit: "edit", apply_patch: "edit", "wopal-memory_write": "${WRITE_TOOL}" }[call.tool_name ?? call.toolName];
const given = call.tool_input ?? call.toolArgs ?? {};
const args = typeof given !== "string" ? given : given.startsWith("{") ? JSON.parse(given) : { input: given };

const lead = /^(\s*(do|then|else|elif|if|while|until|time|nohup|exec|!|\{|\w+=\S*)\s)*\s*/;
const commands = (line) => line.replaceAll("\\\n", " ").split(/[;&|\n()\x60]/).map((part) => part.replace(lead, "").trim());
const paths = () => [args.path ?? [], args.input?.match(/(?<=^\*\*\* [\w ]+: ).+/gm) ?? []].flat();
const subjects = tool === "bash" ? commands(args.command) : tool === "${WRITE_TOOL}" ? [""] : paths().map((path) => resolve(call.cwd, path).replaceAll("\\", "/"));

const deciding = subjects.map((subject) => RULES.findLast((rule) => rule.tool === tool && new RegExp(rule.test, "s").test(subject)));
const rule = deciding.find((found) => found?.action === "deny") ?? deciding.find((found) => found?.action === "ask");
if (rule) {
  const answer = { permissionDecision: rule.action, permissionDecisionReason: "This space has a rule for " + rule.name };
  console.log(JSON.stringify(call.tool_name ? { hookSpecificOutput: { hookEventName: "PreToolUse", ...answer } } : answer));
}
`;

function scriptFile(input: TargetInput, path: string, rules: PermissionRule[], items: Item[]): TargetFile {
  const lines = rules.map((rule) => {
    const { tool, pattern, action } = rule;
    const test = expressionOf(["bash", WRITE_TOOL].includes(tool) ? pattern : absolutePattern(input, pattern)).source;
    return `  ${JSON.stringify({ tool, test, action: action === "allow" ? undefined : action, name: ruleName(rule) })},\n`;
  });
  const imports = 'import { readFileSync } from "node:fs";\nimport { resolve } from "node:path";\n';
  const content = `// ${generatedNote(SETTINGS_ORIGIN)}\n${imports}\nconst RULES = [\n${lines.join("")}];\n${SCRIPT}`;
  return { path, policy: "managed", content, origin: SETTINGS_ORIGIN, items };
}

/** If the script cannot run, as without Node.js on PATH, the agent asks. */
function commandLine({ root, folder }: TargetInput, script: string, wrap: (answer: JsonObject) => JsonObject): string {
  const answer = wrap({ permissionDecision: "ask", permissionDecisionReason: `node could not run ${script}` });
  return `node ${shellWord(posix.join(root, folder, script))} || echo ${shellWord(JSON.stringify(answer))}`;
}

/** For the rules on commands that Claude Code's settings cannot hold. There an `ask` outranks every exception. */
export function claudeHook(input: TargetInput, rules: PermissionRule[], items: Item[]): Part {
  if (rules.length === 0) return {};
  const script = ".claude/wopal-permissions.mjs";
  const command = commandLine(input, script, (answer) => ({
    hookSpecificOutput: { hookEventName: "PreToolUse", ...answer },
  }));
  const item = { matcher: "Bash", hooks: [{ type: "command", command }] };
  return { files: [scriptFile(input, script, rules, [])], keys: [{ path: ["hooks", "PreToolUse"], item, items }] };
}

const COPILOT_TOOLS = ["bash", "read", "edit", WRITE_TOOL];

/** Copilot reads no permission rules from a folder, but it runs a trusted folder's hooks. */
export function copilotPermissions(input: TargetInput): Part[] {
  const items: Item[] = [];
  const parts = permissionParts(input, ({ tool }, item) => {
    if (!COPILOT_TOOLS.includes(tool)) return lost(item, "Copilot gets rules only for commands and for files");
    items.push(item);
    return { keepsExceptions: true };
  });
  const all = readPermission(input.settings.permission);
  if (items.length === 0 || typeof all === "string") return parts;
  const rules = COPILOT_TOOLS.flatMap((tool) => rulesOf(all, tool).map((rule) => ({ ...rule, tool })));
  const script = ".github/hooks/wopal-permissions.mjs";
  const hook = { type: "command", bash: commandLine(input, script, (answer) => answer) };
  const content = `${JSON.stringify({ version: 1, hooks: { preToolUse: [hook] } }, null, 2)}\n`;
  const path = ".github/hooks/wopal-permissions.json";
  const files: TargetFile[] = [
    scriptFile(input, script, rules, []),
    { path, policy: "managed", content, origin: SETTINGS_ORIGIN, items },
  ];
  return [...parts, { files }];
}
