// An agent knows a capability by a name, not by its path. One that takes a protected one's name would be loaded in its place.

import { posix } from "node:path";
import { textField } from "../capabilities/front-matter.js";
import { type Capability, capabilitiesInTree } from "../capabilities/load.js";
import type { Store } from "../git/store.js";

/** The kind and name by which agents know a capability. The targets' file names ignore case and punctuation. */
function knownAs({ kind, name, frontMatter }: Capability): string {
  const declared = kind === "skill" || kind === "agent" ? textField(frontMatter, "name") : undefined;
  const known = declared ?? (kind === "skill" ? posix.basename(name) : name.replace(/\.mdc?$/, ""));
  return `${kind} ${known.toLowerCase().replace(/[^\p{L}\p{N}_]+/gu, "-")}`;
}

/** The paths of the candidates that have the name of a protected capability of the source's trees, which do not have them so. */
export async function namesakesOf(
  store: Store,
  trees: string[],
  isProtected: (path: string) => boolean,
  candidates: Capability[],
): Promise<string[]> {
  if (candidates.length === 0) return [];
  const published = (await Promise.all(trees.map((tree) => capabilitiesInTree(store, tree)))).flat();
  const names = published.filter(({ path }) => isProtected(path)).map(knownAs);
  // In most targets a command is a skill, and a skill of its name wins.
  const taken = new Set([...names, ...names.map((name) => name.replace(/^command /, "skill "))]);
  const isPublished = (candidate: Capability): boolean =>
    published.some((other) => other.path === candidate.path && knownAs(other) === knownAs(candidate));
  return candidates.filter((found) => taken.has(knownAs(found)) && !isPublished(found)).map(({ path }) => path);
}
