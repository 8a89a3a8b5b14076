import { messageOf } from "../common/errors.js";
import { valueAt } from "../common/json.js";
import { printable, withoutCredentials } from "../common/text.js";
import { exists, writeOwnFile } from "../host/files.js";
import { namesService } from "../memory/embedder.js";
import {
  hasLanceDb,
  installedModel,
  installLanceDb,
  installModel,
  lanceDbFolder,
  NO_BUILD,
  nativeBuild,
  type OnProgress,
} from "../memory/install.js";
import { MEMORY_SERVER } from "../targets/memory.js";
import { readSettings } from "./settings.js";

export interface MemoryOffer {
  home: string;
  root: string;
  env: NodeJS.ProcessEnv;
  /** The space has the plugin of release 0.1.0's starter, which recalls nothing without LanceDB, and runs no model. */
  hasReleasedPlugin?: boolean;
  /** Absent when the run is not interactive. */
  ask?: (question: string) => Promise<boolean>;
  /** Runs an install, and shows how far it is. */
  showInstall?: (install: (onProgress?: OnProgress) => Promise<void>) => Promise<void>;
}

const OFFERS = {
  lanceDb: {
    name: "LanceDB",
    question: "Install LanceDB with npm (about 200 MB), so that agents recall what a space remembers?",
    command: "`wopal embeddings install --no-model`",
  },
  model: {
    name: "LanceDB and the embedding model",
    question: "Install LanceDB and an embedding model (about 720 MB), so that memory is also recalled by meaning?",
    command: "`wopal embeddings install`",
  },
};

/** As `mcp: { wopal: false }` in the manifest leaves the settings. */
function isServerOff(home: string, root: string): boolean {
  return valueAt(readSettings(home, root).engine, ["mcp", MEMORY_SERVER, "enabled"]) === false;
}

/** Offers the install once, and returns a line for the user, if there is one. A failure never keeps the engine from starting. */
export async function prepareMemory(offer: MemoryOffer): Promise<string | undefined> {
  const { home, root, env, hasReleasedPlugin, ask, showInstall = (install) => install() } = offer;
  const needsModel = !hasReleasedPlugin && !namesService(env);
  const { name, question, command } = needsModel ? OFFERS.model : OFFERS.lanceDb;
  const declined = `${lanceDbFolder(home)}.declined`;
  if (exists(declined) || (hasLanceDb(home) && (!needsModel || installedModel(home)))) return undefined;
  if (!ask || !nativeBuild()) {
    if (!hasReleasedPlugin) return undefined;
    return nativeBuild() ? `Memory recall needs LanceDB. Run ${command}.` : `Memory recall is off: ${NO_BUILD}.`;
  }
  if (!hasReleasedPlugin && isServerOff(home, root)) return undefined;
  const accepted = await ask(question);
  try {
    if (!accepted) {
      writeOwnFile(declined, "Delete this file, and `wopal start` offers to install LanceDB again.\n");
      return `Nothing was installed. Run ${command} when you want it. To be asked again, delete ${printable(declined)}`;
    }
    await showInstall((onProgress) =>
      needsModel ? installModel({ home, env, onProgress }) : installLanceDb(home, onProgress),
    );
    return `Installed ${name} in ${printable(home)}`;
  } catch (error) {
    const cause = printable(withoutCredentials(messageOf(error)));
    return `${name} could not be installed: ${cause}. The next \`wopal start\` offers it again.`;
  }
}
