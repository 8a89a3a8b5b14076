import { basename } from "node:path";
import { listed } from "../../common/text.js";
import type { Entry, MoveStep, PutStep } from "../../generated/plan.js";
import { ABSENT, readBytes, readEntry, sameEntry } from "../../host/files.js";
import { displayPath } from "../../host/paths.js";
import { fileDiff } from "../../resources/file-diff.js";
import { put, putFile } from "../../resources/put.js";
import type { Outlook } from "./outlook.js";
import { type Left, NOTHING, type Reversal, type ReversalContext, type Reversed, type Verdict } from "./reversal.js";

export const AS_BEFORE = "as it was before";
export const REMOVED = "removed, into the backup";

export function changedSince(path: string, copy?: string): Left {
  const next = copy && `What was there before the run is in ${displayPath(copy)}.`;
  return { left: `${displayPath(path)} has changed since`, next };
}

export function backupIsGone(path: string): Left {
  return { left: `the backup of ${displayPath(path)} is gone` };
}

export function restored(copy: string, path: string, outlook: Outlook): Reversed {
  outlook.copy(copy, path);
  return { steps: [{ kind: "restore", from: copy, path }], summary: "comes back from the backup" };
}

/** Gives a path the file that the run's backup keeps for it. */
export function putBackFile(path: string, actual: Entry, { outlook, backupOf }: ReversalContext): Verdict {
  const copy = backupOf(path);
  const content = copy && readBytes(copy);
  if (!copy || !content) return backupIsGone(path);
  if (actual.kind !== "file") {
    const { steps, summary } = restored(copy, path, outlook);
    return { steps: [...(actual.kind === "absent" ? [] : [put(path, actual, ABSENT)]), ...steps], summary };
  }
  const now = outlook.locate(path);
  const diffs = [fileDiff(basename(path), now === undefined ? undefined : readBytes(now), content)];
  outlook.copy(copy, path);
  return { steps: [putFile(path, actual, content)], summary: AS_BEFORE, diffs };
}

export const reversePut: Reversal<PutStep> = ({ path, before, after }, context) => {
  const { outlook, backupOf, isCertain } = context;
  const actual = outlook.entry(path);
  if (sameEntry(actual, before)) return NOTHING;
  // A step that replaces one kind of thing with another can be killed between the two.
  const isAsLeft = sameEntry(actual, after) || (!isCertain && actual.kind === "absent");
  if (!isAsLeft || outlook.isDiverted(path)) return changedSince(path, backupOf(path));
  const inside = actual.kind === "folder" ? outlook.list(path) : [];
  if (inside.length > 0) return { left: `it holds ${listed(inside)}`, isNeeded: true };
  if (before.kind === "file") return putBackFile(path, actual, context);
  outlook.set(path, before);
  const steps = [put(path, actual, before)];
  if (before.kind === "absent") return { steps, summary: actual.kind === "file" ? REMOVED : "removed" };
  return { steps, summary: actual.kind === "absent" ? "comes back" : AS_BEFORE };
};

export const reverseMove: Reversal<MoveStep> = ({ from, to }, { outlook }) => {
  if (!outlook.has(to)) return outlook.has(from) ? NOTHING : { left: `${displayPath(to)} is gone` };
  if (outlook.has(from)) return inTheWay(from);
  outlook.copy(to, from);
  outlook.set(to, ABSENT);
  return { steps: [{ kind: "move", from: to, to: from }], summary: `moves back to ${displayPath(from)}` };
};

export function inTheWay(path: string): Left {
  return { left: `something else is at ${displayPath(path)} now`, remedy: "Move it away" };
}

export function reverseSetAside({ path }: { path: string }, { outlook, backupOf }: ReversalContext): Verdict {
  const copy = backupOf(path);
  if (copy === undefined) return NOTHING;
  if (outlook.has(path) || outlook.isDiverted(path)) return inTheWay(path);
  return readEntry(copy).kind === "absent" ? backupIsGone(path) : restored(copy, path, outlook);
}
