import { resolve } from "node:path";
import { installLanceDb, lanceDbFolder } from "../../src/memory/install.js";
import { installAgents } from "../support/agent-packages.js";

const TOOLS = resolve(import.meta.dirname, "../../.engine");

export const LANCEDB = lanceDbFolder(TOOLS);

export async function setup() {
  installAgents(["opencode"]);
  await installLanceDb(TOOLS);
}
