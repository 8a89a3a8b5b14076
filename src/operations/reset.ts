import { isAbsolute, join, resolve } from "node:path";
import { inventoryOf } from "../capabilities/references.js";
import { WopalError } from "../common/errors.js";
import { isAtOrBelow } from "../common/paths.js";
import { didYouMean } from "../common/text.js";
import { WORKTREE } from "../home/layout.js";
import { directPath, displayPath, isWithin, pathIn } from "../host/paths.js";
import { discardedPaths } from "../layers/reset.js";
import type { Space } from "../manifest/model.js";
import type { Revise } from "../planner/plan.js";

/**
 * The arguments of `space reset` as paths from the space's `.wopal`; nothing for all of it. An argument starts at the
 * working directory if that leads into `.wopal`, and else at `.wopal`, as a plan shows it.
 */
export function resetPaths(space: Space, typed: string[]): string[] | undefined {
  const worktree = join(space.path, WORKTREE);
  const paths = typed.map((argument) => {
    const fromHere = resolve(argument);
    // The last name stays as it is: it may be a link that the user has added.
    const real = directPath(fromHere);
    const path = isWithin(worktree, real) || isAbsolute(argument) ? real : resolve(worktree, argument);
    if (argument !== "" && isWithin(worktree, path)) return pathIn(worktree, path);
    throw new WopalError("USAGE", {
      place: argument || "PATH",
      cause: `it is not a path in ${displayPath(worktree)}`,
      next: "Name a file or folder there, such as rules/git.md, or none to reset all of it.",
    });
  });
  return paths.length === 0 || paths.includes("") ? undefined : paths;
}

/** Refuses a path that the space neither has nor had, which would else pass for one with nothing to reset. */
export function requireMatches(paths: string[] = []): Revise {
  return async (sections) => {
    const subject = sections.find(({ space }) => space)?.space;
    if (!subject || subject.layer.blocker) return sections;
    const { layer, ontology, space } = subject;
    const inventory = await inventoryOf(ontology.store, layer.tree);
    const changed = [...(layer.reset?.committed ?? []), ...discardedPaths(layer.reset)];
    const unknown = paths.filter((path) => !inventory.has(path) && !changed.some((file) => isAtOrBelow(path, file)));
    if (unknown.length === 0) return sections;
    throw new WopalError(
      "USAGE",
      unknown.map((path) => ({
        place: path,
        cause: `space ${space.name} has no such file or folder to reset, and nothing was changed`,
        next: didYouMean(path, inventory.names("path")),
      })),
    );
  };
}
