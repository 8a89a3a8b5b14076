// wopal's own plugin for OpenCode, which serves every ontology. It is built to dist/opencode-plugin.mjs.

import { type AgentRule, withoutUnreadableFiles } from "./grep.js";
import { addRules, type ConditionalRule, type Message } from "./rules.js";

export interface PluginOptions {
  root: string;
  rules: ConditionalRule[];
  /** The files of those rules, which a target's `instructions` would put in every conversation. */
  withheld: string[];
}

/** The parts of OpenCode's plugin interface that are used here. */
interface PluginInput {
  directory: string;
  worktree: string;
  client: { app: { agents(): Promise<{ data?: { name: string; permission: AgentRule[] }[] }> } };
}

interface Hooks {
  config(config: { instructions?: string[] }): Promise<void>;
  "chat.params"(request: { sessionID: string; agent: string }): Promise<void>;
  "experimental.chat.messages.transform"(input: unknown, output: { messages: Message[] }): Promise<void>;
  "tool.execute.after"(call: { tool: string; sessionID: string }, result: { output: string }): Promise<void>;
}

/** This is the only export, because OpenCode calls every export as a plugin. */
export default async function plugin(
  { client, directory, worktree }: PluginInput,
  { root, rules, withheld }: PluginOptions,
): Promise<Hooks> {
  const agentBySession = new Map<string, string>();
  return {
    config: async (config) => {
      config.instructions = config.instructions?.filter((path) => !withheld.includes(path));
    },
    "chat.params": async ({ sessionID, agent }) => {
      // OpenCode asks for a conversation's title while its agent works.
      if (agent !== "title") agentBySession.set(sessionID, agent);
    },
    "experimental.chat.messages.transform": async (_, { messages }) =>
      addRules(messages, rules, { root, directory, worktree }),
    "tool.execute.after": async ({ tool, sessionID }, result) => {
      if (tool !== "grep") return;
      const agent = (await client.app.agents()).data?.find(({ name }) => name === agentBySession.get(sessionID));
      result.output = withoutUnreadableFiles(result.output, agent?.permission ?? [], worktree);
    },
  };
}
