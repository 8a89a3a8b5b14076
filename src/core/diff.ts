import { type StructuredPatchHunk, structuredPatch } from "diff";
import { findSecrets, HIDDEN, hideSecrets, holdsSecrets } from "../common/secrets.js";
import { isText } from "../common/text.js";
import type { Entry, FileDiff } from "../generated/plan.js";
import { byteSize, LARGE_FILE_BYTES } from "../host/large-files.js";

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

/** A version of a file: its content, or only its size if it is too large to load. */
export type DiffSide = Buffer | { length: number } | undefined;

function withoutText(path: string, why: string, before: DiffSide, after: DiffSide): FileDiff {
  const [from, to] = [before, after].map((side) => side && byteSize(side.length));
  const sizes = from && to ? `${from} → ${to}` : from ? `was ${from}` : to;
  return { path, patch: `${NOT_SHOWN} ${why}, ${sizes} @@` };
}

/** A file that is added or removed needs no comparison, and so is shown however many lines it has. */
function wholeFileHunks(oldText: string, newText: string): StructuredPatchHunk[] | undefined {
  if ((oldText === "") === (newText === "")) return undefined;
  const [sign, text] = oldText ? ["-", oldText] : ["+", newText];
  const lines = text
    .replace(/\n$/, "")
    .split("\n")
    .map((line) => sign + line);
  const [oldLines, newLines] = oldText ? [lines.length, 0] : [0, lines.length];
  if (!text.endsWith("\n")) lines.push("\\ No newline at end of file");
  return [{ oldStart: 1, oldLines, newStart: 1, newLines, lines }];
}

/** A change to a file, with secret values hidden. `isSecret` hides every value, as for `.env`, whatever the name. */
export function fileDiff(path: string, before: DiffSide, wanted: DiffSide | string, isSecret = false): FileDiff {
  const after = typeof wanted === "string" ? Buffer.from(wanted) : wanted;
  const contents = [before, after].filter((side) => side !== undefined);
  if (!contents.every((side): side is Buffer => Buffer.isBuffer(side) && side.length <= LARGE_FILE_BYTES))
    return withoutText(path, "a large file", before, after);
  if (!contents.every(isText)) return withoutText(path, "not text", before, after);
  const [oldText = "", newText = ""] = [before, after].map((content) => content?.toString().replaceAll("\r\n", "\n"));
  // The real texts are compared, so that a changed secret is a changed line.
  const options = { context: 2, maxEditLength: MOST_EDITS_SHOWN };
  const hunks =
    wholeFileHunks(oldText, newText) ?? structuredPatch(path, path, oldText, newText, "", "", options)?.hunks;
  if (!hunks) return withoutText(path, "too many lines differ", before, after);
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
