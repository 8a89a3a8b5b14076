import { inspectPath } from "../../core/files/inspect.js";
import { blocked, change } from "../../core/plan.js";
import type { Resource } from "../../core/resource.js";
import { putFile } from "../../core/steps/files.js";
import { LAUNCHER, launchedBy, launcherText } from "../../home/launcher.js";
import { fileMode, statOf } from "../../host/files.js";
import { displayPath } from "../../host/paths.js";
import { ownCommand } from "../../host/programs.js";
import { MEMORY_SERVER } from "../../targets/memory.js";
import type { ManifestSubject } from "../manifest/files.js";

function faultOf(path: string, text: string): string | undefined {
  const programs = launchedBy(text);
  if (!programs) return "it was edited";
  const gone = programs.find((program) => !statOf(program)?.isFile());
  if (gone) return `${displayPath(gone)} is gone`;
  return process.platform === "win32" || (fileMode(path) ?? 0) & 0o100 ? undefined : "it is not executable";
}

/**
 * The script through which the targets start `wopal mcp`. One that works is kept, so that every terminal and every copy
 * of wopal want the same. It is never pruned: all the manifests of a home share it.
 */
export const memoryLauncher: Resource<ManifestSubject> = async ({ spaces, files }) => {
  if (!spaces.some(({ space }) => space.targets.length > 0 && !space.mcp.has(MEMORY_SERVER))) return [];
  const { path, entry, content } = await inspectPath(files, LAUNCHER, false);
  if (entry.kind !== "absent" && entry.kind !== "file")
    return [blocked(LAUNCHER, `${displayPath(path)} is not a file`, "Move that away.")];
  const fault = content && faultOf(path, content.toString());
  if (content && !fault) return [];
  return [
    change({
      target: LAUNCHER,
      action: fault ? "update" : "create",
      summary: fault ? `${fault}: backed up, then written again` : "starts `wopal mcp`, the agents' memory server",
      steps: [putFile(path, entry, launcherText(ownCommand()), 0o755)],
    }),
  ];
};
