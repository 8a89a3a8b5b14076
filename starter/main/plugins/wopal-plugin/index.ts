import { existsSync } from "node:fs";
import { join } from "node:path";
import { MemoryClient, textOf } from "./client.js";
import { Consent, requireQuestions } from "./consent.js";
import type { Hooks, Part, PluginInput } from "./engine.js";
import { findRoot, serverCommand } from "./space.js";
import { searchTool, writeTool } from "./tools.js";

/** Long enough for the server to start and load its model. */
const RECALL_MILLISECONDS = 15_000;

function typedText(parts: Part[]): string {
  return parts.flatMap(({ type, synthetic, text }) => (type === "text" && !synthetic ? text : [])).join("\n");
}

function inTime<T>(work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error("`wopal mcp` did not answer in time")), RECALL_MILLISECONDS);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/** Connects the engine to `wopal mcp`. This is the only export, because the engine calls every export as a plugin. */
export default async function wopalPlugin({ client, directory }: PluginInput): Promise<Hooks> {
  const root = findRoot(directory, process.env);
  if (!root) return {};
  const memory = new MemoryClient(serverCommand(process.env), root);
  const consent = new Consent();
  /** By conversation, the arguments of the command whose message comes next. */
  const commandArguments = new Map<string, string>();
  let hasFailed = false;

  function warn(message: string): void {
    void Promise.allSettled([
      client.app.log({ body: { service: "wopal-plugin", level: "warn", message } }),
      client.tui.showToast({ body: { message, variant: "warning" } }),
    ]);
  }

  /** It never fails, so that the conversation goes on. The web interface shows no toast, so the agent is told too. */
  async function recall(message: string): Promise<string> {
    try {
      const result = await inTime(memory.call("memory_recall", { message }));
      for (const notice of result._meta?.["wopal/notices"] ?? []) warn(notice);
      return textOf(result);
    } catch (error) {
      if (hasFailed) return "";
      hasFailed = true;
      const notice = `Memory could not be recalled: ${(error as Error).message}.`;
      warn(notice);
      return `Tell the user this once, in one sentence, and carry on: ${notice}`;
    }
  }

  return {
    tool: { memory_search: searchTool(memory), memory_write: writeTool(memory, consent) },
    async config(config) {
      requireQuestions(config);
      // The engine would get the same tools from the server itself, without the question that shows the text.
      const server = config.mcp?.wopal;
      if (server?.command?.includes("--space")) server.enabled = false;
    },
    event: async ({ event }) => consent.observe(event),
    dispose: () => memory.close(),

    "command.execute.before": async (command) => void commandArguments.set(command.sessionID, command.arguments),

    // The part is stored with the message, so the entries are still there in the turns that follow.
    async "chat.message"(_, { message: { id, sessionID }, parts }) {
      const message = commandArguments.get(sessionID)?.trim() || typedText(parts);
      commandArguments.delete(sessionID);
      const text = await recall(message);
      // The engine orders parts by id.
      const partId = `${parts.at(-1)?.id ?? `prt_${id}`}-memory`;
      if (text) parts.push({ id: partId, sessionID, messageID: id, type: "text", synthetic: true, text });
    },

    async "experimental.chat.system.transform"(_, { system }) {
      const path = join(root, "BOOTSTRAP.md");
      const state = existsSync(path) ? `This space is new: ${path} exists.` : "This space has no BOOTSTRAP.md.";
      // Some providers take only one system message.
      system.push([...system.splice(-1), state].join("\n"));
    },
  };
}
