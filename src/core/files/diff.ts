// The rule of each policy. All of this is pure: desired, actual and last written in, a decision out.

import { dirname, resolve } from "node:path";
import { WopalError } from "../../common/errors.js";
import { isText, splitBom } from "../../common/text.js";
import type { Entry, FileDiff, PutStep } from "../../generated/plan.js";
import type { Ownership } from "../../generated/state.js";
import { ABSENT, FOLDER, fileEntry, sameEntry } from "../../host/files.js";
import { bytesOf, type Content, decoded } from "../../host/large-files.js";
import { displayPath } from "../../host/paths.js";
import { fileDiff, isSecretCopy } from "../diff.js";
import type { Blocked } from "../plan.js";
import { put, putFile } from "../steps/files.js";
import type { BlockFile, DesiredFile, EditedFile, Folder, KeysFile, Link, WholeFile } from "./desired.js";
import type { FileRecord, PathState } from "./inspect.js";
import { blockedAt } from "./inspect.js";
import { areKeysRecorded, uneditedPart, valueDigest, withBlock, withKeys } from "./shared.js";

export interface FileEdit {
  action: "create" | "update" | "remove";
  reason: string;
  step: PutStep;
  /** The contents for a diff, where one is worth showing. */
  shown?: { before?: Content; after?: Content | string; secret?: boolean };
  /** It replaces or removes something that the user wrote. The step backs that up. */
  overridesUser?: boolean;
}

/** What to do about one path. With none of these, nothing. */
export interface FileDecision {
  edit?: FileEdit;
  blocked?: Blocked;
  notice?: Blocked & { diffs?: FileDiff[] };
  /** What the state records of the path afterwards. `owned` is what wopal would take away again. */
  claim?: { entry: Entry; shared?: boolean; template?: Entry; owned?: Omit<Ownership, "set"> };
}

function write(actual: PathState, content: Content | string, mode: number | undefined, reason: string): FileEdit {
  const step = putFile(actual.path, actual.entry, content, mode);
  const shown = { before: actual.content, after: content };
  return { action: actual.content ? "update" : "create", reason, step, shown };
}

/** What wopal made is wopal's to replace, even by another kind of thing. So is a link that is not followed. */
function blockedUnlessOwned(actual: PathState, kind: Entry["kind"], record: FileRecord): Blocked | undefined {
  const isOwned = record.ownership && actual.entry.kind === "file" && sameEntry(actual.entry, record.entry);
  return isOwned || actual.entry.kind === "link" ? actual.blocked : blockedAt(actual, kind);
}

/** Whether a text has the lines that a template gained; or, where it only lost some, has none of those. */
function hasTaken(text: string, former: string, template: string): boolean {
  const linesOf = (whole: string): Set<string> => new Set(whole.split("\n").flatMap((line) => line.trim() || []));
  const [own, before, after] = [linesOf(text), linesOf(former), linesOf(template)];
  const gained = [...after].filter((line) => !before.has(line));
  if (gained.length > 0) return gained.every((line) => own.has(line));
  return [...before].every((line) => after.has(line) || !own.has(line));
}

/** A seeded file is created once, then belongs to the user. */
function diffSeed(seed: WholeFile, actual: PathState, { entry: written }: FileRecord): FileDecision {
  const claim = { entry: fileEntry(seed.content) };
  if (sameEntry(actual.entry, claim.entry)) return { claim };
  if (actual.vacant || actual.entry.kind === "folder") {
    if (seed.noCreate) return {};
    const blocked = blockedAt(actual, "file");
    const edit = { ...write(actual, seed.content, seed.mode, "created from its template"), shown: undefined };
    return blocked ? { blocked } : { edit, claim };
  }
  if (actual.content && sameEntry(actual.entry, written) && !actual.blocked) {
    const edit = write(actual, seed.content, seed.mode, "its template changed");
    return { edit: { ...edit, shown: { ...edit.shown, secret: isSecretCopy(written) } }, claim };
  }
  if (!written || sameEntry(written, claim.entry)) return {};
  const { formerTemplate: former, content, path } = seed;
  if (seed.dismissed || (former && hasTaken(String(actual.content), String(former), String(content))))
    return { claim: { entry: actual.entry, template: claim.entry } };
  const summary = `the template of ${path} has changed; your edited file stays${former ? "" : "; this is how it differs from the template"}`;
  const next = "Add the new lines to your file, or end this notice with: wopal apply --dismiss-templates";
  const diffs = [fileDiff(path, former ?? actual.content, content, isSecretCopy(written))];
  return { notice: { summary, next, diffs } };
}

/** A managed file is wopal's: an edit is drift, and is backed up and replaced. */
function diffManaged(file: WholeFile, actual: PathState, record: FileRecord): FileDecision {
  const { content, mode, secret, origin = "what wopal writes" } = file;
  const claim = { entry: { ...fileEntry(content), ...(secret && { secret }) }, owned: {} };
  if (sameEntry(actual.entry, claim.entry)) return { claim };
  const blocked = blockedUnlessOwned(actual, "file", record);
  if (blocked) return { blocked };
  const overridesUser = actual.content !== undefined && !sameEntry(actual.entry, record.entry);
  const reason = overridesUser ? `differs from ${origin}: backed up, then replaced` : `from ${origin}`;
  const edit = write(actual, content, mode, reason);
  const shown = { ...edit.shown, secret: secret || isSecretCopy(record.entry) };
  return { edit: { ...edit, shown, overridesUser }, claim };
}

function diffFolder({ policy }: Folder, actual: PathState, record: FileRecord): FileDecision {
  const claim = { entry: FOLDER, owned: policy === "managed" ? {} : undefined };
  if (actual.entry.kind === "folder") return { claim };
  const blocked = blockedUnlessOwned(actual, "folder", record);
  const step = put(actual.path, actual.entry, FOLDER);
  return blocked ? { blocked } : { edit: { action: "create", reason: "new folder", step }, claim };
}

function diffLink({ link: target }: Link, actual: PathState, record: FileRecord): FileDecision {
  const entry = { kind: "link", target } as const;
  if (sameEntry(actual.entry, entry)) return { claim: { entry, owned: {} } };
  const goal = resolve(dirname(actual.path), target);
  // Another spelling of the same place is as good.
  if (actual.leadsTo === goal) return { claim: { entry: actual.entry, owned: {} } };
  const blocked = blockedUnlessOwned(actual, "link", record);
  if (blocked) return { blocked };
  const action = actual.entry.kind === "absent" ? "create" : "update";
  const step = put(actual.path, actual.entry, entry);
  const overridesUser = action === "update" && record.ownership !== undefined && !sameEntry(actual.entry, record.entry);
  return {
    edit: { action, reason: `link${overridesUser ? "s again" : ""} to ${displayPath(goal)}`, step, overridesUser },
    claim: { entry, owned: {} },
  };
}

const BLANK = /^[\s{}]*$/;

/** A shared file's text with wopal's part as desired, and which part that is. */
function merged(
  file: KeysFile | BlockFile | EditedFile,
  { path: place, content }: PathState,
  { ownership }: FileRecord,
): { text: string; owned?: Omit<Ownership, "set">; overridesUser?: boolean } {
  if ("text" in file) return { text: file.text };
  const [bom, body] = splitBom(content?.toString() ?? "");
  if (file.policy === "keys") {
    const { format } = file;
    const { text, owned: keys, overridesUser } = withKeys(place, body, file, ownership?.keys);
    // No edit can tell `{}` from `{ }` or from an empty file afterwards.
    const blank = ownership?.keys ? ownership.blank : content && BLANK.test(body) ? body : undefined;
    if (keys.length > 0) return { text: bom + text, overridesUser, owned: { format, keys, blank } };
    return { text: bom + (blank !== undefined && BLANK.test(text) ? blank : text), overridesUser };
  }
  const { marker, lines } = file;
  const former = ownership?.marker ?? marker;
  const text = withBlock(place, former === marker ? body : withBlock(place, body, former, []), marker, lines);
  return { text: bom + text, owned: lines.length > 0 ? { marker, lines: valueDigest(lines) } : undefined };
}

function diffShared(file: KeysFile | BlockFile | EditedFile, actual: PathState, record: FileRecord): FileDecision {
  const { content } = actual;
  // Most plans end here, and parse nothing.
  if ("keys" in file && sameEntry(actual.entry, record.entry) && areKeysRecorded(file.keys, record.ownership?.keys)) {
    const { keys, blank } = record.ownership ?? {};
    return { claim: { entry: actual.entry, owned: { format: file.format, keys, blank } } };
  }
  if (content && "keys" in file && file.wasWritten && !record.entry && !record.ownership) {
    const { claim } = diffShared(file, { ...actual, entry: ABSENT, content: undefined, vacant: true }, {});
    if (claim && sameEntry(actual.entry, claim.entry)) return { claim };
  }
  if (content && !isText(bytesOf(content)))
    return { blocked: { summary: "it is not UTF-8 text", next: "Save it as UTF-8." } };
  let result: ReturnType<typeof merged>;
  try {
    result = merged(file, actual, record);
  } catch (error) {
    if (!(error instanceof WopalError)) throw error;
    return { blocked: { summary: error.message, next: error.suggestion } };
  }
  const { text, owned, overridesUser } = result;
  // A file that wopal made is wholly its own until someone else edits it, and from then on shared for good.
  const shared = content !== undefined && !sameEntry(actual.entry, record.entry);
  if (text === (content?.toString() ?? "")) return content ? { claim: { entry: actual.entry, shared, owned } } : {};
  const claim = { entry: fileEntry(text), shared, owned };
  const blocked = blockedAt(actual, "file");
  const part = `wopal's ${file.policy === "keys" ? "keys" : "lines"}`;
  const reason = overridesUser ? `has an edit to ${part}: backed up, then set again` : `sets ${part}`;
  return blocked ? { blocked } : { edit: { ...write(actual, text, file.mode, reason), overridesUser }, claim };
}

export function diffFile(file: DesiredFile, actual: PathState, record: FileRecord = {}): FileDecision {
  if ("folder" in file) return diffFolder(file, actual, record);
  if ("link" in file) return diffLink(file, actual, record);
  if (!("content" in file)) return diffShared(file, actual, record);
  return file.policy === "seed" ? diffSeed(file, actual, record) : diffManaged(file, actual, record);
}

/** wopal forgets the path, and what is there is the user's. */
export function forgotten({ entry }: PathState): FileDecision {
  return { claim: { entry, shared: true } };
}

/**
 * Takes away what wopal wrote at a path that is no longer desired. What the user has edited stays and becomes theirs,
 * unless `evenIfEdited`. A folder stays on record until it is empty.
 */
export function diffUndesired(actual: PathState, record: FileRecord, evenIfEdited = false): FileDecision {
  const { entry, path, content } = actual;
  if (entry.kind === "absent" || actual.blocked) return forgotten(actual);
  if (entry.kind === "folder" && record.entry?.kind === "folder" && !actual.vacant) return {};

  const { ownership } = record;
  const isUnedited = sameEntry(entry, record.entry);
  if (!isUnedited && content && ownership && (ownership.format || ownership.marker)) {
    const { format, marker = "" } = ownership;
    const none: KeysFile | BlockFile = format
      ? { path, policy: "keys", format, keys: [] }
      : { path, policy: "block", marker, lines: [] };
    const removable = evenIfEdited ? ownership : uneditedPart(decoded(content), ownership);
    const decision = removable ? diffShared(none, actual, { ownership: removable }) : forgotten(actual);
    const reason = `removes wopal's ${format ? "keys" : "lines"}`;
    return decision.edit ? { ...decision, edit: { ...decision.edit, reason } } : decision;
  }
  if (!isUnedited && !(evenIfEdited && content && record.entry?.kind === "file")) return forgotten(actual);
  const unedited = entry.kind === "link" ? "only the link; what it leads to stays" : "unchanged since wopal wrote it";
  const reason = isUnedited ? unedited : "backed up, then removed";
  return {
    edit: { action: "remove", reason, step: put(path, entry, ABSENT), overridesUser: !isUnedited },
    claim: { entry: ABSENT, shared: true },
  };
}
