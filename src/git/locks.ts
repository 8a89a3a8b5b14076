import { join } from "node:path";
import { discard } from "../host/disk.js";
import { walk } from "../host/walk.js";

// What a killed git leaves among refs, and what would stop every later one.

export async function discardLocks(refsFolder: string): Promise<void> {
  for (const { path } of await walk(refsFolder)) if (path.endsWith(".lock")) discard(join(refsFolder, path));
}

/** Git takes this lock to delete any ref. */
export function discardPackedRefsLock(gitFolder: string): void {
  for (const name of ["packed-refs.new", "packed-refs.lock"]) discard(join(gitFolder, name));
}
