import type { CapabilityFiles } from "../../capabilities/kinds.js";
import type { Clone } from "../../git/clone.js";
import { History } from "../../git/history.js";
import { MAIN } from "../../git/refs.js";
import type { Store } from "../../git/store.js";
import { COMMON_TYPE } from "../../manifest/model.js";
import { previousBaselines } from "../baseline.js";
import { typeBranch, typesAmong } from "../branches.js";
import { readVendored } from "./vendored.js";

/** A layer that has its own version of a skill. An external one has a source and a commit. */
export interface Provider {
  layer: string;
  source?: string;
  commit?: string;
}

/** A layer's branch, at the commit that the space has taken of it. */
interface Taken {
  branch: string;
  commit: string;
}

/** The layer below: the type that one of the baseline's inputs belongs to, else main. Without inputs, `presumed`. */
function parentOf(history: History, { branch, commit }: Taken, presumed = MAIN): string {
  const [baseline] = previousBaselines(history, branch, commit);
  if (!baseline || baseline.held) return presumed;
  const inputs = history.get(baseline.commit).parents;
  const branches = inputs.flatMap((input) => previousBaselines(history, "", input)).map((below) => below.branch);
  const [type = COMMON_TYPE] = typesAmong(branches.filter((below) => below !== branch));
  return typeBranch(type);
}

async function takenChain(
  store: Store,
  history: History,
  clone: Clone,
  chain: Taken[],
  branch: string,
): Promise<Taken[]> {
  const above = chain.at(-1) as Taken;
  const tip = chain.every((taken) => taken.branch !== branch) && clone.branches.get(branch);
  const commit = tip && (await store.mergeBase(above.commit, tip));
  if (!commit) return chain;
  const longer = [...chain, { branch, commit }];
  return branch === MAIN ? longer : takenChain(store, history, clone, longer, parentOf(history, { branch, commit }));
}

/** Gives a function that names the layers, from a space's branch down to main, that add or change a skill. */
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
  const presumed = clone.branches.has(typeBranch(type)) ? typeBranch(type) : MAIN;
  const top = { branch, commit };
  const chain = await takenChain(store, history, clone, [top], parentOf(history, top, presumed));
  const shelves = chain.map((taken) => readVendored(history, taken.branch, taken.commit));

  return async ({ name, path }) => {
    // Git looks objects up by line.
    if (path.includes("\n")) return [];
    const folders = await Promise.all(chain.map((taken) => store.read(`${taken.commit}:${path}`)));
    const trees = folders.map((folder) => (folder.type === "tree" ? folder.id : undefined));
    return chain.flatMap(({ branch: layer }, index) => {
      const external = shelves[index]?.skills.get(name);
      const isOwn = trees[index] !== undefined && (external !== undefined || trees[index] !== trees[index + 1]);
      return isOwn ? { layer, source: external?.source, commit: external?.commit } : [];
    });
  };
}
