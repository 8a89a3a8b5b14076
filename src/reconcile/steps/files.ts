import { dirname } from "node:path";
import type { MoveStep, PutStep, SetAsideStep } from "../../generated/plan.js";
import { discard, makeFolders, placeFile, placeLink, removeEntry, rename } from "../../host/disk.js";
import { exists, isVacant, readEntry, sameEntry } from "../../host/files.js";
import { realPath } from "../../host/paths.js";
import { changedSincePlan, type StepKind } from "./step.js";

/** A plan's paths hold no links, so one that does now would take the write somewhere that nobody agreed to. */
export function requireDirectPath(path: string): void {
  if (realPath(dirname(path)) !== dirname(path)) throw changedSincePlan(path, "the way to it");
}

export function requireAbsent(path: string): void {
  requireDirectPath(path);
  if (exists(path)) throw changedSincePlan(path);
}

export const put: StepKind<PutStep> = {
  run({ path, before, after, mode, payload = "" }, context) {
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
    if (after.kind === "file") placeFile(path, Buffer.from(payload, "base64"), context.stagingFor(path), mode);
  },
  clear: ({ path }, { stagingFor }) => discard(stagingFor(path)),
};

export const move: StepKind<MoveStep> = {
  run({ from, to }, context) {
    if (!exists(from)) throw changedSincePlan(from);
    requireAbsent(to);
    context.makeParents(to);
    rename(from, to);
  },
};

export const setAside: StepKind<SetAsideStep> = {
  run({ path }, context) {
    requireDirectPath(path);
    if (exists(path)) context.setAside(path);
  },
  clear: ({ path }, { stagingFor }) => discard(stagingFor(path)),
};
