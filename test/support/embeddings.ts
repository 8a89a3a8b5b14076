import { resolve } from "node:path";
import { installModel } from "../../src/memory/install.js";
import { Folder } from "./world.js";

/** An ignored folder, which keeps the download from one run to the next. */
const TOOLS = resolve(import.meta.dirname, "../../.engine");

/** For tests that will have no network. */
export function installSharedModel() {
  return installModel({ home: TOOLS, env: process.env });
}

/**
 * Gives a scratch home the real embedding model, its runtime and LanceDB, as links to one shared install.
 * Only the first call in a checkout needs the network.
 */
export async function installModelInto(home) {
  await installSharedModel();
  const link = (name) => ({ link: resolve(TOOLS, name) });
  new Folder(home).write({ lancedb: link("lancedb"), embeddings: link("embeddings") });
}
