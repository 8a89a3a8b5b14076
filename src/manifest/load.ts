import { WopalError } from "../common/errors.js";
import { listed } from "../common/text.js";
import { homeLayout } from "../home/layout.js";
import { listFolder } from "../host/files.js";
import { displayPath, realPath } from "../host/paths.js";
import { findManifest, knownManifests } from "./find.js";
import { type ManifestFlags, presumedHome } from "./flags.js";
import type { Manifest } from "./model.js";
import { readManifestFile, readManifestText } from "./read/index.js";
import { resolveManifest } from "./resolve/index.js";

/** The manifest's path, for a command that cannot do without one. */
export async function requireManifest(flags: ManifestFlags): Promise<string> {
  const path = await findManifest(flags);
  if (!path) throw notFound(presumedHome(flags));
  return path;
}

/** Finds, reads and checks the manifest. */
export async function loadManifest(flags: ManifestFlags): Promise<Manifest> {
  const path = await requireManifest(flags);
  return resolveManifest(path, await readManifestFile(path, presumedHome(flags)), flags);
}

/** Checks a text as if it were the manifest at `path`, which need not exist. */
export async function loadManifestText(path: string, text: string, flags: ManifestFlags): Promise<Manifest> {
  const real = realPath(path);
  return resolveManifest(real, await readManifestText(real, text, presumedHome(flags)), flags);
}

export function notFound(home: string): WopalError {
  const known = knownManifests(home).map(displayPath);
  const writer =
    listFolder(homeLayout.ontologies(home)).length > 0
      ? "for what the home has with `wopal import`"
      : "with `wopal init`";
  return known.length > 1
    ? new WopalError("MANIFEST_AMBIGUOUS", {
        cause: `there is no manifest here, and the home knows several: ${listed(known, 10)}`,
        next: "Name one with --config.",
      })
    : new WopalError("MANIFEST_NOT_FOUND", {
        cause: "there is no manifest in this folder or above it",
        next: `Write one ${writer}, or name one with --config.`,
      });
}
