import { structuredPatch } from "diff";
import { findSecrets, HIDDEN, hideSecrets, holdsSecrets } from "../common/secrets.js";
import { isText } from "../common/text.js";
import type { Entry, FileDiff } from "../generated/plan.js";

export { holdsSecrets };

const MOST_EDITS_SHOWN = 2000;
const NOT_SHOWN = "@@ not shown:";

/** False if the diff leaves out the whole text, or every value. Undo then shows no diff of that change. */
export function isShown({ patch }: FileDiff): boolean {
  return !patch.startsWith(NOT_SHOWN);
}

/** Whether wopal wrote this as the copy of a file in which every value is a secret. */
export function isSecretCopy(written: Entry | undefined): boolean {
  return written?.kind === "file" && written.secret === true;
}

/** A change to a file, with secret values hidden. `isSecret` hides every value, as for `.env`, whatever the name. */
export function fileDiff(
  path: string,
  before: Buffer | undefined,
  after: Buffer | undefined,
  isSecret = false,
): FileDiff {
  if ([before, after].some((content) => content && !isText(content)))
    return { path, patch: `${NOT_SHOWN} not text @@` };
  const [oldText = "", newText = ""] = [before, after].map((content) => content?.toString().replaceAll("\r\n", "\n"));
  // The real texts are compared, so that a changed secret is a changed line.
  const options = { context: 2, maxEditLength: MOST_EDITS_SHOWN };
  const hunks = structuredPatch(path, path, oldText, newText, "", "", options)?.hunks;
  if (!hunks) return { path, patch: `${NOT_SHOWN} too many lines differ @@` };
  if (hunks.length === 0) return { path, patch: "" };

  const everyValue = isSecret || holdsSecrets(path);
  const safeLines = (text: string): string[] => hideSecrets(text, findSecrets(path, text, everyValue)).split("\n");
  const [oldSafe, newSafe] = [safeLines(oldText), safeLines(newText)];
  const patch = hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => {
    let [oldIndex, newIndex] = [oldStart - 1, newStart - 1];
    const safe = lines.map((line) => {
      if (line.startsWith("-")) return `-${oldSafe[oldIndex++]}`;
      if (line.startsWith("+")) return `+${newSafe[newIndex++]}`;
      if (!line.startsWith(" ")) return line;
      // A context line may be a secret in only one of the two versions.
      const versions = new Set([oldSafe[oldIndex++], newSafe[newIndex++]].filter((text) => text !== line.slice(1)));
      return ` ${versions.size > 1 ? HIDDEN : ([...versions][0] ?? line.slice(1))}`;
    });
    return [`@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`, ...safe];
  });
  return { path, patch: [...(everyValue ? [`${NOT_SHOWN} this file's values @@`] : []), ...patch].join("\n") };
}
