import { basename, dirname, join, relative } from "node:path";
import { ancestorsOf, isAtOrBelow } from "../../common/paths.js";
import { blocked, type ChangeDraft, change, changeId, type Finding } from "../../core/plan.js";
import { putFile } from "../../core/steps/files.js";
import type { Entry, PutStep } from "../../generated/plan.js";
import { MEMORY_FOLDER, WORKTREE } from "../../home/layout.js";
import { ABSENT, isVacant, readEntry } from "../../host/files.js";
import { displayPath, isWithin, realPath } from "../../host/paths.js";
import { groupIds } from "../ids.js";
import type { Blocked } from "./location.js";
import type { SpaceSubject } from "./subject.js";

/** One path of a space, as it is now. */
export interface Spot {
  /** From the space's root. */
  name: string;
  /** Where to read it now. */
  source: string;
  /** Where to write it, once the space is at its declared path. It holds no link. */
  path: string;
  /** What is there; for a link that leads somewhere, what it leads to. */
  entry: Entry;
  /** Nothing, or something that is simply replaced: a dead link or an empty folder. */
  readonly vacant: boolean;
  /** It is a link to something outside the space. */
  leavesSpace: boolean;
  /** Why nothing may be written there. */
  obstacle?: Blocked;
}

export const ROOT = ".";
export const BOOTSTRAP = "BOOTSTRAP.md";

function obstacleAt(root: string, name: string, folder: string): Blocked | undefined {
  if (!isWithin(root, folder)) {
    const next = name.startsWith(MEMORY_FOLDER)
      ? "Declare that folder as the space's `memory`."
      : "Replace the link with a folder.";
    return { summary: `a link leads it out of the space, to ${displayPath(folder)}`, next };
  }
  const file = ancestorsOf(relative(root, join(folder, "x"))).find(
    (path) => !["absent", "folder"].includes(readEntry(join(root, path)).kind),
  );
  return file === undefined
    ? undefined
    : { summary: `${file} is a file, where a folder is needed`, next: "Move it away." };
}

function lookIn(root: string, destination: string, rest: string, name: string, follow: boolean): Spot {
  const folder = realPath(dirname(join(root, rest)));
  let source = join(folder, basename(rest));
  let entry = readEntry(source);
  // A link is the user's, and stays: what it leads to is read and written. In the worktree it may be the ontology's.
  const target = follow && entry.kind === "link" && !name.startsWith(`${WORKTREE}/`) ? realPath(source) : undefined;
  const behind = target === undefined ? ABSENT : readEntry(target);
  if (target !== undefined && behind.kind !== "absent") [source, entry] = [target, behind];
  return {
    name,
    source,
    path: root !== destination && isWithin(root, source) ? join(destination, relative(root, source)) : source,
    entry,
    get vacant() {
      return entry.kind === "link" ? target !== undefined : entry.kind !== "file" && isVacant(source);
    },
    leavesSpace: source === target && !isWithin(root, source),
    obstacle: entry.kind === "absent" || !isWithin(root, folder) ? obstacleAt(root, name, folder) : undefined,
  };
}

/** Looks at a path in the space itself, whatever `memory` says. */
export function lookInSpace({ location, space }: SpaceSubject, name: string, follow = true): Spot {
  return lookIn(location.root, space.path, name, name, follow);
}

/** Looks at a path of a space, allowing for a move of the space or of its memory that is still to come. */
export function look(subject: SpaceSubject, name: string): Spot {
  const { memory } = subject.space;
  if (memory === undefined || !isAtOrBelow(MEMORY_FOLDER, name)) return lookInSpace(subject, name);
  const kept = lookIn(memory, memory, name.slice(MEMORY_FOLDER.length + 1), name, true);
  const local = kept.entry.kind === "absent" ? lookInSpace(subject, name) : undefined;
  return local && !local.obstacle ? { ...local, path: kept.path } : kept;
}

/** A change to a path. It waits for the space's root and for what holds the path. */
export function changeAt(
  { space }: SpaceSubject,
  name: string,
  draft: Omit<ChangeDraft, "key" | "target"> & { target?: string },
): Finding {
  // BOOTSTRAP.md is only seeded while the space is new, so an interrupted run must not get past it.
  const earlier = [ROOT, BOOTSTRAP, ...ancestorsOf(name)].filter((key) => key !== name);
  const dependsOn = [...earlier.map((key) => changeId(groupIds.space(space.name), key)), ...(draft.dependsOn ?? [])];
  return change({ target: name, ...draft, key: name, dependsOn });
}

/** The blocked change for a spot that cannot become a file or a folder, if it cannot. */
export function refusal(spot: Spot, wanted: "file" | "folder", target = spot.name): Finding | undefined {
  if (spot.obstacle) return blocked(target, spot.obstacle.summary, spot.obstacle.next, spot.name);
  if (spot.vacant || spot.entry.kind === wanted) return undefined;
  return blocked(
    target,
    `something that is not a ${wanted} is in the way`,
    `Move ${displayPath(spot.source)} away.`,
    spot.name,
  );
}

export function writeTo(spot: Spot, content: Uint8Array | string, mode?: number): PutStep {
  return putFile(spot.path, spot.entry, content, mode);
}
