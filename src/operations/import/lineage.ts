import type { TypeConfig } from "../../generated/manifest.js";
import type { Clone } from "../../git/clone.js";
import { revList } from "../../git/commits.js";
import { MAIN } from "../../git/run.js";
import { installedArchetypes } from "../../layers/archetypes.js";
import { typeBranch, typesAmong } from "../../layers/branches.js";
import { COMMON_TYPE } from "../../manifest/model.js";
import { nameFault } from "../../manifest/names.js";

/** What a clone's history tells of its types. */
export interface Lineage {
  /** Those that the source does not publish, as a manifest declares them. */
  localTypes: Map<string, TypeConfig>;
  /** Absent where types are published as branches. */
  archetypes?: string[];
  has(type: string): boolean;
  /** The type that a branch was cut from. */
  typeOf(branch: string): Promise<string>;
}

/** Each type's commits, less those of main. */
type Commits = Map<string, Set<string>>;

/** The type that has most of these commits. Of a type and one built on it, that is the parent. */
function closest(commits: Set<string>, candidates: Commits): string {
  const [best] = [...candidates]
    .map(([type, own]) => ({ type, size: own.size, shared: [...own].filter((id) => commits.has(id)).length }))
    .filter(({ shared }) => shared > 0)
    .sort((a, b) => b.shared - a.shared || a.size - b.size);
  return best?.type ?? COMMON_TYPE;
}

/** `remote` is the one that points at the source. */
export async function readLineage(clone: Clone, remote: string | undefined): Promise<Lineage> {
  const prefix = `${remote}/`;
  const tracked = [...clone.tracking.keys()].flatMap((name) =>
    name.startsWith(prefix) ? name.slice(prefix.length) : [],
  );
  const tipsOf = (branch: string): string[] =>
    [clone.branches.get(branch), clone.tracking.get(prefix + branch)].filter((tip) => tip !== undefined);
  const beyondMain = async (branch: string): Promise<Set<string>> =>
    new Set(await revList(clone.path, tipsOf(branch), tipsOf(MAIN)));

  const archetypes = installedArchetypes(clone.path);
  const published = typesAmong(tracked);
  // The type branches of a source that has gone over to archetypes are left over.
  const isLeftOver = (type: string): boolean =>
    archetypes !== undefined && [...archetypes, ...published].includes(type);
  const names = [...new Set([...typesAmong(clone.branches.keys()), ...published])].filter(
    (type) => !nameFault(type) && type !== COMMON_TYPE && !isLeftOver(type),
  );
  const commits: Commits = new Map(
    await Promise.all(names.map(async (type) => [type, await beyondMain(typeBranch(type))] as const)),
  );

  const declare = (own: Set<string>): TypeConfig => {
    // A local parent counts only if all of it is in this type, so no two can extend each other.
    const isPossibleParent = ([type, other]: [string, Set<string>]): boolean =>
      published.includes(type) || (other.size < own.size && [...other].every((id) => own.has(id)));
    const parent = closest(own, new Map([...commits].filter(isPossibleParent)));
    return parent === COMMON_TYPE ? {} : { extends: parent };
  };
  const local = [...commits].filter(([type]) => !published.includes(type));
  return {
    localTypes: new Map(local.map(([type, own]) => [type, declare(own)])),
    archetypes,
    has: (type) => [COMMON_TYPE, ...names, ...(archetypes ?? [])].includes(type),
    typeOf: async (branch) => closest(await beyondMain(branch), commits),
  };
}
