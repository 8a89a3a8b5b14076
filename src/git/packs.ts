import { join } from "node:path";
import { listFolder } from "../host/files.js";
import { git } from "./run.js";

/** Each fetch and each apply adds a pack, and every later git call opens all of them. */
const MOST_PACKS = 8;

/**
 * Combines the smaller packs of a git folder, once there are many. Unlike `git gc`, a geometric repack keeps every object,
 * whether a ref reaches it or not. Where git refuses, as in a partial clone, the packs stay as they are.
 */
export async function combinePacks(gitFolder: string): Promise<void> {
  const packs = listFolder(join(gitFolder, "objects", "pack")).filter((name) => name.endsWith(".pack"));
  if (packs.length <= MOST_PACKS) return;
  const args = ["repack", "--geometric=2", "-d", "-n", "--quiet", "--no-write-bitmap-index"];
  await git(gitFolder, args, { env: { GIT_DIR: gitFolder }, okExitCodes: [1, 128] });
}
