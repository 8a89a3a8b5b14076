import { Consent, requireQuestions } from "./consent.js";
import type { Hooks, Part, PluginInput } from "./engine.js";
import { MemoryFiles } from "./files.js";
import { Notices } from "./notices.js";
import { recalledText } from "./recall.js";
import { MemorySearch } from "./search.js";
import { findPlaces } from "./space.js";
import { searchTool, writeTool } from "./tools.js";

function typedText(parts: Part[]): string {
  return parts.flatMap(({ type, synthetic, text }) => (type === "text" && !synthetic ? text : [])).join("\n");
}

/** The memory of a space. This is the only export, because the engine calls every export as a plugin. */
export default async function wopalPlugin({ client, directory }: PluginInput): Promise<Hooks> {
  const places = findPlaces(directory, process.env);
  if (!places) return {};
  const notices = new Notices((message) => {
    void Promise.allSettled([
      client.app.log({ body: { service: "wopal-plugin", level: "warn", message } }),
      client.tui.showToast({ body: { message, variant: "warning" } }),
    ]);
  });
  const files = new MemoryFiles(places.memory);
  const search = new MemorySearch(places, files, notices, process.env);
  void search.warmUp();
  const consent = new Consent();
  /** By conversation, what was recalled for its latest message. */
  const recalled = new Map<string, Part>();

  return {
    tool: { memory_search: searchTool(search, files, notices), memory_write: writeTool(files, consent) },
    config: async (config) => requireQuestions(config),
    event: async ({ event }) => consent.observe(event),

    "chat.message": async (_, { message: { id, sessionID }, parts }) => {
      const found = await search.find(typedText(parts));
      const text = [recalledText(found ?? []), ...notices.takeForAgent()].join("\n").trim();
      if (text === "") recalled.delete(sessionID);
      else
        recalled.set(sessionID, { id: `${id}-memory`, sessionID, messageID: id, type: "text", synthetic: true, text });
    },

    // What is added here reaches the model, but not the stored conversation.
    "experimental.chat.messages.transform": async (_, { messages }) => {
      for (const message of messages) {
        const part = recalled.get(message.info.sessionID);
        if (part?.messageID === message.info.id) message.parts = [...message.parts, part];
      }
    },
  };
}
