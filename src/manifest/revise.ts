import type { Entry } from "../generated/plan.js";
import { ABSENT, fileEntry, readBytes } from "../host/files.js";
import { editManifest, type ManifestEdit } from "./edit.js";
import type { ManifestFlags } from "./flags.js";
import { loadManifestText } from "./load.js";
import type { Manifest } from "./model.js";
import { BLANK_YAML } from "./render.js";

/** A new text for the manifest, to be written as the first change of a plan. */
export interface PendingEdit {
  summary: string;
  text: string;
  /** The file as it was read. The edit is refused once the file differs from that. */
  before: Entry;
}

export interface Revision {
  /** As it will be after the edit. */
  manifest: Manifest;
  /** For the plan's request. Absent when the file already says the same. */
  manifestEdit?: PendingEdit;
}

/** Edits a manifest in memory and checks the result. Nothing is written. Only a YAML one may not exist yet. */
export async function reviseManifest(
  path: string,
  summary: string,
  edits: ManifestEdit[],
  flags: ManifestFlags,
): Promise<Revision> {
  const saved = readBytes(path);
  const former = saved?.toString();
  const text =
    edits.length === 0 && former !== undefined ? former : await editManifest(path, former ?? BLANK_YAML, edits);
  const manifest = await loadManifestText(path, text, flags);
  if (text === former) return { manifest };
  return { manifest, manifestEdit: { summary, text, before: saved ? fileEntry(saved) : ABSENT } };
}
