import { posix } from "node:path";

/** Says where a downloaded skill came from. */
export const ORIGIN_FILE = ".source.json";

/** What an engine takes for instructions, settings or code when it starts, or reads a file, next to it or below it. */
export const ENGINE_NAMES = /(?:AGENTS|CLAUDE|CONTEXT)\.md|opencode\.jsonc?|\.opencode/;

/** Whether a file goes with its skill into a layer. Through `.gitattributes`, git could check out other bytes than were scanned. */
export function isInstallable(path: string): boolean {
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
