import { WopalError } from "../common/errors.js";
import type { Entry } from "../generated/plan.js";
import { ABSENT, exists, fileEntry, readBytes } from "../host/files.js";
import { fileLabel } from "../host/paths.js";
import { BLANK_YAML } from "./create.js";
import { editManifest, type ManifestEdit } from "./edit.js";
import { type ManifestFlags, presumedHome } from "./flags.js";
import { loadManifestAt, notFound } from "./load.js";
import { findLocal, localToEdit } from "./local.js";
import type { Manifest } from "./model.js";
import { readManifestFile } from "./read/index.js";
import { treeAt } from "./read/tree.js";

/** A new text for the manifest, to be written as the first change of a plan. */
export interface PendingEdit {
  /** The manifest, which is the default, or its local file. */
  path?: string;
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

/** Refuses an edit that is meant for the other one of the manifest and its local file. */
async function requireRightFile(path: string, edits: ManifestEdit[], flags: ManifestFlags): Promise<void> {
  const localPath = findLocal(path);
  if (!flags.local && !localPath) return;
  const [shared, local] = await Promise.all(
    [path, localPath].map((file) => (file && exists(file) ? readManifestFile(file, presumedHome(flags)) : undefined)),
  );
  const refuse = (keyPath: string[], file = path): never => {
    throw new WopalError("USAGE", {
      place: fileLabel(file),
      cause: `${keyPath.join(".")} is declared in this file`,
      next: flags.local ? "Leave out --local to change it for everyone." : "Add --local.",
    });
  };
  for (const { keyPath, value } of edits) {
    const isRemoval = value === undefined;
    if (flags.local) {
      if (isRemoval && treeAt(shared, keyPath) && !treeAt(local, keyPath)) refuse(keyPath);
      continue;
    }
    const owner = isRemoval ? keyPath : keyPath.length > 2 ? keyPath.slice(0, 2) : undefined;
    if (owner && treeAt(local, owner) && !treeAt(shared, owner)) refuse(owner, localPath);
    // The local entry would win, and so keep the shared one from being pinned.
    if (!isRemoval && keyPath[2] === "skills" && treeAt(local, keyPath)) refuse(keyPath, localPath);
  }
}

/**
 * Edits a manifest in memory, or with `--local` its local file, and checks the result. Nothing is written. Only a YAML
 * file may not exist yet.
 */
export async function reviseManifest(
  path: string,
  summary: string,
  edits: ManifestEdit[],
  flags: ManifestFlags,
): Promise<Revision> {
  if (edits.length === 0 && exists(path)) return { manifest: await loadManifestAt(path, flags) };
  if (flags.local && !exists(path)) throw notFound(presumedHome(flags));
  await requireRightFile(path, edits, flags);
  const edited = flags.local ? localToEdit(path) : path;
  const saved = readBytes(edited);
  const former = saved?.toString();
  const text = await editManifest(edited, former ?? (flags.local ? BLANK_LOCAL : BLANK_YAML), edits);
  const manifest = await loadManifestAt(path, flags, { path: edited, text });
  if (text === former) return { manifest };
  return { manifest, manifestEdit: { path: edited, summary, text, before: saved ? fileEntry(saved) : ABSENT } };
}

const BLANK_LOCAL = "# Your own additions to the manifest beside this file. Keep it out of git.\n\n";
