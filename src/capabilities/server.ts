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
