import { dirname, join } from "node:path";
import { WopalError } from "../common/errors.js";
import { isVacant } from "../host/files.js";
import { displayPath, realPath } from "../host/paths.js";
import type { ManifestEdit } from "./edit.js";
import type { Manifest, Space } from "./model.js";

function usualOverlay({ name }: Space): string {
  return `./layers/${name}`;
}

/** A space's overlay folder, else the one that it would get beside the manifest. */
export function overlayFolder(manifest: Manifest, space: Space): string {
  return space.overlay ?? realPath(join(dirname(manifest.path), usualOverlay(space)));
}

/** The edit that gives a space an overlay, unless it has one. `purpose` goes into the refusal of a folder in use. */
export function overlayDeclaration(manifest: Manifest, space: Space, purpose = ""): ManifestEdit[] {
  if (space.overlay) return [];
  const folder = overlayFolder(manifest, space);
  if (isVacant(folder)) return [{ keyPath: ["spaces", space.name, "overlay"], value: usualOverlay(space) }];
  throw new WopalError("OVERLAY_INVALID", {
    place: manifest.placeOf("spaces", space.name),
    cause: `the space has no overlay${purpose && ` ${purpose}`}, and ${displayPath(folder)} is taken`,
    next: "Declare that folder or another as its `overlay`, then run the command again.",
  });
}
