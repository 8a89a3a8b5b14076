import { readFileSync } from "node:fs";
import { join } from "node:path";
import { WopalError } from "../common/errors.js";
import { withoutCredentials } from "../common/text.js";
import { Cache } from "../git/cache.js";
import { switchBranch } from "../git/checkout.js";
import { observeClone, remoteBranches } from "../git/clone.js";
import { commitAll } from "../git/commits.js";
import { History } from "../git/history.js";
import { initRepository } from "../git/repositories.js";
import { MAIN } from "../git/run.js";
import { Store } from "../git/store.js";
import { homeLayout } from "../home/layout.js";
import { readRegistry } from "../home/registry.js";
import { inScratchFolder, removeTree, rename } from "../host/disk.js";
import { isVacant, listFolder, writeNewFile } from "../host/files.js";
import { packagePath } from "../host/paths.js";
import { archetypesIn } from "../layers/archetypes.js";
import { previousBaselines } from "../layers/baseline.js";
import { typesAmong } from "../layers/branches.js";
import { starterFiles, starterTypeBranches } from "../layers/starter.js";
import { STARTER } from "../manifest/source.js";

/** An ontology as the home has it, whichever manifest declares it. */
export interface InstalledOntology {
  name: string;
  path: string;
  source?: string;
  fork?: string;
  /** The source's commit that main is based on, if wopal has applied it. */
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
    const store = new Store(await Cache.open(homeLayout.cache(home)), path);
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

async function commitStarterFiles(repo: string, branch: string): Promise<void> {
  for (const { path, content } of await starterFiles(branch)) {
    removeTree(join(repo, path));
    writeNewFile(join(repo, path), content);
  }
  await commitAll(repo, branch === MAIN ? "Start the ontology" : `Start ${branch}`);
}

/** Makes a repository from the starter, with a branch for each of its types and a CI workflow. Gives the branches. */
export async function createOntology(path: string): Promise<string[]> {
  if (!isVacant(path))
    throw new WopalError("FILE_EXISTS", {
      place: path,
      cause: "something is there already",
      next: "Name a new or empty folder.",
    });
  const typeBranches = starterTypeBranches();
  await inScratchFolder(path, async (repo) => {
    await initRepository(repo);
    const workflow = readFileSync(packagePath("starter", "workflows", "validate.yml"));
    writeNewFile(join(repo, ".github", "workflows", "validate.yml"), workflow);
    await commitStarterFiles(repo, MAIN);
    for (const branch of typeBranches) {
      await switchBranch(repo, branch, MAIN);
      await commitStarterFiles(repo, branch);
    }
    await switchBranch(repo, MAIN);
    // Entry by entry, since the folder may be someone's working directory.
    for (const name of listFolder(repo)) rename(join(repo, name), join(path, name));
  });
  return [MAIN, ...typeBranches];
}
