import { homedir } from "node:os";
import { join } from "node:path";
import { realPath } from "../host/paths.js";

export interface ManifestFlags {
  config?: string;
  home?: string;
  profile?: string;
  /** The command edits `wopal.local`, and not the manifest. */
  local?: boolean;
  /** A repository that may be a stranger's. A manifest in it is used only if it is named or was applied. */
  untrusted?: string;
}

/** A path from a flag or a variable. No shell expands the `~` of `--home=~/x`, or of a unit file. */
function givenPath(path: string | undefined): string | undefined {
  return path ? realPath(path.replace(/^~(?=$|[/\\])/, () => homedir())) : undefined;
}

export function givenManifest(flags: ManifestFlags): string | undefined {
  return givenPath(flags.config || process.env.WOPAL_CONFIG);
}

export function givenHome(flags: ManifestFlags): string | undefined {
  return givenPath(flags.home || process.env.WOPAL_HOME);
}

export function defaultHome(): string {
  return realPath(join(homedir(), ".wopal"));
}

/** The home as far as it is known before a manifest is read. */
export function presumedHome(flags: ManifestFlags): string {
  return givenHome(flags) ?? defaultHome();
}
