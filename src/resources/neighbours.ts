import { isWithin, realPath } from "../host/paths.js";
import type { Space } from "../manifest/model.js";
import { spaceBranch } from "../ontology/branches.js";
import { groupIds, nameIn } from "./ids.js";
import type { ForeignHolding, Survey } from "./survey.js";

/** What one space needs to know of all the others, worked out once. */
export interface Neighbours {
  isDeclaredPath(path: string): boolean;
  isDeclaredBranch(ontology: string, branch: string): boolean;
  /** The name under which a path is on record, when no manifest declares that name any more. */
  undeclaredAt(path: string): string | undefined;
  /** Another manifest's space, of another name, that holds this one or lies in it. */
  foreignOverlapping(space: Space): ForeignHolding | undefined;
}

export function neighboursIn({ manifest, registry, holdings, foreign }: Survey): Neighbours {
  const names = new Set(manifest.spaces.map(({ name }) => name));
  const paths = new Set(manifest.spaces.filter(({ skipped }) => !skipped).map(({ path }) => path));
  const branches = new Set(manifest.spaces.map(({ ontology, name }) => `${ontology} ${spaceBranch(name)}`));

  const recorded = [
    ...[...holdings].map(([id, { path }]) => [nameIn(id, "space"), path]),
    ...[...registry.spaces].map(([name, { path }]) => [name, path]),
  ];
  const undeclared = new Map<string, string>();
  for (const [name, path] of recorded) {
    if (name !== undefined && path !== undefined && !names.has(name) && !foreign.has(groupIds.space(name)))
      undeclared.set(realPath(path), name);
  }
  // A space that is on record under its own name was not renamed, whatever stale entries share its path.
  for (const { name, path } of undeclared.size > 0 ? manifest.spaces : []) {
    const registered = registry.spaces.get(name)?.path;
    if (registered && realPath(registered) === path && !holdings.has(groupIds.space(undeclared.get(path) ?? "")))
      undeclared.delete(path);
  }

  return {
    isDeclaredPath: (path) => paths.has(path),
    isDeclaredBranch: (ontology, branch) => branches.has(`${ontology} ${branch}`),
    undeclaredAt: (path) => undeclared.get(path),
    foreignOverlapping: (space) =>
      [...foreign].find(
        ([id, { path }]) =>
          id !== groupIds.space(space.name) &&
          path !== undefined &&
          (isWithin(path, space.path) || isWithin(space.path, path)),
      )?.[1],
  };
}
