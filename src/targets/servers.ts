import type { Capability } from "../capabilities/load.js";
import {
  foreignVariable,
  isTextList,
  SERVER_NAME,
  type Server,
  serverFrom,
  textsOf,
  VARIABLE,
} from "../capabilities/server.js";
import { isJsonObject, type JsonObject } from "../common/json.js";
import { perObject } from "../common/memo.js";
import { memoryCommand } from "./memory.js";

export function mapTexts(server: Server, change: (text: string) => string): Server {
  const values = (map: Record<string, string>): Record<string, string> =>
    Object.fromEntries(Object.entries(map).map(([key, text]) => [key, change(text)]));
  return "url" in server
    ? { url: change(server.url), headers: values(server.headers) }
    : { command: change(server.command), args: server.args.map(change), env: values(server.env) };
}

/** The server of an `mcp/<name>.json`, or why it is malformed. */
export const readServer = perObject(({ name, text }: Capability): Server | string => {
  if (!SERVER_NAME.test(name)) return "a server's name has only letters, digits, _ and -";
  try {
    const server = serverFrom(JSON.parse(text));
    const isForeign = typeof server !== "string" && textsOf(server).some(foreignVariable);
    return isForeign ? `a variable is not written like \${NAME} or \${NAME:-default}` : server;
  } catch {
    return "it is not valid JSON";
  }
});

export function fromOpenCode(value: unknown): Server | string | false {
  if (!isJsonObject(value)) return "it is not an object";
  const { command, environment, url, headers, enabled } = value;
  if (enabled === false) return false;
  if (command !== undefined && !isTextList(command)) return "command is not a list of texts";
  const server = serverFrom({ command: command?.[0], args: command?.slice(1), env: environment, url, headers });
  if (typeof server === "string") return server;
  return mapTexts(server, (text) => text.replace(/\{env:([A-Za-z_]\w*)\}/g, (_, name) => `\${${name}}`));
}

/** The entries of the settings' `mcp`: a server, why it is malformed, or false if it is turned off. */
export function serversInSettings({ mcp }: JsonObject): [name: string, server: Server | string | false][] {
  return Object.entries(isJsonObject(mcp) ? mcp : {}).map(([name, value]) => [name, fromOpenCode(value)]);
}

/** The servers of `mcp/`, and over them those of the settings. Malformed ones are left out: `readable` names them. */
export function publishedServers(capabilities: Capability[], settings: JsonObject): Map<string, Server> {
  const files = capabilities.filter(({ kind }) => kind === "mcp").map((file) => [file.name, readServer(file)] as const);
  const all = new Map<string, Server | string | false>([...files, ...serversInSettings(settings)]);
  return new Map([...all].filter((entry): entry is [string, Server] => typeof entry[1] === "object"));
}

/** Leaves out the empty lists and maps. */
export function withoutEmpty(fields: JsonObject): JsonObject {
  const isEmpty = (value: unknown): boolean => typeof value === "object" && Object.keys(value ?? {}).length === 0;
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined && !isEmpty(value)));
}

/** In OpenCode's format, which has no defaults for variables. */
export function openCodeServer(server: Server): JsonObject {
  const own = mapTexts(server, (text) => text.replace(VARIABLE, "{env:$1}"));
  return withoutEmpty(
    "url" in own
      ? { type: "remote", ...own }
      : { type: "local", command: [own.command, ...own.args], environment: own.env },
  );
}

/** As Claude Code, Copilot and Gemini read it under `mcpServers`. */
export function jsonServer(server: Server): JsonObject {
  return withoutEmpty("url" in server ? { type: "http", ...server } : server);
}

/** In Codex's format, or why it has none. Codex expands no variable: it can only pass one on whole. */
export function codexServer(server: Server): JsonObject | string {
  const hasVariable = (text: string): boolean => text.search(VARIABLE) >= 0;
  const wholeVariable = (text: string): string | undefined => /^\$\{([A-Za-z_]\w*)\}$/.exec(text)?.[1];
  const entries = Object.entries("url" in server ? server.headers : server.env);
  const literal = Object.fromEntries(entries.filter(([, text]) => !hasVariable(text)));
  const variable = entries.filter(([, text]) => hasVariable(text));
  if ("command" in server) {
    const { command, args } = server;
    if ([command, ...args].some(hasVariable)) return "Codex cannot put a variable into a command or its arguments";
    const [renamed] = variable.find(([name, text]) => wholeVariable(text) !== name) ?? [];
    if (renamed) return `Codex can pass on a variable only whole and under its own name, so it cannot set ${renamed}`;
    const tools = memoryCommand(server) && { memory_write: { approval_mode: "prompt" } };
    return withoutEmpty({ command, args, tools, env: literal, env_vars: variable.map(([name]) => name) });
  }
  if (hasVariable(server.url)) return "Codex cannot put a variable into a url";
  const fromVariables: Record<string, string> = {};
  let token: string | undefined;
  for (const [header, text] of variable) {
    const whole = wholeVariable(text);
    const bearer = /^authorization$/i.test(header) && text.startsWith("Bearer ") && wholeVariable(text.slice(7));
    if (whole) fromVariables[header] = whole;
    else if (bearer) token = bearer;
    else return `Codex can fill a header only with a whole variable or a bearer token, so it cannot set ${header}`;
  }
  return withoutEmpty({
    url: server.url,
    bearer_token_env_var: token,
    http_headers: literal,
    env_http_headers: fromVariables,
  });
}
