import { CAPABILITY_FOLDERS } from "../capabilities/kinds.js";
import { capabilitiesInTree } from "../capabilities/load.js";
import { MAIN } from "../git/run.js";
import { ARCHETYPES } from "../layers/archetypes.js";
import { spaceBranch } from "../layers/branches.js";
import type { OntologyContext } from "../layers/context.js";
import { STARTER_SKELETON } from "../layers/skeleton.js";
import type { Space } from "../manifest/model.js";

const PATHS = [ARCHETYPES, STARTER_SKELETON.schema, ...CAPABILITY_FOLDERS, "mcp", ".env", ".env.example"];

/**
 * Asks at once for what a plan will look up piece by piece, so that it takes fewer git processes. Most plans leave the
 * branches where they are, so this reads their present trees. Whoever needs a read reports its failure.
 */
export function readAhead({ clone, history, store }: OntologyContext, spaces: Space[]): void {
  const treeOf = (branch: string): string[] => {
    const tip = clone.branches.get(branch);
    return tip && history.has(tip) ? [history.get(tip).tree] : [];
  };
  const treesOf = (some: Space[]): string[] => [...new Set(some.flatMap(({ name }) => treeOf(spaceBranch(name))))];
  void Promise.allSettled([
    ...[...treeOf(MAIN), ...treesOf(spaces)].flatMap((tree) => PATHS.map((path) => store.read(`${tree}:${path}`))),
    ...treesOf(spaces.filter(({ targets }) => targets.length > 0)).map((tree) => capabilitiesInTree(store, tree)),
  ]);
}
