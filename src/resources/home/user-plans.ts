// Works out what each agent of `base.targets` gets in its user folder. The home's changes and the spaces' both follow from it.

import { join } from "node:path";
import { type Capability, capabilitiesInTree } from "../../capabilities/load.js";
import { referenceOf } from "../../capabilities/references.js";
import type { Server } from "../../capabilities/server.js";
import { isJsonObject } from "../../common/json.js";
import { memoized, perObject } from "../../common/memo.js";
import { type FileScope, recordsOf } from "../../core/files/inspect.js";
import { SimulatedFs } from "../../core/simulated-fs.js";
import type { TargetName } from "../../generated/manifest.js";
import { trackedIn } from "../../git/repositories.js";
import { homeLayout, SHARED_SETTINGS } from "../../home/layout.js";
import { exists, readText } from "../../host/files.js";
import { parseSettings } from "../../host/jsonc.js";
import { bytesOf, decoded } from "../../host/large-files.js";
import { directPath, displayPath, isWithin, pathIn, realPath, repositoryOf } from "../../host/paths.js";
import type { PlannedOntology } from "../../layers/ontology.js";
import { unprotectedServers } from "../../layers/protect.js";
import { readable, TARGET_NAMES } from "../../targets/index.js";
import { publishedServers } from "../../targets/servers.js";
import type { Item } from "../../targets/target.js";
import { itemsOf } from "../../targets/target.js";
import { type Base, userOutput } from "../../targets/user/base.js";
import { isSameServer } from "../../targets/user/servers.js";
import { type PlanContext, recordedState } from "../context.js";
import { groupIds } from "../ids.js";
import { trackedTest } from "../space/scope.js";
import { type TargetPlan, withoutClashes } from "../space/target-files.js";
import { BASE } from "./base.js";
import { readUserFiles, type UserFiles } from "./user-files.js";

export interface UserPlans {
  ontology: PlannedOntology;
  base: Base;
  /** Their paths are absolute. */
  plans: TargetPlan[];
}

async function baseOf({ manifest }: PlanContext, { store, main, clone }: PlannedOntology): Promise<Base> {
  const text = decoded(await store.readFile(main.tree, SHARED_SETTINGS));
  const { ellamaka } = parseSettings(join(clone.path, SHARED_SETTINGS), text);
  const { capabilities } = readable(await capabilitiesInTree(store, main.tree));
  const published = publishedServers(capabilities, isJsonObject(ellamaka) ? ellamaka : {});
  const servers = [...new Map([...published, ...unprotectedServers(manifest.base?.mcp ?? [], main.protection)])];
  return {
    ...{ checkout: clone.path, capabilities },
    servers: new Map(servers.filter((entry): entry is [string, Server] => entry[1] !== false)),
  };
}

/** An item of the base of which the user folder has one already. */
interface Original {
  item: Item;
  place: string;
  isSame: boolean;
}

async function originalsOf({ store, main }: PlannedOntology, base: Base, user: UserFiles): Promise<Original[]> {
  const { instructions, fallback } = user.folder;
  const borrowed = fallback && !exists(instructions) ? readText(fallback)?.trim() : undefined;
  const ofCapability = async (item: Capability): Promise<Original[]> => {
    if (item.kind === "rule" && item.text.trim() === borrowed) return [{ item, place: `${fallback}`, isSame: true }];
    // One text may be the instructions of several agents.
    const twin = user.capabilities.find(
      ({ kind, read }) =>
        kind === "rule" && item.kind === kind && read().files[0]?.content.toString().trim() === item.text.trim(),
    );
    const own = twin ?? user.capabilities.find((found) => referenceOf(found) === referenceOf(item));
    if (!own) return [];
    // An overlay adds to a skill of the same name, so the base's may have more files than the original.
    const { files } = own.read();
    const same = files.map(async ({ path, content }) => {
      const blob = await store.read(`${main.tree}:${path}`);
      return blob.type === "blob" && bytesOf(content).equals(blob.content);
    });
    const isSame = !!twin || (await Promise.all(same)).every(Boolean);
    return [{ item, place: own.place, isSame }];
  };
  const servers = [...base.servers].flatMap(([name, server]): Original[] => {
    const own = user.servers.get(name);
    const place = `server ${name} in ${displayPath(user.folder.settings.path)}`;
    return own
      ? [{ item: { kind: "mcp", name }, place, isSame: typeof own === "object" && isSameServer(own, server) }]
      : [];
  });
  return [...(await Promise.all(base.capabilities.map(ofCapability))).flat(), ...servers];
}

/** Gives a function that finds those of some absolute paths that a repository tracks, as dotfiles may. */
export function trackedFinder(): (paths: string[]) => Promise<string[]> {
  const testOf = memoized(async (repository: string) => trackedTest(await trackedIn(repository)));
  const isTracked = async (path: string): Promise<boolean> => {
    const repository = repositoryOf(path);
    return !!repository && (await testOf(repository))(pathIn(repository, path));
  };
  return async (paths) =>
    (await Promise.all(paths.map(async (path) => ((await isTracked(path)) ? [path] : [])))).flat();
}

async function planUserFolder(
  { manifest }: PlanContext,
  scope: FileScope,
  ontology: PlannedOntology,
  base: Base,
  name: TargetName,
): Promise<TargetPlan> {
  const user = readUserFiles(name, manifest.home, scope.records);
  const originals = await originalsOf(ontology, base, user);
  const present = originals.map(({ item }) => item);
  const output = userOutput(name, user.folder, base, present);
  const clashes = originals.filter(({ isSame }) => !isSame).map(({ place, item }) => ({ place, items: [item] }));
  const hidden = new Set(clashes.flatMap(({ items }) => items).map(referenceOf));
  const arrived = (output.native ?? []).filter((item) => !hidden.has(referenceOf(item)));
  const plan: TargetPlan = { name, files: [], arrived: new Map([["", arrived]]), losses: [], clashes, prompts: [] };
  const lose = (items: Item[], reason: string): number =>
    plan.losses.push(...items.map(({ kind, name: lost }) => ({ kind, name: lost, reason, folder: "" })));
  plan.losses.push(...output.losses.map((loss) => ({ ...loss, folder: "" })));

  const layers = [...manifest.ontologies.flatMap(({ types }) => types), ...manifest.spaces];
  const sources = [
    homeLayout.ontologies(manifest.home),
    ...layers.flatMap(({ overlays }) => overlays.map(({ folder }) => folder)),
  ];
  const findTracked = trackedFinder();
  for (const wanted of output.files) {
    // A settings file that is a link stays one.
    const file = { ...wanted, path: ("keys" in wanted ? realPath : directPath)(wanted.path), noFollow: true };
    const source = sources.find((folder) => isWithin(folder, file.path));
    if (source) lose(itemsOf(file), `its place lies in ${displayPath(source)}, from which wopal reads`);
    else if ((await findTracked([file.path])).length > 0)
      lose(itemsOf(file), `git tracks ${displayPath(file.path)}, so wopal leaves it`);
    else {
      const { file: own, clashes: found } = withoutClashes(scope, { folder: "", excluded: [] }, file);
      clashes.push(...found.map((clash) => ({ ...clash, place: clash.place.replace(file.path, displayPath) })));
      if (own) arrived.push(...itemsOf(own));
      if (own) plan.files.push(own);
    }
  }
  for (const { place, items } of clashes) lose(items, `your own ${place} wins`);
  return plan;
}

/** Nothing without `base.targets`, or when the plan leaves the base alone. */
export const userPlans = perObject(async (context: PlanContext): Promise<UserPlans | undefined> => {
  const { manifest, base: ontology } = context;
  const targets = TARGET_NAMES.filter((name) => manifest.base?.targets.includes(name));
  if (!ontology || targets.length === 0) return undefined;
  const records = recordsOf(recordedState(context, BASE));
  const scope = { group: groupIds.home, root: manifest.home, fs: new SimulatedFs(), records };
  const base = await baseOf(context, ontology);
  const plans = await Promise.all(targets.map((name) => planUserFolder(context, scope, ontology, base, name)));
  // Through links, two agents may have one folder. A path belongs to the first.
  const taken = new Set<string>();
  for (const plan of plans) plan.files = plan.files.filter(({ path }) => !taken.has(path) && taken.add(path));
  return { ontology, base, plans };
});
