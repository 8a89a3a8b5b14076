import { isAtOrBelow } from "../../common/paths.js";
import { desire } from "../../core/plan.js";
import type { Resource } from "../../core/resource.js";
import { skeletonSeeds } from "./files.js";
import { SEARCH_IGNORE } from "./scope.js";
import type { SpaceSubject } from "./subject.js";

const NOTE =
  "# git ignores these folders. With these lines ripgrep, and so an agent's grep and glob, still searches them.";

/**
 * Agents search with ripgrep, which skips what the skeleton's .gitignore lists, such as `projects/`. An `.ignore` outranks
 * that. It comes with a new space or with a change of the ontology, so that deleting it is no drift.
 */
export const searchableFolders: Resource<SpaceSubject> = (subject) => {
  const { space, skeleton, ontology, layer, isNew } = subject;
  const ignoreFile = skeletonSeeds(subject).find(({ path }) => path === ".gitignore");
  if (!ignoreFile || [...skeleton.files, ...space.files].some(({ path }) => path === SEARCH_IGNORE)) return [];
  const folders = [...skeleton.folders, ...space.repos].map(({ path }) => path).concat(space.dirs);
  const ignored = String(ignoreFile.content)
    .split(/\r?\n/)
    .map((line) => line.trim().replace(/^\/|\/$/g, ""));
  const hidden = ignored.filter((line) => /^\w/.test(line) && folders.some((folder) => isAtOrBelow(line, folder)));
  if (hidden.length === 0) return [];
  const isUpdated = ontology.history.get(layer.before ?? layer.tip).tree !== layer.tree;
  const content = [NOTE, ...hidden.map((folder) => `!/${folder}/`), ""].join("\n");
  const noCreate = !isNew && !isUpdated;
  return [desire("the search of projects", { path: SEARCH_IGNORE, policy: "seed", content, noCreate, optional: true })];
};
