import { SKILL_FILE } from "../../capabilities/front-matter.js";
import type { CapabilityFiles } from "../../capabilities/kinds.js";
import type { Clone } from "../../git/clone.js";
import { History } from "../../git/history.js";
import { MAIN } from "../../git/run.js";
import type { Store } from "../../git/store.js";
import { COMMON_TYPE } from "../../manifest/model.js";
import { previousBaselines } from "../baseline.js";
import { typeBranch, typesAmong } from "../branches.js";
import { readVendored, skillFolder, type VendoredSkill } from "./vendored.js";

/** A layer that has its own version of a skill. An external one has a source and a commit. */
export interface Provider {
  layer: string;
  source?: string;
  commit?: string;
}

/** A layer's branch, at the last commit that the space has merged. */
interface MergedLayer {
  branch: string;
  commit: string;
}

/** The parent layer: the type that one of the baseline's inputs belongs to, else main. Without inputs, `fallback`. */
function parentOf(history: History, { branch, commit }: MergedLayer, fallback = MAIN): string {
  const [baseline] = previousBaselines(history, branch, commit);
  if (!baseline || baseline.heldBack) return fallback;
  const inputs = history.get(baseline.commit).parents;
  const branches = inputs.flatMap((input) => previousBaselines(history, "", input)).map((below) => below.branch);
  const [type = COMMON_TYPE] = typesAmong(branches.filter((below) => below !== branch));
  return typeBranch(type);
}

async function mergedChain(
  store: Store,
  history: History,
  clone: Clone,
  chain: MergedLayer[],
  branch: string,
): Promise<MergedLayer[]> {
  const above = chain.at(-1) as MergedLayer;
  const tip = chain.every((merged) => merged.branch !== branch) && clone.branches.get(branch);
  const commit = tip && (await store.mergeBase(above.commit, tip));
  if (!commit) return chain;
  const longer = [...chain, { branch, commit }];
  return branch === MAIN ? longer : mergedChain(store, history, clone, longer, parentOf(history, { branch, commit }));
}

/** The origin of a skill that came by `use`. One that is blocked at its entry's commit is from an earlier one. */
function usedSkill(entries: Map<string, VendoredSkill> = new Map(), name: string): Omit<Provider, "layer"> | undefined {
  const entry = [...entries.values()].find(({ capabilities }) => capabilities?.includes(`skill:${name}`));
  return entry && { source: entry.source, commit: entry.blocked?.includes(`skill:${name}`) ? undefined : entry.commit };
}

/** Returns a function that lists the layers, from a space's branch down to main, that add or change a skill. */
export async function providersIn(
  store: Store,
  clone: Clone,
  branch: string,
  type = COMMON_TYPE,
): Promise<(skill: CapabilityFiles) => Promise<Provider[]>> {
  const history = new History(store);
  const commit = clone.branches.get(branch) as string;
  await history.load([commit]);
  // An archetype has no branch, unless the manifest adds to it.
  const fallback = clone.branches.has(typeBranch(type)) ? typeBranch(type) : MAIN;
  const top = { branch, commit };
  const chain = await mergedChain(store, history, clone, [top], parentOf(history, top, fallback));

  /** The origin of a layer's external skill. None if its baseline has another in its place, such as a protected one. */
  const externalIn = async (merged: MergedLayer, name: string): Promise<Omit<Provider, "layer"> | undefined> => {
    const vendored = readVendored(history, merged.branch, merged.commit);
    const external = vendored?.skills.get(name) ?? usedSkill(vendored?.use, name);
    if (!vendored || !external) return undefined;
    const commits = [vendored.commit, previousBaselines(history, merged.branch, merged.commit)[0]?.commit];
    const [given, taken] = await Promise.all(
      commits.map((id) => store.read(`${id}:${skillFolder(name)}/${SKILL_FILE}`)),
    );
    return given?.type === "blob" && taken?.type === "blob" && given.id !== taken.id ? undefined : external;
  };

  return async ({ name, path }) => {
    const folders = await Promise.all(chain.map((merged) => store.read(`${merged.commit}:${path}`)));
    const trees = folders.map((folder) => (folder.type === "tree" ? folder.id : undefined));
    const externals = await Promise.all(chain.map((merged) => externalIn(merged, name)));
    return chain.flatMap(({ branch: layer }, index) => {
      const external = externals[index];
      const isOwn = trees[index] !== undefined && (external !== undefined || trees[index] !== trees[index + 1]);
      return isOwn ? { layer, source: external?.source, commit: external?.commit } : [];
    });
  };
}
