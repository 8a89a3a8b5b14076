import { isJsonObject } from "../common/json.js";
import { findSecrets, hideSecrets } from "../common/secrets.js";
import { shellWord } from "../common/text.js";

/** An MCP server. In any of its texts, `${VAR}` or `${VAR:-default}` stands for a variable that the agent looks up. */
export type Server =
  { command: string; args: string[]; env: Record<string, string> } | { url: string; headers: Record<string, string> };

export const VARIABLE = /\$\{([A-Za-z_]\w*)(?::-([^}]*))?\}/g;

/** Agents put a server's name into the names of its tools. */
export const SERVER_NAME = /^[\w-]+$/;

/** The first variable of a text that is written in one agent's own way, which the others would pass on as text. */
export function foreignVariable(text: string): string | undefined {
  return /\{env:[^}]*\}|\$\{[^}]*\}?/.exec(text.replace(VARIABLE, ""))?.[0];
}

export function textsOf(server: Server): string[] {
  return "url" in server
    ? [server.url, ...Object.values(server.headers)]
    : [server.command, ...server.args, ...Object.values(server.env)];
}

/** The variables that a server gets. With `required`, only those without a default. */
export function variablesOf(server: Server, { required = false } = {}): string[] {
  const uses = textsOf(server).flatMap((text) => [...text.matchAll(VARIABLE)]);
  return [...new Set(uses.filter((use) => !required || use[2] === undefined).map((use) => use[1] as string))];
}

export function isTextList(value: unknown): value is string[] {
  return Array.isArray(value) && value.every((item) => typeof item === "string");
}

function textMap(value: unknown = {}): Record<string, string> | undefined {
  if (!isJsonObject(value) || Object.values(value).some((item) => typeof item === "object")) return undefined;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, String(item)]));
}

/** A server in the manifest's shape, or why it is malformed. The reason quotes no value, which may be a secret. */
export function serverFrom(value: unknown): Server | string {
  if (!isJsonObject(value)) return "it is not an object";
  const { url, command, args = [] } = value;
  if (url !== undefined && command !== undefined) return "it has both a command and a url";
  const [headers, env] = [textMap(value.headers), textMap(value.env)];
  if (typeof url === "string" && url) return headers ? { url, headers } : "headers is not a map of texts";
  if (typeof command !== "string" || !command) return "it has neither a command nor a url";
  if (!isTextList(args)) return "args is not a list of texts";
  return env ? { command, args, env } : "env is not a map of texts";
}

/** What a server runs or calls, for a plan. */
export function describeServer(name: string, server: Server): string {
  const action =
    "url" in server ? `calls ${server.url}` : `runs ${[server.command, ...server.args].map(shellWord).join(" ")}`;
  const variables = variablesOf(server);
  return `server ${name} ${hideSecrets(action, findSecrets("", action))}${variables.length > 0 ? `, and gets ${variables.join(", ")}` : ""}`;
}
