import { statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";

/** Raised when the tables change shape, so that an index in another shape is never opened. */
const INDEX_VERSION = 1;

export interface Places {
  memory: string;
  /** Not inside `memory`, which may be a link into a repository. */
  index: string;
  lanceDb: string;
}

function findSpace(folder: string): string | undefined {
  if (statSync(join(folder, ".wopal"), { throwIfNoEntry: false })?.isDirectory()) {
    if (statSync(join(folder, ".wopal", ".git"), { throwIfNoEntry: false })?.isFile()) return folder;
  }
  return dirname(folder) === folder ? undefined : findSpace(dirname(folder));
}

/** One engine can open several folders, so the space that holds the folder comes before the one it started in. */
export function findPlaces(directory: string, env: NodeJS.ProcessEnv): Places | undefined {
  const root = findSpace(resolve(directory)) ?? env.WOPAL_SPACE_ROOT;
  if (!root) return undefined;
  return {
    memory: resolve(root, ".wopal-space", "memory"),
    index: resolve(root, ".wopal-space", ".tmp", "memory-index", `v${INDEX_VERSION}`),
    lanceDb: resolve(env.WOPAL_HOME || join(homedir(), ".wopal"), "lancedb"),
  };
}
