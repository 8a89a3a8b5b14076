import { basename } from "node:path";
import { WopalError } from "../common/errors.js";
import type { Entry } from "../generated/plan.js";
import { readBytes, readEntry, sameEntry } from "../host/files.js";
import { displayPath, realPath } from "../host/paths.js";
import type { OntologyForecast } from "../ontology/forecast.js";
import { fileDiff } from "./file-diff.js";
import { change } from "./finding.js";
import { overlayChanges } from "./overlay.js";
import { putFile } from "./put.js";
import { resource } from "./resource.js";
import type { SpaceSubject } from "./space.js";
import type { Survey } from "./survey.js";

export interface ManifestSubject {
  survey: Survey;
  /** Those that this plan covers. */
  ontologies: OntologyForecast[];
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
  ({ survey }: ManifestSubject) => survey.request.manifestEdit && observeFile(survey.manifest.path),
  ({ survey: { request } }, file) => {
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
