import { isUtf8 } from "node:buffer";
import { structuredPatch } from "diff";
import { WopalError } from "../common/errors.js";
import { withoutCredentials } from "../common/text.js";
import type { Change, Entry, FileDiff, Notice, PutStep, Step } from "../generated/plan.js";
import { fileEntry } from "../host/files.js";

/** A change before the planner files it under its group. Its id is `<group>:<key>`; the key defaults to the target. */
export type ChangeDraft = Omit<Change, "id" | "group" | "dependsOn" | "steps"> & {
  key?: string;
  dependsOn?: string[];
  steps?: Step[];
};

export type NoticeDraft = Omit<Notice, "id" | "group"> & { key: string };

/** Says that what is at a path is wopal's if, after the run, it equals `entry`. The state remembers that. */
export interface Claim {
  path: string;
  entry: Entry;
}

export type Finding = { change: ChangeDraft } | { notice: NoticeDraft } | { claim: Claim };

/** One kind of thing that wopal keeps as declared. */
export type Resource<Subject> = (subject: Subject) => Promise<Finding[]>;

/** `observe` reads the machine and writes nothing; `diff` is pure. */
export function resource<Subject, Actual>(
  observe: (subject: Subject) => Actual | Promise<Actual>,
  diff: (subject: Subject, actual: Actual) => Finding[],
): Resource<Subject> {
  return async (subject) => diff(subject, await observe(subject));
}

/** A settings file that cannot be read blocks only the change to it. */
export function unlessUnreadable<Subject>(inner: Resource<Subject>, target: string, key: string): Resource<Subject> {
  return (subject) =>
    inner(subject).catch((error: unknown) => {
      if (!(error instanceof WopalError) || error.code !== "SETTINGS_INVALID") throw error;
      return [blocked(target, error.message, error.suggestion, key)];
    });
}

export const groupIds = {
  manifest: "manifest",
  home: "home",
  drift: "drift",
  ontology: (name: string): string => `ontology:${name}`,
  space: (name: string): string => `space:${name}`,
};

/** The key of the blocked change that stands for a scheduler which did not answer: not drift, and not in sync. */
export const UNREADABLE_JOB = "unreadable";

export function changeId(group: string, key: string): string {
  return `${group}:${key}`;
}

export function change(draft: ChangeDraft): Finding {
  return { change: draft };
}

export function blocked(target: string, summary: string, next: string, key?: string): Finding {
  return change({ key, target, action: "blocked", summary, next });
}

export function notice(key: string, summary: string, next?: string): Finding {
  return { notice: { key, summary, next } };
}

export function claim(path: string, entry: Entry): Finding {
  return { claim: { path, entry } };
}

export function put(path: string, before: Entry, after: Entry): PutStep {
  return { kind: "put", path, before, after };
}

export function putFile(path: string, before: Entry, content: Uint8Array | string, mode?: number): PutStep {
  return { ...put(path, before, fileEntry(content)), mode, payload: Buffer.from(content).toString("base64") };
}

const HOLDS_SECRETS = /(^|\/)(\.env(?!\.example$)[^/]*|[^/]*\.env|settings[^/]*\.jsonc?|\.npmrc|\.netrc)$/i;
const MOST_EDITS_SHOWN = 2000;
const NOT_SHOWN = "@@ not shown:";

export function isShown({ patch }: FileDiff): boolean {
  return !patch.startsWith(NOT_SHOWN);
}

export function holdsSecrets(path: string): boolean {
  return HOLDS_SECRETS.test(path);
}

/** Whether wopal wrote this as the copy of a file that can hold secrets. */
export function isSecretCopy(written: Entry | undefined): boolean {
  return written?.kind === "file" && written.secret === true;
}

/** What a person sees of a change to a file. `isSecret` hides it although its name is harmless. */
export function fileDiff(
  path: string,
  before: Buffer | undefined,
  after: Buffer | undefined,
  isSecret = false,
): FileDiff {
  const hidden = (reason: string): FileDiff => ({ path, patch: `${NOT_SHOWN} ${reason} @@` });
  if (isSecret || holdsSecrets(path)) return hidden("this file can hold secrets");
  if ([before, after].some((content) => content && (!isUtf8(content) || content.includes(0))))
    return hidden("not text");
  const options = { context: 2, maxEditLength: MOST_EDITS_SHOWN, stripTrailingCr: true };
  const hunks = structuredPatch(path, path, String(before ?? ""), String(after ?? ""), "", "", options)?.hunks;
  if (!hunks) return hidden("too many lines differ");
  const lines = hunks.flatMap((hunk) => [
    `@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@`,
    ...hunk.lines,
  ]);
  return { path, patch: withoutCredentials(lines.join("\n")) };
}
