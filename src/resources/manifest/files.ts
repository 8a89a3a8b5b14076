import { basename, join } from "node:path";
import { WopalError } from "../../common/errors.js";
import { isAtOrBelow } from "../../common/paths.js";
import { fileDiff } from "../../core/diff.js";
import { change, changeId, type Finding } from "../../core/plan.js";
import { put, putFile } from "../../core/steps/files.js";
import type { Entry, FileDiff, Step } from "../../generated/plan.js";
import { EXECUTABLE_MODE, LINK_MODE } from "../../git/trees.js";
import { ABSENT, exists, FOLDER, readBytes, readEntry, sameEntry } from "../../host/files.js";
import { displayPath, realPath } from "../../host/paths.js";
import type { PlanOptions } from "../../layers/context.js";
import type { PlannedOntology } from "../../layers/ontology.js";
import type { OverlayEdit, OverlayFile } from "../../layers/overlay.js";
import type { PlanContext } from "../context.js";
import { groupIds } from "../ids.js";
import { resource } from "../resource.js";
import type { SpaceSubject } from "../space/subject.js";

export interface ManifestSubject {
  context: PlanContext;
  /** Those that this plan covers. */
  ontologies: PlannedOntology[];
  spaces: SpaceSubject[];
  /** The ids of the undeclared spaces and ontologies that this plan lets go of. */
  released: string[];
}

export interface ObservedFile {
  path: string;
  entry: Entry;
  content?: Buffer;
}

export function observeFile(location: string): ObservedFile {
  const path = realPath(location);
  return { path, entry: readEntry(path), content: readBytes(path) };
}

/** The manifest itself, for a command that edits it. */
export const manifestFile = resource(
  ({ context }: ManifestSubject) => context.request.manifestEdit && observeFile(context.manifest.path),
  ({ context: { request } }, file) => {
    if (!file || !request.manifestEdit) return [];
    const { summary, text, before } = request.manifestEdit;
    if (!sameEntry(file.entry, before)) {
      throw new WopalError("CHANGED_SINCE_PLAN", {
        place: displayPath(file.path),
        cause: "it has changed since it was read, and was left as it is",
        next: "Run the command again.",
      });
    }
    const target = basename(file.path);
    const diffs = [fileDiff(target, file.content, Buffer.from(text))];
    const steps = [putFile(file.path, file.entry, text)];
    return [
      change({
        key: "file",
        target,
        action: file.content ? "update" : "create",
        summary,
        diffs,
        dependsOn: overlayChanges(request),
        steps,
      }),
    ];
  },
);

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
export function overlayChanges({ overlayEdits = [] }: PlanOptions): string[] {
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

function writeStep(folder: string, { path, mode, content }: OverlayFile): Step {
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
  ({ context }: ManifestSubject) => (context.request.overlayEdits ?? []).map(observeEdit),
  (_, edits) => edits.flatMap(diffEdit),
);
