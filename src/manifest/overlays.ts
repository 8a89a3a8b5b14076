// Which overlay folder a command writes to.

import { dirname, join } from "node:path";
import { WopalError } from "../common/errors.js";
import { isVacant } from "../host/files.js";
import { displayPath, realPath } from "../host/paths.js";
import type { ManifestEdit } from "./edit.js";
import { LOCAL_OVERLAYS } from "./local.js";
import type { Additions, DeclaredOverlay, Manifest, Space } from "./model.js";

/** Of a layer's overlays, those of the file that the command edits. `layerPath` is where the manifest declares the layer. */
export function editableOverlays(
  manifest: Manifest,
  { overlays }: Additions,
  ...layerPath: string[]
): DeclaredOverlay[] {
  return overlays.filter(({ key }) => !manifest.local?.declares(...layerPath, ...key) === !manifest.editsLocal);
}

export function spaceOverlays(manifest: Manifest, space: Space): DeclaredOverlay[] {
  return editableOverlays(manifest, space, "spaces", space.name);
}

/** The overlay that a command gives a layer which has none. */
export function defaultOverlay({ editsLocal }: Manifest, name: string): string {
  return `${editsLocal ? LOCAL_OVERLAYS : "./layers"}/${name}`;
}

/** The overlay folder that commands write to: a space's last, else the one that it would get beside the manifest. */
export function overlayFolder(manifest: Manifest, space: Space): string {
  const last = spaceOverlays(manifest, space).at(-1);
  return last?.folder ?? realPath(join(dirname(manifest.path), defaultOverlay(manifest, space.name)));
}

/** The edit that gives a space an overlay, unless it has one. `purpose` goes into the error if the folder is taken. */
export function overlayDeclaration(manifest: Manifest, space: Space, purpose = ""): ManifestEdit[] {
  if (spaceOverlays(manifest, space).length > 0) return [];
  const folder = overlayFolder(manifest, space);
  if (isVacant(folder))
    return [{ keyPath: ["spaces", space.name, "overlay"], value: defaultOverlay(manifest, space.name) }];
  throw new WopalError("OVERLAY_INVALID", {
    place: manifest.placeOf("spaces", space.name),
    cause: `the space has no overlay${purpose && ` ${purpose}`}, and ${displayPath(folder)} is taken`,
    next: "Declare that folder or another as its `overlay`, then run the command again.",
  });
}
