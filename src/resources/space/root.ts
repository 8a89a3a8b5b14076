import { join } from "node:path";
import { change, type PlanItem } from "../../core/plan.js";
import { resource } from "../../core/resource.js";
import { put } from "../../core/steps/files.js";
import type { Entry, Step } from "../../generated/plan.js";
import { ABSENT, exists, FOLDER, readEntry } from "../../host/files.js";
import { displayPath } from "../../host/paths.js";
import { layerChangeId } from "../ids.js";
import { ROOT } from "./scope.js";
import type { SpaceSubject } from "./subject.js";

interface Actual {
  declaredPath: Entry;
  isRepository: boolean;
}

function observe({ space, location }: SpaceSubject): Actual {
  return { declaredPath: readEntry(space.path), isRepository: exists(join(location.root, ".git")) };
}

function diff({ space, location, layer, isNew }: SpaceSubject, { declaredPath, isRepository }: Actual): PlanItem[] {
  const init: Step[] = isRepository ? [] : [{ kind: "init", path: space.path }];
  const draft = { key: ROOT, target: "folder" };
  if (location.root !== space.path) {
    const clear = declaredPath.kind === "folder" ? [put(space.path, FOLDER, ABSENT)] : [];
    const steps: Step[] = [...clear, { kind: "move", from: location.root, to: space.path }, ...init];
    return [change({ ...draft, action: "update", summary: `moves here from ${displayPath(location.root)}`, steps })];
  }
  if (isRepository) return [];
  const isAbsent = declaredPath.kind === "absent";
  const created = change({
    ...draft,
    action: "create",
    summary: isAbsent ? "new, with a git repository of its own" : "becomes a git repository of its own",
    // A new space is not begun unless its type is there.
    dependsOn: isNew && layer.parent ? [layerChangeId(space.ontology, layer.parent.branch)] : [],
    steps: [...(isAbsent ? [put(space.path, ABSENT, FOLDER)] : []), ...init],
  });
  return isAbsent ? [created, { claim: { path: ROOT, entry: FOLDER } }] : [created];
}

/** A space's folder, which is a git repository of its own. */
export const spaceRoot = resource(observe, diff);
