import { execFileSync } from "node:child_process";
import { cpSync } from "node:fs";
import { dirname } from "node:path";
import { BIN } from "./world.js";

const NOBODY = 65534;

/** Permissions do not bind root, so root hands the world to another user, with a copy of wopal that they can read. */
export function asOrdinaryUser(world) {
  if (process.getuid() !== 0) return {};
  for (const folder of ["dist", "starter"])
    cpSync(`${dirname(BIN)}/../${folder}`, world.path("wopal", folder), { recursive: true });
  world.write({ ".gitconfig": "[safe]\ndirectory = *\n" });
  execFileSync("chown", ["-R", `${NOBODY}:${NOBODY}`, world.root]);
  return { uid: NOBODY, gid: NOBODY, bin: world.path("wopal/dist/wopal.js") };
}
