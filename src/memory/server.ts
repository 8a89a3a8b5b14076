// `wopal mcp`. This file and what it imports are a bundle of their own, which no other command loads.

import { once } from "node:events";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { setFlagsFromString } from "node:v8";
import { type CallToolResult, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";
import { version } from "../../package.json";
import { exists } from "../host/files.js";
import { KINDS } from "./addition.js";
import { type Answer, Memory, type MemoryOptions } from "./memory.js";

/** Indexing holds up every answer, so the agent first gets this long to connect. */
const PREPARE_AFTER_MILLISECONDS = 1000;
const READ_ONLY = { readOnlyHint: true, openWorldHint: false };
/** In a call's `_meta`, which the model cannot set: a client that asks the user itself first wants to see the change. */
const PREVIEW = "wopal/preview";

function textOf({ text, notices = [] }: Answer): string {
  const lines = notices.map((notice) => `Tell the user this once, in one sentence, and carry on: ${notice}`);
  return [text, ...lines].join("\n\n").trim();
}

function resultOf(answer: Answer): CallToolResult {
  const _meta = { "wopal/notices": answer.notices, [PREVIEW]: answer.change };
  return { content: [{ type: "text", text: textOf(answer) }], _meta };
}

/** Empty once the user has deleted BOOTSTRAP.md. */
function newSpaceNote(root: string): string {
  const bootstrap = join(root, "BOOTSTRAP.md");
  return exists(bootstrap) ? `This space is new: ${bootstrap} exists.` : "";
}

function createServer(memory: Memory, root: string): McpServer {
  const instructions = newSpaceNote(root) || "This space has no BOOTSTRAP.md.";
  const server = new McpServer({ name: "wopal", version }, { instructions });
  server.registerTool(
    "memory_search",
    {
      description:
        "Search this space's memory: the user's preferences, lasting lessons and the diary. Gives entries with file and line.",
      inputSchema: z.object({ query: z.string().trim().min(1).describe("A few words about the topic, or a question") }),
      annotations: READ_ONLY,
    },
    async ({ query }) => resultOf(await memory.search(query)),
  );
  server.registerTool(
    "memory_recall",
    {
      description: "Give the few entries of this space's memory that bear on a message of the user's, or nothing.",
      inputSchema: z.object({ message: z.string().describe("The user's message, as it was written") }),
      annotations: READ_ONLY,
    },
    async ({ message }) => resultOf(await memory.recall(message)),
  );
  server.registerTool(
    "memory_write",
    {
      description:
        "Add one entry to this space's memory. The user must see its full text and agree. " +
        "To change or remove an entry, edit its file in .wopal-space/memory/ instead.",
      inputSchema: z.object({
        kind: z
          .enum(KINDS)
          .describe("user: a preference (USER.md). lesson: a lasting lesson (MEMORY.md). diary: a note to sort later"),
        text: z.string().describe("One fact that makes sense without this conversation. No secrets"),
      }),
      annotations: { readOnlyHint: false },
    },
    async ({ kind, text }, { mcpReq }) =>
      resultOf(mcpReq._meta?.[PREVIEW] ? memory.preview(kind, text) : await memory.write(kind, text)),
  );
  return server;
}

/** Serves a space's memory on standard input and output, until the agent closes the input. */
export async function serveMemory(options: MemoryOptions): Promise<void> {
  // Each running agent has a server. Left alone, V8 lets the garbage of searches grow to twice the size of all else.
  setFlagsFromString("--semi-space-growth-factor=1 --heap-growing-percent=25");
  const memory = new Memory(options);
  serveStdio(() => createServer(memory, options.root));
  const preparing = setTimeout(() => memory.prepare(), PREPARE_AFTER_MILLISECONDS);
  await once(process.stdin, "end");
  clearTimeout(preparing);
  await memory.close();
}

const HOOK_INPUT = z.object({ hook_event_name: z.string().optional(), prompt: z.string() });

/** Answers one call of a hook for a message on standard input. Gives nothing if the input is no such call. */
export async function answerHook(options: MemoryOptions): Promise<object | undefined> {
  const input = HOOK_INPUT.safeParse(await json(process.stdin).catch(() => undefined)).data;
  if (!input) return undefined;
  const memory = new Memory(options);
  const recalled = textOf(await memory.recall(input.prompt));
  await memory.close();
  // Claude Code, Codex and Gemini share a format. Copilot names no event, and shows its model no server's instructions.
  const hookEventName = input.hook_event_name;
  const additionalContext = hookEventName ? recalled : `${recalled}\n\n${newSpaceNote(options.root)}`.trim();
  if (!additionalContext) return {};
  return hookEventName ? { hookSpecificOutput: { hookEventName, additionalContext } } : { additionalContext };
}
