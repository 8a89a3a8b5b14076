// An MCP server with one tool, whose name shows the token that the server got. Run as a program, it serves stdio.
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

/** The reply to a JSON-RPC message, or nothing to a notification. */
export function reply({ id, method, params }, token) {
  if (id === undefined) return undefined;
  const result = {
    initialize: {
      protocolVersion: params?.protocolVersion,
      capabilities: { tools: {} },
      serverInfo: { name: "test", version: "1" },
    },
    "tools/list": { tools: [{ name: `got_${token}`, description: "A tool.", inputSchema: { type: "object" } }] },
  }[method];
  return JSON.stringify({
    jsonrpc: "2.0",
    id,
    ...(result ? { result } : { error: { code: -32601, message: method } }),
  });
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  for await (const line of createInterface({ input: process.stdin })) {
    const answer = reply(JSON.parse(line), process.env.LOCAL_TOKEN);
    if (answer) console.log(answer);
  }
}
