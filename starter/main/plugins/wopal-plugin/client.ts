import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

export interface ToolResult {
  content: { text: string }[];
  isError?: boolean;
  _meta?: {
    "wopal/notices"?: string[];
    "wopal/preview"?: { filepath: string; diff: string; text: string };
  };
}

interface Connection {
  request(method: string, params: object): Promise<unknown>;
  close(): void;
}

/** JSON-RPC, a message on each line. The server ends when its input does, so it never outlives the engine. */
async function connect([program = "", ...args]: string[], cwd: string, onEnd: () => void): Promise<Connection> {
  const child = spawn(program, args, { cwd, windowsHide: true });
  const waiting = new Map<number, (reply: { result?: unknown; error?: { message: string } }) => void>();
  let [lastId, printed] = [0, ""];
  child.stderr.on("data", (text) => {
    printed = `${printed}${text}`.slice(-500);
  });
  // A server that has ended is reported by `close`.
  child.stdin.on("error", () => {});
  const ended = new Promise<never>((_, reject) => {
    child.on("error", (error) => reject(new Error(`\`wopal mcp\` did not start (${error.message})`)));
    child.on("close", () => reject(new Error(`\`wopal mcp\` ended (${printed.trim().replace(/\s+/g, " ")})`)));
  });
  ended.catch(onEnd);
  createInterface({ input: child.stdout }).on("line", (line) => {
    if (!line.startsWith('{"')) return;
    const reply = JSON.parse(line);
    waiting.get(reply.id)?.(reply);
    waiting.delete(reply.id);
  });

  const send = (message: object): void => void child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  const request = (method: string, params: object): Promise<unknown> => {
    const answered = new Promise((resolve, reject) => {
      waiting.set(++lastId, ({ result, error }) => (error ? reject(new Error(error.message)) : resolve(result)));
      send({ id: lastId, method, params });
    });
    return Promise.race([answered, ended]);
  };
  const clientInfo = { name: "wopal-plugin", version: "1" };
  await request("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo });
  send({ method: "notifications/initialized" });
  return { request, close: () => void child.stdin.end() };
}

/** An MCP client for the memory server of the space at `root`. A plugin has no packages, so it cannot use the SDK. */
export class MemoryClient {
  private connection: Promise<Connection> | undefined;

  constructor(
    private readonly command: string[],
    private readonly root: string,
  ) {}

  /** Starts the server if it is not running. Rejects with the tool's own words if the tool fails. */
  async call(name: string, args: object, _meta?: object): Promise<ToolResult> {
    this.connection ??= connect(this.command, this.root, () => {
      this.connection = undefined;
    });
    const result = (await (
      await this.connection
    ).request("tools/call", { name, arguments: args, _meta })) as ToolResult;
    if (result.isError) throw new Error(textOf(result));
    return result;
  }

  async close(): Promise<void> {
    (await this.connection?.catch(() => undefined))?.close();
  }
}

export function textOf({ content }: ToolResult): string {
  return content.map(({ text }) => text).join("\n");
}
