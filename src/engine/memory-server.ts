import { dirname, join } from "node:path";
import type { Capabilities } from "../capabilities/installed.js";
import { isJsonObject, type JsonObject } from "../common/json.js";
import { exists } from "../host/files.js";
import { ownCommand } from "../host/programs.js";
import { MEMORY_SERVER, withWriteQuestion } from "../targets/memory.js";

/** The plugin of release 0.1.0's starter has the memory tools itself, and searches with LanceDB. */
export function hasSelfContainedPlugin({ plugin }: Capabilities): boolean {
  const entry = plugin.get("wopal-plugin")?.file;
  return entry !== undefined && exists(join(dirname(entry), "lancedb.ts"));
}

/**
 * OpenCode's settings with the memory server, unless they name it already. The starter's plugin turns the server off
 * when it loads, since it has the same tools; its first release could not, so that is done here.
 */
export function withMemoryServer(
  settings: JsonObject,
  { home, space }: { home: string; space: string },
  capabilities: Capabilities,
): JsonObject {
  const mcp = isJsonObject(settings.mcp) ? settings.mcp : {};
  if (MEMORY_SERVER in mcp) return settings;
  if (hasSelfContainedPlugin(capabilities))
    return { ...settings, mcp: { ...mcp, [MEMORY_SERVER]: { enabled: false } } };
  const command = [...ownCommand(), "mcp", "--home", home, "--space", space];
  return withWriteQuestion({ ...settings, mcp: { ...mcp, [MEMORY_SERVER]: { type: "local", command } } });
}
