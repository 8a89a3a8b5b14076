import type { Server } from "../../capabilities/server.js";
import { foreignVariable, SERVER_NAME } from "../../capabilities/server.js";
import { findSecrets } from "../../common/secrets.js";
import type { Config, ServerConfig } from "../../generated/manifest.js";
import { COMMON_TYPE, type Manifest, type Space } from "../model.js";
import type { Key } from "./key.js";

type Servers = Map<string, Server | false>;

const EXAMPLE = "Write { command: npx, args: [-y, db-server] } or { url: https://example.com/mcp }.";

function checkVariables(text: string, key: Key): void {
  const foreign = foreignVariable(text);
  if (foreign)
    key.refuse(
      `${foreign} is not a variable that every agent can look up`,
      `Write it like \${NAME} or \${NAME:-default}.`,
    );
}

function resolveServer(config: ServerConfig, key: Key): Server | false {
  if (config === false) return false;
  const { command, url, args = [], env = {}, headers = {} } = config === true ? {} : config;
  if ((command === undefined) === (url === undefined))
    key.refuse("a server has either a `command` or a `url`", EXAMPLE);
  const [kind, unused] = url === undefined ? ["url", ["headers"]] : ["command", ["args", "env"]];
  for (const name of unused.filter((other) => Object.hasOwn(Object(config), other)))
    key.at(name).refuse(`only a server with a \`${kind}\` has this`, "Remove this key.");
  if (url !== undefined && !/^(https?:\/\/|\$\{)\S+$/.test(url))
    key.at("url").refuse("it is not an address", "Start it with https:// or http://.");
  if (command !== undefined && /^[^/\\]+\s/.test(command))
    key.at("command").refuse("it is one program, and no shell splits it into words", EXAMPLE);
  for (const name of Object.keys(env).filter((variable) => !/^[A-Za-z_]\w*$/.test(variable)))
    key.at("env", name).refuse("it cannot be the name of a variable", "Use letters, digits and _.");

  checkVariables(command ?? url ?? "", key.at(url === undefined ? "command" : "url"));
  for (const [field, texts] of Object.entries({ args, env, headers }))
    for (const [name, text] of Object.entries(texts)) checkVariables(text, key.at(field, name));
  if (url !== undefined) return { url, headers };
  // An agent starts a server in its own working directory, and expands no `~`.
  const isPath = /^(~|\.\.?)[/\\]/.test(command ?? "");
  return { command: isPath ? key.at("command").absolutePath(command as string) : (command ?? ""), args, env };
}

/** Checks every `mcp` of a manifest. `serversOf` merges those that reach a space. */
export function resolveServers(
  config: Config,
  root: Key,
): { servers: Manifest["servers"]; serversOf(space: Pick<Space, "name" | "ontology" | "type">): Servers } {
  const servers: Manifest["servers"] = [];
  const resolve = (configs: Config["mcp"], ...above: string[]): Servers => {
    const entries = root
      .at(...above, "mcp")
      .named(configs)
      .map(([name, entry, key]) => {
        if (!SERVER_NAME.test(name))
          key.refuse("a server's name has only letters, digits, _ and -", "Choose another name.");
        const server = resolveServer(entry, key);
        if (server) servers.push([[...above, "mcp", name], server]);
        return [name, server] as const;
      });
    return new Map(entries);
  };

  const everywhere = resolve(config.mcp);
  const types = new Map(
    Object.entries(config.ontologies ?? {}).flatMap(([ontology, { types: declared = {} }]) =>
      Object.entries(declared).map(([type, { mcp, extends: parent }]) => [
        `${ontology} ${type}`,
        { parent, own: resolve(mcp, "ontologies", ontology, "types", type) },
      ]),
    ),
  );
  const ofType = (ontology: string, type = COMMON_TYPE, seen: unknown[] = []): [string, Server | false][] => {
    const declared = types.get(`${ontology} ${type}`);
    // Every chain ends at `common`. A loop of `extends` has its own error.
    return seen.includes(type)
      ? []
      : [...ofType(ontology, declared?.parent, [...seen, type]), ...(declared?.own ?? [])];
  };
  return {
    servers,
    serversOf: ({ name, ontology, type }) =>
      new Map([...everywhere, ...ofType(ontology, type), ...resolve(config.spaces?.[name]?.mcp, "spaces", name)]),
  };
}

/** The keys under `mcp` that hold what looks like a token, and not a `${VAR}`. */
export function literalTokens({ servers, placeOf }: Manifest): { id: string; summary: string; next: string }[] {
  return servers.flatMap(([keyPath, server]) => {
    const secret = findSecrets("server.json", JSON.stringify(server, null, 1)).find(
      ({ foundBy }) => foundBy !== "place",
    );
    if (!secret) return [];
    const variable = /^[A-Z][A-Z\d_]*$/.test(secret.key ?? "")
      ? secret.key
      : `${keyPath.at(-1)}_TOKEN`.toUpperCase().replaceAll("-", "_");
    const summary = `${placeOf(...keyPath)} seems to hold a token, which wopal would copy into the agents' files`;
    return [{ id: keyPath.join("."), summary, next: `Write \${${variable}} in its place, and set that variable.` }];
  });
}
