// What a target gets for the space's memory: the server, a question before a write, and a hook that recalls.

import type { Server } from "../capabilities/server.js";
import { isJsonObject, type JsonObject } from "../common/json.js";
import { shellWord } from "../common/text.js";
import { LAUNCHER, launcherCommand } from "../home/launcher.js";
import { MEMORY_FOLDER } from "../home/layout.js";
import type { Part } from "./output.js";
import { matches, readPermission, rulesOf } from "./read/permission.js";
import type { TargetInput } from "./target.js";

export const MEMORY_SERVER = "wopal";
export const MEMORY_TOOLS = ["memory_search", "memory_recall", "memory_write"];
/** As a permission rule names it. */
export const WRITE_TOOL = `${MEMORY_SERVER}_memory_write`;

/** For the context. Agents that share a file of context get the same text, whether or not they have a hook. */
export const MEMORY_GUIDE =
  `This space has a memory, in \`${MEMORY_FOLDER}/\`. Unless entries were recalled beside the user's message, call ` +
  "`memory_search` before you start a task or solve a problem that may have come up before. To keep a lesson or a " +
  "preference, show the user its full text, and call `memory_write` after a yes.";

export function memoryServer(home: string, space: string): Server {
  const [command = "", ...args] = launcherCommand(home, space);
  return { command, args, env: {} };
}

/** The words that start a server, if it is the memory server and not one that the user gave its name. */
export function memoryCommand(server: Server | undefined): string[] | undefined {
  const words = server && "command" in server ? [server.command, ...server.args] : [];
  return words.some((word) => word.replaceAll("\\", "/").endsWith(LAUNCHER)) ? words : undefined;
}

export function hasMemory({ servers }: Pick<TargetInput, "servers">): boolean {
  return memoryCommand(servers.get(MEMORY_SERVER)) !== undefined;
}

/** The settings with a last rule that asks before a write, unless they deny it or have a rule for this server. */
export function withWriteQuestion(settings: JsonObject): JsonObject {
  const { permission = {} } = settings;
  const rules = readPermission(permission);
  if (typeof rules === "string") return settings;
  const deciding = rulesOf(rules, WRITE_TOOL).findLast(({ pattern }) => matches(pattern, "*"));
  if (deciding?.tool.startsWith(MEMORY_SERVER)) return settings;
  const isDenied = [deciding, rulesOf(rules, "memory_write").at(-1)].some((rule) => rule?.action === "deny");
  const own = isJsonObject(permission) ? permission : { "*": permission };
  return { ...settings, permission: { ...own, [WRITE_TOOL]: isDenied ? "deny" : "ask" } };
}

function hookKey(event: string, hook: JsonObject): Part {
  return { keys: [{ path: ["hooks", event], item: { hooks: [hook] }, items: [] }] };
}

function commandHook({ servers }: TargetInput): JsonObject | undefined {
  const words = memoryCommand(servers.get(MEMORY_SERVER));
  return words && { type: "command", command: [...words, "--hook"].map(shellWord).join(" ") };
}

/** A hook that runs `wopal mcp --hook` for each message. */
export function recallByCommand(input: TargetInput, event: string): Part {
  const hook = commandHook(input);
  return hook ? hookKey(event, hook) : {};
}

/** Copilot also runs Claude Code's hook, but takes nothing from an answer in that format. */
export function copilotRecall(input: TargetInput): Part {
  const hook = commandHook(input);
  if (!hook) return {};
  const content = `${JSON.stringify({ version: 1, hooks: { userPromptSubmitted: [hook] } }, null, 2)}\n`;
  return { files: [{ path: ".github/hooks/wopal-memory.json", policy: "managed", content, items: [] }] };
}

/**
 * Claude Code's hook calls the running server, which has its index and model loaded. Copilot reads the same file, and
 * refuses all of it if it has such a hook.
 */
export function claudeRecall(input: TargetInput, getsServer: boolean): Part {
  if (!getsServer || input.targets.includes("copilot")) return recallByCommand(input, "UserPromptSubmit");
  // biome-ignore lint/suspicious/noTemplateCurlyInString: Claude Code fills it in
  const hook = { type: "mcp_tool", server: MEMORY_SERVER, tool: "memory_recall", input: { message: "${prompt}" } };
  return hasMemory(input) ? hookKey("UserPromptSubmit", hook) : {};
}
