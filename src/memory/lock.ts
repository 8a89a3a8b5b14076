import { join } from "node:path";
import { homeLayout } from "../home/layout.js";
import { digestOf } from "../host/files.js";
import { withLock } from "../host/lock.js";
import { realPath } from "../host/paths.js";

/**
 * Runs `work` while nothing else of this home writes to a memory folder. Spaces whose memory is a link to one folder
 * share the lock. It lies in the home, since the folder may be in a repository.
 */
export function withMemoryLock<T>(home: string, folder: string, work: () => Promise<T>): Promise<T> {
  return withLock(join(homeLayout.reconcile(home), "memory-writers", digestOf(realPath(folder)).slice(0, 16)), work);
}
