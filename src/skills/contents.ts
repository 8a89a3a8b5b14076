import { posix } from "node:path";
import { WopalError } from "../common/errors.js";
import type { ScanResult } from "./scan/scan.js";

/** Says where a downloaded skill came from. */
export const ORIGIN_FILE = ".source.json";

/** What an engine takes for instructions, settings or code when it starts, or reads a file, next to it or below it. */
export const ENGINE_NAMES = /(?:AGENTS|CLAUDE|CONTEXT)\.md|opencode\.jsonc?|\.opencode/;

/** Whether a file goes with its skill into a layer. Through `.gitattributes`, git could check out other bytes than were scanned. */
export function travels(path: string): boolean {
  return (
    path.split("/")[0]?.toLowerCase() !== ORIGIN_FILE &&
    ![".gitattributes", ".ds_store"].includes(posix.basename(path).toLowerCase())
  );
}

/** Whether a path could lead out of its folder, or into a `.git` by one of the spellings that some disk takes for it. */
export function isUnsafePath(path: string): boolean {
  const segments = path.replace(/\p{Cf}/gu, "").split(/[/\\]/);
  return segments.some((segment) => /^(\.{0,2}|(\.git|git~1)[. ]*(:.*)?)$/i.test(segment));
}

/** Refuses to write a skill as plain files where one could lead out of its folder. No waiver applies. */
export function checkContained(place: string, files: { path: string }[], { findings }: ScanResult): void {
  const unsafe =
    findings.find(({ rule }) => rule === "escaping-link")?.file ?? files.find(({ path }) => isUnsafePath(path))?.path;
  if (unsafe === undefined) return;
  throw new WopalError("SKILL_UNSAFE_PATH", {
    place,
    cause: `"${unsafe}" could lead out of the skill's folder or into a .git, so nothing was written`,
    next: "Take it out of the skill, or ask its author to.",
  });
}
