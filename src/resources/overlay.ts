import { join } from "node:path";
import { isAtOrBelow } from "../common/paths.js";
import type { FileDiff, Step } from "../generated/plan.js";
import { ABSENT, exists, FOLDER, readBytes, readEntry } from "../host/files.js";
import { displayPath } from "../host/paths.js";
import { EXECUTABLE_MODE, LINK_MODE } from "../host/trees.js";
import type { LooseFile, OverlayEdit } from "../ontology/overlay.js";
import type { Wishes } from "../ontology/workshop.js";
import { fileDiff } from "./file-diff.js";
import { change, type Finding } from "./finding.js";
import { changeId, groupIds } from "./ids.js";
import type { ManifestSubject } from "./manifest.js";
import { put, putFile } from "./put.js";
import { resource } from "./resource.js";

interface Observed {
  edit: OverlayEdit;
  isNew: boolean;
  /** What goes to the backup. A file is replaced whole, since writing over it would keep its mode. */
  displaced: string[];
  diffs: FileDiff[];
}

function keyOf({ folder }: OverlayEdit): string {
  return `overlay:${folder}`;
}

/** The ids of the changes that write to overlays. */
export function overlayChanges({ overlayEdits = [] }: Wishes): string[] {
  return overlayEdits.map((edit) => changeId(groupIds.manifest, keyOf(edit)));
}

function observeEdit(edit: OverlayEdit): Observed {
  const { folder, removed, files } = edit;
  const overwritten = files.map(({ path }) => path).filter((path) => !removed.some((gone) => isAtOrBelow(gone, path)));
  const contentAt = (path: string): Buffer | undefined =>
    readEntry(join(folder, path)).kind === "file" ? readBytes(join(folder, path)) : undefined;
  return {
    edit,
    isNew: !exists(folder),
    displaced: [...removed, ...overwritten].map((path) => join(folder, path)).filter(exists),
    diffs: files.map(({ path, content }) => fileDiff(path, contentAt(path), content)).filter(({ patch }) => patch),
  };
}

function writeStep(folder: string, { path, mode, content }: LooseFile): Step {
  if (mode === LINK_MODE) return put(join(folder, path), ABSENT, { kind: "link", target: content.toString() });
  return putFile(join(folder, path), ABSENT, content, mode === EXECUTABLE_MODE ? 0o777 : undefined);
}

function diffEdit({ edit, isNew, displaced, diffs }: Observed): Finding[] {
  const { folder, summary, files } = edit;
  const steps: Step[] = [
    ...(isNew ? [put(folder, ABSENT, FOLDER)] : []),
    ...displaced.map((path) => ({ kind: "set-aside" as const, path })),
    ...files.map((file) => writeStep(folder, file)),
  ];
  const action = isNew ? "create" : "update";
  return steps.length > 0
    ? [change({ key: keyOf(edit), target: displayPath(folder), action, summary, diffs, steps })]
    : [];
}

/** The overlay folders, for a command that edits them. */
export const overlayFiles = resource(
  ({ survey }: ManifestSubject) => (survey.request.overlayEdits ?? []).map(observeEdit),
  (_, edits) => edits.flatMap(diffEdit),
);
