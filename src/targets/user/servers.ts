// Reads the MCP servers that a user gave an agent.

import { isDeepStrictEqual } from "node:util";
import { type Server, serverFrom, VARIABLE } from "../../capabilities/server.js";
import { isJsonObject, type JsonObject } from "../../common/json.js";
import { findSecrets } from "../../common/secrets.js";
import { listed } from "../../common/text.js";
import type { TargetName } from "../../generated/manifest.js";
import { fromOpenCode, mapTexts } from "../servers.js";

function fromCodex(entry: JsonObject): Server | string {
  const { env_vars: passed = [], bearer_token_env_var: token, env_http_headers: named = {} } = entry;
  const { env = {}, http_headers: headers = {} } = entry;
  if (!Array.isArray(passed) || !isJsonObject(named) || !isJsonObject(env) || !isJsonObject(headers))
    return "its variables or headers are malformed";
  const references = (pairs: [unknown, unknown][]): JsonObject =>
    Object.fromEntries(pairs.map(([key, variable]) => [key, `\${${variable}}`]));
  return serverFrom({
    ...entry,
    env: { ...references(passed.map((variable) => [variable, variable])), ...env },
    headers: {
      ...headers,
      ...references(Object.entries(named)),
      ...(token !== undefined && { Authorization: `Bearer \${${token}}` }),
    },
  });
}

/** Without these a server would not work, or would offer tools that the user turned off. */
const NEEDED_KEYS = ["cwd", "headersHelper", "oauth", "bearer_token", "enabled_tools", "disabled_tools"];

/** An entry of an agent's settings in the manifest's shape, or why it has none. The reason quotes no value. */
export function userServer(agent: TargetName, entry: unknown): Server | string {
  if (!isJsonObject(entry)) return "it is not an object";
  if (entry.enabled === false) return "it is turned off";
  if (entry.type === "sse" || entry.type === "ws") return `wopal has no servers of the type ${entry.type}`;
  const needed = NEEDED_KEYS.filter((key) => entry[key]);
  if (needed.length > 0) return `a manifest cannot hold its ${listed(needed)}`;
  if (agent === "opencode") return fromOpenCode(entry) || "it is turned off";
  return agent === "codex" ? fromCodex(entry) : serverFrom(entry);
}

/** Under a name that says nothing, these are settings. Any other value of `env` or `headers` may be a secret. */
const PLAIN_VALUE =
  /^(?:[A-Za-z][a-z_.-]{0,15}|[A-Z]{1,8}|[\d.:]{1,15}|[a-z]+(?:-[a-z]+)+-\d|[a-z]+\/[a-z+-]+|[~.]?\/[\w ./@-]*)$/;
const PLAIN_ADDRESS = /^https?:\/\/[\w.:-]+(?:\/(?:[a-z-]{1,16}|v\d+))*\/?$/;
/** Many hosted servers have the key in their address. */
const KEY_IN_ADDRESS = /(?<=^https?:\/\/[^/]+\/(?:.*[/=])?)(?=[\w-]*\d)[\w-]{20,}/g;

function variableName(...words: string[]): string {
  const name = words.join("_").replace(/\W+/g, "_").replace(/_+/g, "_");
  return name.replace(/^(?=\d)/, "_").toUpperCase();
}

/**
 * Puts a `${VAR}` in the place of each token. `variables` holds the names that are taken, with their values, and gets
 * the new ones. A value of `env` keeps its own name where it can, since Codex passes on no other.
 */
export function withoutTokens(name: string, server: Server, variables = new Map<string, string>()): Server {
  const reference = (value: string, ...names: string[]): string => {
    const isFree = (candidate: string): boolean => (variables.get(candidate) ?? value) === value;
    let variable = names.find(isFree);
    for (let count = 2; variable === undefined; count++) variable = [`${names.at(-1)}_${count}`].find(isFree);
    variables.set(variable, value);
    return `\${${variable}}`;
  };
  const token = (value: string, key = "token"): string => reference(value, variableName(name, key));
  /** `lead` is the word before the text, such as `--api-key `. */
  const inText = (text: string, lead = ""): string => {
    let [result, position] = ["", 0];
    for (const { start, end, key } of findSecrets("", lead + text)) {
      const [from, to] = [start - lead.length, end - lead.length];
      if (from < position) continue;
      result += text.slice(position, from) + token(text.slice(from, to), key);
      position = to;
    }
    return (result + text.slice(position)).replace(KEY_IN_ADDRESS, (key) => token(key));
  };
  const isSecret = (key: string, value: string): boolean =>
    findSecrets("server.json", JSON.stringify({ env: { [key]: value } })).some(
      ({ foundBy }) => foundBy !== "place" || !(PLAIN_VALUE.test(value) || PLAIN_ADDRESS.test(value)),
    );
  const values = (map: Record<string, string>, hide: (key: string, value: string) => string): Record<string, string> =>
    Object.fromEntries(
      Object.entries(map).map(([key, value]) => {
        // A default may be the token.
        const bare = value.replace(VARIABLE, (whole, variable, fallback) =>
          fallback && isSecret(key, fallback) ? `\${${variable}}` : whole,
        );
        return [key, bare.search(VARIABLE) >= 0 ? inText(bare) : isSecret(key, bare) ? hide(key, bare) : bare];
      }),
    );

  if ("url" in server) {
    const headers = values(server.headers, (key, value) => {
      const [scheme = ""] = /^(?:Bearer|Basic|token) /i.exec(value) ?? [];
      return (
        scheme + token(value.slice(scheme.length), /^authorization$/i.test(key) ? "token" : key.replace(/^x-/i, ""))
      );
    });
    return { url: inText(server.url), headers };
  }
  const { command, args } = server;
  const flagBefore = (at: number): string => (/^--[\w-]+$/.test(args[at - 1] ?? "") ? `${args[at - 1]} ` : "");
  return {
    command,
    args: args.map((word, at) => inText(word, flagBefore(at))),
    env: values(server.env, (key, value) => reference(value, key, variableName(name, key))),
  };
}

/** Whether two servers are the same but for their tokens, and for the names of the variables that stand for those. */
export function isSameServer(a: Server, b: Server): boolean {
  const shapeOf = (server: Server): Server =>
    mapTexts(withoutTokens("", server), (text) => text.replace(VARIABLE, "$"));
  return isDeepStrictEqual(shapeOf(a), shapeOf(b));
}
