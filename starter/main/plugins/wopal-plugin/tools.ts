import { type MemoryClient, textOf } from "./client.js";
import type { Consent } from "./consent.js";
import type { Tool } from "./engine.js";

export function searchTool(memory: MemoryClient): Tool {
  return {
    description:
      "Search this space's memory: the user's preferences, lasting lessons and the diary. Gives entries with file and line.",
    args: { query: { type: "string", description: "A few words about the topic, or a question" } },
    execute: async (args) => textOf(await memory.call("memory_search", args)),
  };
}

export function writeTool(memory: MemoryClient, consent: Consent): Tool {
  return {
    description:
      "Add one entry to this space's memory. The user is shown the full text and must agree. " +
      "To change or remove an entry, edit its file instead.",
    args: {
      kind: {
        type: "string",
        enum: ["user", "lesson", "diary"],
        description: "user: a preference (USER.md). lesson: a lasting lesson (MEMORY.md). diary: a note to sort later",
      },
      text: { type: "string", description: "One fact that makes sense without this conversation. No secrets" },
    },
    async execute(args, context): Promise<string> {
      const preview = await memory.call("memory_write", args, { "wopal/preview": true });
      const change = preview._meta?.["wopal/preview"];
      if (!change) return textOf(preview);
      await consent.obtain(context, change);
      return textOf(await memory.call("memory_write", args));
    },
  };
}
