/** The part of OpenCode's plugin interface that this plugin uses. `@opencode-ai/plugin` has the whole. */

export interface PluginInput {
  directory: string;
  client: {
    app: { log(request: { body: { service: string; level: "warn"; message: string } }): Promise<unknown> };
    tui: { showToast(request: { body: { message: string; variant: "warning" } }): Promise<unknown> };
  };
}

export interface Part {
  id: string;
  sessionID: string;
  messageID: string;
  type: string;
  text?: string;
  synthetic?: boolean;
}

export interface MessageInfo {
  id: string;
  sessionID: string;
}

export interface Question {
  permission: string;
  patterns: string[];
  metadata?: object;
}

export interface ToolContext {
  worktree: string;
  /** Resolves when the action is allowed, by a rule or by the user, and rejects when it is not. */
  ask(request: Question & { always: string[] }): Promise<void>;
}

export interface Tool {
  description: string;
  /** A JSON Schema for each argument. The engine passes them to the model, and checks nothing. */
  args: Record<string, object>;
  execute(args: Record<string, unknown>, context: ToolContext): Promise<string>;
}

/** Permission to action, or to a map of pattern to action. Both keys take wildcards, and the last match wins. */
export type Permissions = Record<string, string | Record<string, string>>;

export interface Config {
  permission?: Permissions;
  mcp?: Record<string, { command?: string[]; enabled?: boolean }>;
  agent?: Record<string, { permission?: Permissions }>;
}

export interface EngineEvent {
  type: string;
  properties?: { metadata?: Record<string, unknown> };
}

export interface Hooks {
  config?(config: Config): Promise<void>;
  event?(input: { event: EngineEvent }): Promise<void>;
  tool?: Record<string, Tool>;
  "chat.message"?(input: unknown, output: { message: MessageInfo; parts: Part[] }): Promise<void>;
  "command.execute.before"?(input: { sessionID: string; arguments: string }): Promise<void>;
  "experimental.chat.system.transform"?(input: unknown, output: { system: string[] }): Promise<void>;
  dispose?(): Promise<void>;
}
