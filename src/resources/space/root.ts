import { join, posix } from "node:path";
import { listed } from "../../common/text.js";
import { change, type PlanItem } from "../../core/plan.js";
import { resource } from "../../core/resource.js";
import { put } from "../../core/steps/files.js";
import type { Entry, Step } from "../../generated/plan.js";
import { CONTEXT_FILES, homeLayout, RUNTIME } from "../../home/layout.js";
import { ABSENT, exists, FOLDER, readEntry } from "../../host/files.js";
import { displayPath, realPath } from "../../host/paths.js";
import { layerChangeId } from "../ids.js";
import { ROOT } from "./scope.js";
import type { SpaceSubject } from "./subject.js";

interface Actual {
  declaredPath: Entry;
  isRepository: boolean;
  /** The home keeps a guest's `.wopal-space` under the space's name, so that follows a rename. */
  renamed?: { from: string; to: string; isTaken: boolean };
}

function observe({ context, space, location: { root, formerName }, runtime: to }: SpaceSubject): Actual {
  const from = to && formerName && realPath(homeLayout.runtime(context.manifest.home, formerName));
  return {
    declaredPath: readEntry(space.path),
    isRepository: exists(join(root, ".git")),
    renamed: to && from && exists(from) ? { from, to, isTaken: exists(to) } : undefined,
  };
}

const RUNTIME_CONTEXT = CONTEXT_FILES.filter((path) => path.startsWith(RUNTIME));
const DRAFT = { key: ROOT, target: "folder" };

/** A move, a clone, or the rename of a guest's folder in the home. */
function placement({ space, location, repository }: SpaceSubject, actual: Actual): PlanItem | undefined {
  const { declaredPath, isRepository, renamed } = actual;
  if (renamed?.isTaken) {
    const summary = `it cannot take the name ${space.name}: ${displayPath(renamed.to)} has the memory of an earlier space`;
    return change({ ...DRAFT, action: "blocked", summary, next: "Move that folder away, or choose another name." });
  }
  const clear = declaredPath.kind === "folder" ? [put(space.path, FOLDER, ABSENT)] : [];
  const { source, branch } = space.repo ?? {};
  const parts: [summary: string, steps: Step[]][] = [];
  if (location.root !== space.path) {
    const init: Step[] = isRepository ? [] : [{ kind: "init", path: space.path }];
    const move: Step = { kind: "move", from: location.root, to: space.path };
    parts.push([`moves here from ${displayPath(location.root)}`, [...clear, move, ...init]]);
  } else if (source && repository?.preview) {
    const clone: Step = { kind: "clone", path: space.path, url: source.url, branch, payload: source.secretUrl };
    const brought = RUNTIME_CONTEXT.filter((path) => repository.isTracked(path)).map((path) => posix.basename(path));
    const own = brought.length > 0 ? `, which brings the space's ${listed(brought)}` : "";
    parts.push([`clone ${source.label}${branch ? ` (${branch})` : ""}${own}`, [...clear, clone]]);
  }
  if (renamed) {
    const { from, to } = renamed;
    parts.push([`its memory moves to ${displayPath(to)}`, [{ kind: "move", from, to }]]);
  }
  if (parts.length === 0) return undefined;
  return change({
    ...DRAFT,
    action: repository?.preview ? "create" : "update",
    summary: parts.map(([summary]) => summary).join("; "),
    steps: parts.flatMap(([, steps]) => steps),
  });
}

function diff(subject: SpaceSubject, actual: Actual): PlanItem[] {
  const { space, layer, isNew } = subject;
  const { declaredPath, isRepository } = actual;
  const placed = placement(subject, actual);
  if (placed) return [placed];
  if (isRepository) return [];
  const isAbsent = declaredPath.kind === "absent";
  const created = change({
    ...DRAFT,
    action: "create",
    summary: isAbsent ? "new, with a git repository of its own" : "becomes a git repository of its own",
    // A new space is not begun unless its type is there.
    dependsOn: isNew && layer.parent ? [layerChangeId(space.ontology, layer.parent.branch)] : [],
    steps: [...(isAbsent ? [put(space.path, ABSENT, FOLDER)] : []), { kind: "init", path: space.path }],
  });
  return isAbsent ? [created, { claim: { path: ROOT, entry: FOLDER } }] : [created];
}

/** A space's folder, which is a git repository of its own, or the one that `repo` names. */
export const spaceRoot = resource(observe, diff);
