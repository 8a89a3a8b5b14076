import { WopalError } from "../common/errors.js";
import { fileEntry, fileMode, readBytes, sameEntry } from "../host/files.js";
import { displayPath, realPath } from "../host/paths.js";
import type { ManagedFile } from "../manifest/model.js";
import { fileDiff, holdsSecrets, isSecretCopy } from "./file-diff.js";
import { claim, type Finding } from "./finding.js";
import { resource } from "./resource.js";
import { render, type SpaceSubject } from "./space.js";
import { changeAt, look, refusal, type Spot, writeTo } from "./spot.js";

interface Wanted {
  content: Buffer;
  mode?: number;
  origin: string;
}

interface Observed {
  wanted: Wanted;
  spot: Spot;
  content?: Buffer;
}

async function wantedFile(subject: SpaceSubject, file: ManagedFile): Promise<Wanted> {
  const place = subject.survey.manifest.placeOf("spaces", subject.space.name, "files", file.path);
  if ("template" in file) {
    return {
      content: render(subject, await subject.skeleton.template(file.template, place)),
      origin: `the template ${file.template}`,
    };
  }
  const mode = fileMode(realPath(file.from));
  const content = mode === undefined ? undefined : readBytes(file.from);
  // A copy of a read-only file, as in a read-only dotfiles store, is still the owner's to write.
  if (content) return { content, mode: (mode ?? 0) | 0o600, origin: displayPath(file.from) };
  throw new WopalError("FILE_NOT_FOUND", {
    place,
    cause: `there is no file ${file.from}`,
    next: "Create it, or correct the path.",
  });
}

function observe(subject: SpaceSubject): Promise<Observed[]> {
  return Promise.all(
    subject.space.files.map(async (file) => {
      const spot = look(subject, file.path);
      return {
        wanted: await wantedFile(subject, file),
        spot,
        content: spot.entry.kind === "file" ? readBytes(spot.source) : undefined,
      };
    }),
  );
}

/** A declared file is wopal's: an edit is drift, and is backed up and replaced. */
function diffFile(subject: SpaceSubject, { wanted, spot, content }: Observed): Finding[] {
  const entry = fileEntry(wanted.content);
  const isSecret = holdsSecrets(wanted.origin);
  const lastWritten = subject.written.get(spot.name);
  const claimed = claim(spot.name, { ...entry, ...(isSecret && { secret: true }) });
  if (sameEntry(spot.entry, entry)) return [claimed];
  const refused = refusal(spot, "file");
  if (refused) return [refused];

  const isEdited = content && !sameEntry(spot.entry, lastWritten);
  const replaced = changeAt(subject, spot.name, {
    action: content ? "update" : "create",
    summary: isEdited ? `differs from ${wanted.origin}: backed up, then replaced` : `from ${wanted.origin}`,
    diffs: [fileDiff(spot.name, content, wanted.content, isSecret || isSecretCopy(lastWritten))],
    steps: [writeTo(spot, wanted.content, wanted.mode)],
  });
  return [replaced, claimed];
}

export const managedFiles = resource(observe, (subject, files) => files.flatMap((file) => diffFile(subject, file)));
