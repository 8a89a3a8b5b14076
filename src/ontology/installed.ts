import { withoutCredentials } from "../common/text.js";
import { listFolder } from "../host/files.js";
import { homeLayout } from "../host/home.js";
import { readRegistry } from "../host/registry.js";
import { STARTER } from "../manifest/source.js";
import { archetypesIn } from "./archetypes.js";
import { previousBaselines } from "./baseline.js";
import { MAIN, typesAmong } from "./branches.js";
import { Cache } from "./cache.js";
import { observeClone, remoteBranches } from "./clone.js";
import { History } from "./history.js";
import { Store } from "./store.js";

/** An ontology as the home has it, whichever manifest declares it. */
export interface InstalledOntology {
  name: string;
  path: string;
  source?: string;
  fork?: string;
  /** The source's commit that main stands on, if wopal has applied it. */
  pin?: string;
  types: string[];
  /** Published, and not in use here. */
  otherTypes: string[];
  spaces: { name: string; type?: string }[];
}

export async function installedOntologies(home: string): Promise<InstalledOntology[]> {
  const registry = readRegistry(home);
  const names = listFolder(homeLayout.ontologies(home));
  const found = names.map(async (name): Promise<InstalledOntology[]> => {
    const clone = await observeClone(homeLayout.ontology(home, name));
    const { path, state, branches, remotes } = clone;
    if (state !== "present") return [];
    const main = branches.get(MAIN);
    const store = new Store(await Cache.open(home), path);
    const history = new History(store);
    await history.load(main ? [main] : []);
    const address = (url?: string): string | undefined => url && withoutCredentials(url);
    const spaces = [...registry.spaces]
      .filter(([, { ontology }]) => ontology === name)
      .map(([space, { type }]) => ({ name: space, type }));
    const archetypes = main ? await archetypesIn(store, main) : undefined;
    const inUse = archetypes?.filter((archetype) => spaces.some(({ type }) => type === archetype)) ?? [];
    const types = [...new Set([...typesAmong(branches.keys()), ...inUse])];
    const published = archetypes ?? typesAmong(remoteBranches(clone));
    const source = address(remotes.get("upstream") ?? remotes.get("origin") ?? registry.ontologies.get(name)?.upstream);
    return [
      {
        ...{ name, path, types, spaces },
        source,
        fork: remotes.has("upstream") ? address(remotes.get("origin")) : undefined,
        pin: main && source !== STARTER ? previousBaselines(history, MAIN, main)[0]?.pin : undefined,
        otherTypes: [...new Set(published)].filter((type) => !types.includes(type)),
      },
    ];
  });
  return (await Promise.all(found)).flat();
}
