import { withoutCredentials } from "../common/text.js";
import { listFolder } from "../host/files.js";
import { homeLayout } from "../host/home.js";
import { readRegistry } from "../host/registry.js";
import { previousBaselines } from "./baseline.js";
import { MAIN, typesAmong } from "./branches.js";
import { Cache } from "./cache.js";
import { observeClone } from "./clone.js";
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
  const names = listFolder(homeLayout.ontology(home, ""));
  const found = names.map(async (name): Promise<InstalledOntology[]> => {
    const { path, state, branches, tracking, remotes } = await observeClone(homeLayout.ontology(home, name));
    if (state !== "present") return [];
    const main = branches.get(MAIN);
    const history = new History(new Store(await Cache.open(home), path));
    await history.load(main ? [main] : []);
    const address = (url?: string): string | undefined => url && withoutCredentials(url);
    const types = typesAmong(branches.keys());
    const published = typesAmong([...tracking.keys()].map((branch) => branch.slice(branch.indexOf("/") + 1)));
    return [
      {
        ...{ name, path, types },
        source: address(remotes.get("upstream") ?? remotes.get("origin") ?? registry.ontologies.get(name)?.upstream),
        fork: remotes.has("upstream") ? address(remotes.get("origin")) : undefined,
        pin: main && previousBaselines(history, MAIN, main)[0]?.pin,
        otherTypes: [...new Set(published)].filter((type) => !types.includes(type)),
        spaces: [...registry.spaces]
          .filter(([, { ontology }]) => ontology === name)
          .map(([space, { type }]) => ({ name: space, type })),
      },
    ];
  });
  return (await Promise.all(found)).flat();
}
