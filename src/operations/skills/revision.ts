import { join } from "node:path";
import { isAtOrBelow } from "../../common/paths.js";
import { compareText } from "../../common/text.js";
import { exists, listFolder } from "../../host/files.js";
import { digestOfFiles, isPrivateIn, type OverlayEdit, type OverlayFile, readOverlay } from "../../layers/overlay.js";
import { skillFolder } from "../../layers/skills/vendored.js";
import type { ManifestEdit } from "../../manifest/edit.js";
import type { ManifestFlags } from "../../manifest/flags.js";
import type { Manifest, Space } from "../../manifest/model.js";
import { hasOverlay } from "../../manifest/model.js";
import { overlayDeclaration, overlayFolder, spaceOverlays } from "../../manifest/overlays.js";
import { reviseManifest } from "../../manifest/revise.js";
import type { PlanRequest } from "../../resources/context.js";

/** A space has a skill of its own in one of two ways: as an entry of the manifest, or as a copy in its overlay. */
interface SkillEdits {
  manifest: ManifestEdit[];
  overlay?: OverlayEdit;
}

export interface SkillRevision {
  manifest: Manifest;
  request: PlanRequest;
}

function usersOf({ spaces, ontologies }: Manifest, overlay: string): { spaces: Space[]; hasType: boolean } {
  return {
    spaces: spaces.filter((space) => hasOverlay(space, overlay)),
    hasType: ontologies.some(({ types }) => types.some((type) => hasOverlay(type, overlay))),
  };
}

export function withoutEntry({ local }: Manifest, space: Space, name: string): ManifestEdit[] {
  if (!space.skills.some((skill) => skill.name === name)) return [];
  // The skills of a space may lie in both files, and `skills` goes only with the last one of all.
  const isLast = space.skills.length === 1 && !local;
  const keyPath = ["spaces", space.name, "skills", ...(isLast ? [] : [name])];
  return [{ keyPath, value: undefined }];
}

/** Of several overlays with a copy, the one that wins loses it. */
export function withoutCopy(manifest: Manifest, declared: Space, name: string): SkillEdits {
  const [space, overlays] = [declared.name, spaceOverlays(manifest, declared)];
  const overlay = overlays.findLast(({ folder }) => exists(join(folder, skillFolder(name))))?.folder;
  if (overlay === undefined) return { manifest: [] };
  const others = overlays.filter(({ folder }) => folder !== overlay).map(({ written }) => written);
  const isLastSkill = listFolder(join(overlay, "skills")).length === 1;
  const { spaces, hasType } = usersOf(manifest, overlay);
  // Git keeps no empty folder, so on the next machine an emptied overlay would be a missing one.
  const isEmptied = isLastSkill && listFolder(overlay).length === 1 && spaces.length === 1 && !hasType;
  const removed = [isLastSkill ? "skills" : skillFolder(name)];
  return {
    manifest: isEmptied
      ? [{ keyPath: ["spaces", space, "overlay"], value: others.length > 0 ? others : undefined }]
      : [],
    overlay: { folder: overlay, summary: `removes skill ${name}`, removed, files: [] },
  };
}

async function hasCopy(manifest: Manifest, space: Space, name: string, files: OverlayFile[]): Promise<boolean> {
  const last = spaceOverlays(manifest, space).at(-1);
  if (!last || !exists(join(last.folder, skillFolder(name)))) return false;
  const present = await readOverlay(last.folder, manifest.placeOf("spaces", space.name, ...last.key));
  const digest = (some: OverlayFile[]): string => digestOfFiles(some.toSorted((a, b) => compareText(a.path, b.path)));
  return (
    digest(present.filter(({ path }) => isAtOrBelow(skillFolder(name), path))) ===
    digest(files.filter((file) => !isPrivateIn(last.folder, file)))
  );
}

export async function withCopy(
  manifest: Manifest,
  space: Space,
  name: string,
  files: OverlayFile[],
): Promise<SkillEdits> {
  if (await hasCopy(manifest, space, name, files)) return { manifest: [] };
  const folder = overlayFolder(manifest, space);
  return {
    manifest: overlayDeclaration(manifest, space, "to copy the skill into"),
    overlay: { folder, summary: `adds a copy of skill ${name}`, removed: [skillFolder(name)], files },
  };
}

/** The manifest after the edits, and the request for a plan of every layer that they reach. */
export async function revise(
  manifest: Manifest,
  space: Space,
  summary: string,
  { manifest: edits, overlay }: SkillEdits,
  flags: ManifestFlags,
): Promise<SkillRevision> {
  const revision = await reviseManifest(manifest.path, summary, edits, flags);
  const { spaces = [], hasType = false } = overlay ? usersOf(manifest, overlay.folder) : {};
  const scope = hasType ? {} : { spaces: [...new Set([space, ...spaces])].map(({ name }) => name) };
  const request = { scope, manifestEdit: revision.manifestEdit, overlayEdits: overlay && [overlay] };
  return { manifest: revision.manifest, request };
}
