import { structuredPatch } from "diff";
import { isText, withoutCredentials } from "../common/text.js";
import type { Entry, FileDiff } from "../generated/plan.js";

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
  if ([before, after].some((content) => content && !isText(content))) return hidden("not text");
  const options = { context: 2, maxEditLength: MOST_EDITS_SHOWN, stripTrailingCr: true };
  const hunks = structuredPatch(path, path, String(before ?? ""), String(after ?? ""), "", "", options)?.hunks;
  if (!hunks) return hidden("too many lines differ");
  const lines = hunks.flatMap((hunk) => [
    `@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@`,
    ...hunk.lines,
  ]);
  return { path, patch: withoutCredentials(lines.join("\n")) };
}
