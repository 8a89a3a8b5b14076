// In a repository that tracks nothing of `.wopal-space`, wopal is a guest: that folder is a link into the home.

import { basename, dirname, join } from "node:path";
import { linkTarget } from "../host/paths.js";
import { homeLayout, RUNTIME } from "./layout.js";

/** Whether a repository with these files is a space's own root. */
export function tracksRuntime(tracked: string[]): boolean {
  return tracked.some((path) => path.startsWith(`${RUNTIME}/`));
}

/** Whether wopal has been a guest at a root, for any home. */
export function isGuestRoot(root: string): boolean {
  const target = linkTarget(join(root, RUNTIME));
  return target !== undefined && target === homeLayout.runtime(dirname(dirname(target)), basename(target));
}
