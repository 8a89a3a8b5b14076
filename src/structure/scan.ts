import { join, posix } from "node:path";
import { asWopalError, hasCode, WopalError } from "../common/errors.js";
import { compareText } from "../common/text.js";
import { describeHead, primaryRemoteUrl } from "../git/repositories.js";
import { isWorktreePointer } from "../git/worktrees.js";
import { AGENTS_FILE } from "../home/layout.js";
import { exists, unlessUnreadable } from "../host/files.js";
import { walkEntries } from "../host/walk.js";
import { type Description, describeFolder } from "./description.js";
import { componentOf, getsRow } from "./rows.js";
import type { Row } from "./table.js";

/** Paths start at the space's root. */
interface ScannedRepository {
  path: string;
  level: "repo" | "worktree";
  type: string;
  remote?: string;
  /** Its branch, or its commit when it is on none. */
  ref?: string;
  description: Description | null;
  agentsFile?: string;
}

interface AgentRules {
  path: string;
  role: "module-rules";
  /** The nearest repository around it; `.` is the space's own. */
  repo: string;
  description: Description | null;
  agentsFile: string;
}

export interface SpaceScan {
  space: { name: string; path: string };
  repositories: ScannedRepository[];
  agentRules: AgentRules[];
}

const SKIPPED = [".git", "node_modules", "__pycache__", ".next", "dist", "build"];
const ROOT = ".";

/** Each `.git` and AGENTS.md below the root, except links and what lies in a skipped or unreadable folder. */
function findMarkers(root: string): { path: string; isFolder: boolean }[] {
  const markers = [];
  for (const { path, kind } of walkEntries(root, (folder) => !SKIPPED.includes(posix.basename(folder)))) {
    const isMarker = [".git", AGENTS_FILE].includes(posix.basename(path));
    if (isMarker && (kind === "file" || kind === "folder")) markers.push({ path, isFolder: kind === "folder" });
  }
  return markers;
}

/** A repository that git cannot read is listed all the same. */
function unknownIfDamaged(error: unknown): undefined {
  if (!hasCode(asWopalError(error), "GIT_FAILED", "SYSTEM_ERROR")) throw error;
  return undefined;
}

/** Lists the repositories in a space and the folders with agent rules of their own, outside the runtime folder. It only reads. */
export async function scanSpace(name: string, root: string): Promise<SpaceScan> {
  if (!exists(root)) {
    throw new WopalError("SPACE_MISSING", {
      place: root,
      cause: `the folder of space "${name}" does not exist`,
      next: "Run wopal apply to make it.",
    });
  }
  const found = findMarkers(root)
    .map((entry) => ({ ...entry, folder: posix.dirname(entry.path) }))
    .filter(({ folder }) => folder !== ROOT && getsRow(folder))
    .sort((a, b) => compareText(a.folder, b.folder));
  const gitEntries = found.filter(({ path }) => path.endsWith("/.git"));
  const ruleFiles = found.filter(({ path, isFolder }) => !isFolder && path.endsWith(`/${AGENTS_FILE}`));

  const repositories = await Promise.all(
    gitEntries.map(
      async ({ path, folder, isFolder }): Promise<ScannedRepository> => ({
        path: folder,
        level: !isFolder && unlessUnreadable(() => isWorktreePointer(join(root, path))) ? "worktree" : "repo",
        type: componentOf(folder),
        remote: await primaryRemoteUrl(join(root, folder)).catch(unknownIfDamaged),
        ref: await describeHead(join(root, folder)).catch(unknownIfDamaged),
        description: describeFolder(join(root, folder)),
        agentsFile: ruleFiles.find((file) => file.folder === folder)?.path,
      }),
    ),
  );
  const agentRules = ruleFiles
    .filter(({ folder }) => !repositories.some(({ path }) => path === folder))
    .map(
      ({ path, folder }): AgentRules => ({
        path: folder,
        role: "module-rules",
        repo: repositories.findLast((repository) => folder.startsWith(`${repository.path}/`))?.path ?? ROOT,
        description: describeFolder(join(root, folder)),
        agentsFile: path,
      }),
    );
  return { space: { name, path: root }, repositories, agentRules };
}

/** A MANAGED row for each thing found, but for those whose path cannot be written on one line. */
export function rowsOf({ repositories, agentRules }: SpaceScan): Row[] {
  return [...repositories, ...agentRules.map((rules) => ({ ...rules, level: "module" }))]
    .filter(({ path }) => !/\p{Cc}/u.test(path))
    .sort((a, b) => compareText(a.path, b.path))
    .map(({ path, level, description }) => ({
      path: `${path}/`,
      type: componentOf(path),
      level,
      defaultDescription: description?.text,
    }));
}
