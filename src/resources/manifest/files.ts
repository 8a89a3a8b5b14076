// The user's own files that a command edits. The rest of its plan follows from them, so they come first.

import { basename, join } from "node:path";
import { WopalError } from "../../common/errors.js";
import { liesIn } from "../../common/paths.js";
import type { DesiredFile } from "../../core/files/desired.js";
import type { FileScope } from "../../core/files/inspect.js";
import { desire, fileSet, notice, type PlanItem } from "../../core/plan.js";
import type { Resource } from "../../core/resource.js";
import { put } from "../../core/steps/files.js";
import type { Step } from "../../generated/plan.js";
import { EXECUTABLE_MODE, LINK_MODE } from "../../git/trees.js";
import { fileMode, sameEntry } from "../../host/files.js";
import { displayPath, realPath } from "../../host/paths.js";
import type { PlannedOntology } from "../../layers/ontology.js";
import type { OverlayEdit, OverlayFile } from "../../layers/overlay.js";
import { ignoredLocalEntries } from "../../manifest/local.js";
import { literalTokens } from "../../manifest/resolve/servers.js";
import type { PlanContext } from "../context.js";
import type { SpaceSubject } from "../space/subject.js";

export interface ManifestSubject {
  context: PlanContext;
  files: FileScope;
  /** Those that this plan covers. */
  ontologies: PlannedOntology[];
  spaces: SpaceSubject[];
  /** The ids of the undeclared spaces and ontologies that this plan drops from the state. */
  dropped: string[];
}

export function overlayKey({ folder }: OverlayEdit): string {
  return `overlay:${folder}`;
}

function overlayFile(folder: string, { path: name, mode, content }: OverlayFile): DesiredFile {
  const path = join(folder, name);
  if (mode === LINK_MODE) return { path, policy: "managed", link: content.toString() };
  return { path, policy: "managed", content, mode: mode === EXECUTABLE_MODE ? 0o777 : undefined, noFollow: true };
}

function overlaySet({ context: { manifest, request }, files: { fs } }: ManifestSubject, edit: OverlayEdit): PlanItem {
  const { folder, summary, removed, files } = edit;
  // Writing over a file would keep its mode.
  const isExecutable = (path: string): boolean => ((fileMode(join(folder, path)) ?? 0) & 0o100) !== 0;
  const changesMode = files.filter(
    ({ path, mode }) => mode === LINK_MODE || isExecutable(path) !== (mode === EXECUTABLE_MODE),
  );
  const displaced = [...removed, ...changesMode.map(({ path }) => path).filter((path) => !liesIn(removed)(path))];
  // The manifest is written second, since it may name this folder. A step that changes nothing checks it first.
  const { before: unedited, path: edited = manifest.path } = request.manifestEdit ?? {};
  return fileSet({
    key: overlayKey(edit),
    owner: displayPath(folder),
    target: displayPath(folder),
    diffsFrom: folder,
    action: fs.has(folder) ? "update" : "create",
    summary,
    order: "first",
    prepare: [
      ...(unedited ? [put(realPath(edited), unedited, unedited)] : []),
      ...displaced
        .map((path) => join(folder, path))
        .filter((path) => fs.has(path))
        .map((path): Step => ({ kind: "set-aside", path })),
    ],
    files: [{ path: folder, policy: "managed", folder: true }, ...files.map((file) => overlayFile(folder, file))],
  });
}

export const overlayFiles: Resource<ManifestSubject> = (subject) =>
  (subject.context.request.overlayEdits ?? []).map((edit) => overlaySet(subject, edit));

export const manifestFile: Resource<ManifestSubject> = ({ context: { manifest, request }, files }) => {
  if (!request.manifestEdit) return [];
  const { summary, text: content, before, path: edited = manifest.path } = request.manifestEdit;
  const path = realPath(edited);
  if (!sameEntry(files.fs.entry(path), before)) {
    const cause = "it has changed since it was read, and was left as it is";
    throw new WopalError("CHANGED_SINCE_PLAN", { place: displayPath(path), cause, next: "Run the command again." });
  }
  return [
    desire(
      "the manifest",
      { path, policy: "managed", content },
      { key: "file", target: basename(path), summary, order: "first" },
    ),
  ];
};

export const serverWarnings: Resource<ManifestSubject> = ({ context }) =>
  literalTokens(context.manifest).map(({ id, summary, next }) => notice(id, summary, next));

export const localWarnings: Resource<ManifestSubject> = ({ context }) =>
  ignoredLocalEntries(context.manifest).map(({ id, summary, next }) => notice(id, summary, next));
