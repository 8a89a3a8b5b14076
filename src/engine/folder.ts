import { basename, join } from "node:path";
import { digestOf } from "../host/files.js";

/**
 * Where the home keeps a space's conversations, password and generated settings. It is named after the space's
 * path, to which conversations are tied: a name can change, or pass to another space.
 */
export function engineFolder(home: string, root: string): string {
  return join(home, "engine", `${basename(root)}-${digestOf(root).slice(0, 8)}`);
}
