import { basename } from "node:path";
import { listed } from "../../common/text.js";
import type { Entry, MoveStep, PutStep, SetAsideStep } from "../../generated/plan.js";
import { makeFolders, placeFile, placeLink, removeEntry, removeTree, rename } from "../../host/disk.js";
import { ABSENT, contentAt, exists, fileEntry, isVacant, readEntry, sameEntry } from "../../host/files.js";
import { type Content, LargeFile } from "../../host/large-files.js";
import { displayPath, isDirect } from "../../host/paths.js";
import { fileDiff } from "../diff.js";
import type { SimulatedFs } from "../simulated-fs.js";
import {
  type CleanupContext,
  changedSincePlan,
  NOTHING,
  type Refusal,
  type Reversal,
  type ReversalContext,
  type ReversalResult,
  type Reversed,
  type StepKind,
} from "./step.js";

export function put(path: string, before: Entry, after: Entry): PutStep {
  return { kind: "put", path, before, after };
}

/** By digest, one copy of each content, however many spaces get it: a large process is slow to start others. */
const contents = new Map<string, { bytes: Buffer; payload: string }>();
/** By digest, the large files, which a step copies from disk and so has no payload for. */
const largeFiles = new Map<string, LargeFile>();

export function putFile(path: string, before: Entry, content: Content | string, mode?: number): PutStep {
  const after = fileEntry(content) as Extract<Entry, { kind: "file" }>;
  if (content instanceof LargeFile) {
    largeFiles.set(after.digest, content);
    return { ...put(path, before, after), mode };
  }
  if (!contents.has(after.digest)) {
    const bytes = Buffer.from(content);
    contents.set(after.digest, { bytes, payload: bytes.toString("base64") });
  }
  return { ...put(path, before, after), mode, payload: contents.get(after.digest)?.payload };
}

export const AS_BEFORE = "restored to what it was before the run";
export const REMOVED = "moved to the backup";

export function changedSince(path: string, copy?: string): Refusal {
  const next = copy && `What was there before the run is in ${displayPath(copy)}.`;
  return { refused: `${displayPath(path)} has changed since`, next };
}

export function backupIsGone(path: string): Refusal {
  return { refused: `the backup of ${displayPath(path)} is gone` };
}

export function planRestore(copy: string, path: string, fs: SimulatedFs): Reversed {
  fs.copy(copy, path);
  return { steps: [{ kind: "restore", from: copy, path }], summary: "restored from the backup" };
}

/** Gives a path the file that the run's backup keeps for it. */
export function putBackFile(path: string, actual: Entry, { fs, backupOf }: ReversalContext): ReversalResult {
  const copy = backupOf(path);
  const content = copy && contentAt(copy);
  if (!copy || !content) return backupIsGone(path);
  if (actual.kind !== "file") {
    const { steps, summary } = planRestore(copy, path, fs);
    return { steps: [...(actual.kind === "absent" ? [] : [put(path, actual, ABSENT)]), ...steps], summary };
  }
  const now = fs.locate(path);
  const diffs = [fileDiff(basename(path), now === undefined ? undefined : contentAt(now), content)];
  fs.copy(copy, path);
  return { steps: [putFile(path, actual, content)], summary: AS_BEFORE, diffs };
}

const reversePut: Reversal<PutStep> = ({ path, before, after }, context) => {
  const { fs, backupOf, isFinished } = context;
  const actual = fs.entry(path);
  if (sameEntry(actual, before)) return NOTHING;
  // A step that replaces one kind of thing with another can be killed between the two.
  const isUnchanged = sameEntry(actual, after) || (!isFinished && actual.kind === "absent");
  if (!isUnchanged || fs.isDiverted(path)) return changedSince(path, backupOf(path));
  const inside = actual.kind === "folder" ? fs.list(path) : [];
  if (inside.length > 0) return { refused: `it holds ${listed(inside)}`, isInUse: true };
  if (before.kind === "file") return putBackFile(path, actual, context);
  fs.set(path, before);
  const steps = [put(path, actual, before)];
  if (before.kind === "absent") return { steps, summary: actual.kind === "file" ? REMOVED : "removed" };
  return { steps, summary: actual.kind === "absent" ? "created again" : AS_BEFORE };
};

const reverseMove: Reversal<MoveStep> = ({ from, to }, { fs }) => {
  if (!fs.has(to)) return fs.has(from) ? NOTHING : { refused: `${displayPath(to)} is gone` };
  if (fs.has(from)) return inTheWay(from);
  fs.copy(to, from);
  fs.set(to, ABSENT);
  return { steps: [{ kind: "move", from: to, to: from }], summary: `moves back to ${displayPath(from)}` };
};

export function inTheWay(path: string): Refusal {
  return { refused: `something else is at ${displayPath(path)} now`, remedy: "Move it away" };
}

export function reverseSetAside({ path }: { path: string }, { fs, backupOf }: ReversalContext): ReversalResult {
  const copy = backupOf(path);
  if (copy === undefined) return NOTHING;
  if (fs.has(path) || fs.isDiverted(path)) return inTheWay(path);
  return readEntry(copy).kind === "absent" ? backupIsGone(path) : planRestore(copy, path, fs);
}

/** A plan's paths are real paths. A link that has appeared in one since would redirect the write. */
export function requireDirectPath(path: string): void {
  if (!isDirect(path)) throw changedSincePlan(path, "the way to it");
}

export function requireAbsent(path: string): void {
  requireDirectPath(path);
  if (exists(path)) throw changedSincePlan(path);
}

export const putKind: StepKind<PutStep> = {
  paths: ({ path }) => [path],
  run({ path, before, after, mode, payload }, context) {
    requireDirectPath(path);
    const actual = readEntry(path);
    if (sameEntry(actual, after)) return;
    if (!sameEntry(actual, before) || (actual.kind === "folder" && !isVacant(path))) throw changedSincePlan(path);

    if (actual.kind === "file") context.backUp(path);
    // A rename replaces a file or a link in one move, and anything else has to go first.
    const isRenamedOver = actual.kind !== "folder" && (after.kind === "file" || after.kind === "link");
    if (actual.kind !== "absent" && !isRenamedOver) removeEntry(path);
    if (after.kind !== "absent") context.makeParents(path);
    if (after.kind === "folder") makeFolders(path, mode);
    if (after.kind === "link") placeLink(path, after.target, context.stagingFor(path));
    if (after.kind !== "file") return;
    const large = payload === undefined ? largeFiles.get(after.digest) : undefined;
    placeFile(path, large ?? Buffer.from(payload ?? "", "base64"), context.stagingFor(path), mode);
  },
  verify: ({ path, after }) => sameEntry(readEntry(path), after),
  cleanUp: removeStaging,
  reverse: reversePut,
  simulate({ path, before, after }, fs) {
    // A step that only checks a file has no payload.
    if (!sameEntry(before, after))
      fs.set(
        path,
        after,
        after.kind === "file" ? (contents.get(after.digest)?.bytes ?? largeFiles.get(after.digest)) : undefined,
      );
  },
};

export const moveKind: StepKind<MoveStep> = {
  paths: ({ from, to }) => [from, to],
  run({ from, to }, context) {
    if (!exists(from)) throw changedSincePlan(from);
    requireAbsent(to);
    context.makeParents(to);
    rename(from, to);
  },
  verify: ({ to }) => exists(to),
  reverse: reverseMove,
  simulate({ from, to }, fs) {
    fs.copy(from, to);
    fs.set(from, ABSENT);
  },
};

export const setAsideKind: StepKind<SetAsideStep> = {
  paths: ({ path }) => [path],
  run({ path }, context) {
    requireDirectPath(path);
    if (exists(path)) context.setAside(path);
  },
  verify: ({ path }) => !exists(path),
  cleanUp: removeStaging,
  reverse: reverseSetAside,
  simulate: ({ path }, fs) => fs.set(path, ABSENT),
};

/** The clean-up of a step that builds its result beside `path`. */
export function removeStaging({ path }: { path: string }, { stagingFor }: CleanupContext): void {
  removeTree(stagingFor(path));
}
