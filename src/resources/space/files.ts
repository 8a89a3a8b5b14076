import { WopalError } from "../../common/errors.js";
import { fileDiff, holdsSecrets, isSecretCopy } from "../../core/diff.js";
import { claim, type Finding, notice } from "../../core/plan.js";
import { put } from "../../core/steps/files.js";
import type { Step } from "../../generated/plan.js";
import { MEMORY_FOLDER, WORKTREE } from "../../home/layout.js";
import { FOLDER, fileEntry, fileMode, readBytes, sameEntry } from "../../host/files.js";
import { displayPath, realPath } from "../../host/paths.js";
import { wasMadeElsewhere } from "../../layers/baseline.js";
import type { ManagedFile } from "../../manifest/model.js";
import { resource } from "../resource.js";
import { isInRepo } from "./repos.js";
import { BOOTSTRAP, changeAt, look, refusal, type Spot, writeTo } from "./spot.js";
import { render, type SpaceSubject } from "./subject.js";

interface ObservedFolder {
  spot: Spot;
  /** The empty files that keep the folder in git. */
  keep: Spot[];
}

function observeFolders(subject: SpaceSubject): ObservedFolder[] {
  const { space, skeleton } = subject;
  const declared = space.dirs.filter((dir) => !space.repos.some(({ path }) => path === dir));
  const folders = new Map<string, string[]>([
    ...declared.map((path): [string, string[]] => [path, []]),
    ...skeleton.folders
      .filter(({ path }) => !isInRepo(space, path))
      .map(({ path, keep }): [string, string[]] => [path, keep]),
  ]);
  if (space.memory !== undefined) folders.delete(MEMORY_FOLDER);
  return [...folders].map(([path, keep]) => ({
    spot: look(subject, path),
    keep: keep.map((file) => look(subject, file)),
  }));
}

function diffFolder(subject: SpaceSubject, { spot, keep }: ObservedFolder): Finding[] {
  const target = `${spot.name}/`;
  const isThere = spot.entry.kind === "folder";
  const refused = isThere ? undefined : refusal(spot, "folder", target);
  if (refused) return [refused];

  const missing = keep.filter(({ entry, obstacle }) => entry.kind === "absent" && !obstacle);
  const claims = [claim(spot.name, FOLDER), ...keep.map(({ name }) => claim(name, fileEntry("")))];
  const steps = [...(isThere ? [] : [put(spot.path, spot.entry, FOLDER)]), ...missing.map((file) => writeTo(file, ""))];
  if (steps.length === 0) return claims;
  const summary = isThere
    ? `gets its ${missing.map(({ name }) => name.slice(target.length)).join(", ")}`
    : "new folder";
  return [changeAt(subject, spot.name, { target, action: isThere ? "update" : "create", summary, steps }), ...claims];
}

/** The skeleton's folders, and `dirs`. */
export const spaceFolders = resource(observeFolders, (subject, folders) =>
  folders.flatMap((folder) => diffFolder(subject, folder)),
);

interface Seed {
  path: string;
  content: Buffer;
  mode?: number;
}

const ENV_FILE = `${WORKTREE}/.env`;

/** The skeleton's files, less those that the manifest declares itself. */
export function skeletonSeeds(subject: SpaceSubject): Seed[] {
  const { space, skeleton } = subject;
  return skeleton.files
    .filter(({ path }) => !space.files.some((file) => file.path === path) && !isInRepo(space, path))
    .map(({ path, template }) => ({ path, content: render(subject, template) }));
}

async function envSeed({ ontology: { store, history }, layer, location, written }: SpaceSubject): Promise<Seed[]> {
  // Adopting a worktree adds no file to it.
  if (location.worktree.kind === "attached" && !written.has(ENV_FILE) && wasMadeElsewhere(history, layer.tip))
    return [];
  const [example, tracked] = await Promise.all([
    store.readFile(layer.tree, ".env.example"),
    store.read(`${layer.tree}:.env`),
  ]);
  return example && tracked.type === "missing" ? [{ path: ENV_FILE, content: example, mode: 0o600 }] : [];
}

interface ObservedSeed {
  seed: Seed;
  spot: Spot;
  /** Read only where the seed may be replaced. */
  content?: Buffer;
}

async function observeSeeds(subject: SpaceSubject): Promise<ObservedSeed[]> {
  return [...skeletonSeeds(subject), ...(await envSeed(subject))].map((seed) => {
    const spot = look(subject, seed.path);
    const mayFollow =
      sameEntry(spot.entry, subject.written.get(seed.path)) && !sameEntry(spot.entry, fileEntry(seed.content));
    return { seed, spot, content: mayFollow ? readBytes(spot.source) : undefined };
  });
}

/** A seeded file is created once, then belongs to the user. */
function diffSeed(subject: SpaceSubject, { seed, spot, content }: ObservedSeed): Finding[] {
  const { path } = seed;
  const wanted = fileEntry(seed.content);
  const lastWritten = subject.written.get(path);
  const steps = (): Step[] => [writeTo(spot, seed.content, seed.mode)];
  if (sameEntry(spot.entry, wanted)) return [claim(path, wanted)];
  if (spot.vacant || spot.entry.kind === "folder") {
    if (path === BOOTSTRAP && !subject.isNew) return [];
    const created =
      refusal(spot, "file") ??
      changeAt(subject, path, { action: "create", summary: "seeded from its template", steps: steps() });
    return [created, claim(path, wanted)];
  }
  if (content && !spot.obstacle) {
    const diffs = [fileDiff(path, content, seed.content, isSecretCopy(lastWritten))];
    return [
      changeAt(subject, path, { action: "update", summary: "its template changed", diffs, steps: steps() }),
      claim(path, wanted),
    ];
  }
  if (!lastWritten || sameEntry(lastWritten, wanted)) return [];
  const next = "Take what you want from the template; or move your file away, and apply seeds it again.";
  return [notice(path, `the template of ${path} has changed; your edited file stays`, next)];
}

export const seededFiles = resource(observeSeeds, (subject, seeds) => seeds.flatMap((seed) => diffSeed(subject, seed)));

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
  const place = subject.context.manifest.placeOf("spaces", subject.space.name, "files", file.path);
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
