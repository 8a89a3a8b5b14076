import { dirname, join } from "node:path";
import { WopalError } from "../../common/errors.js";
import { listed } from "../../common/text.js";
import type { Config } from "../../generated/manifest.js";
import { readRegistry } from "../../home/registry.js";
import { displayPath } from "../../host/paths.js";
import { knownManifests } from "../../manifest/find.js";
import { defaultHome } from "../../manifest/flags.js";
import { loadManifestText } from "../../manifest/load.js";
import { portablePath } from "../../manifest/paths.js";
import { BASE } from "../../resources/home/base.js";
import { groupIds } from "../../resources/ids.js";
import { baseFolders, findBase } from "./base.js";
import { findOntologies, type ImportNotice, ontologyNotices } from "./ontologies.js";
import { describeSpaces } from "./spaces.js";
import { findWorktrees } from "./worktrees.js";

/** Deletes the innermost optional entry on a key path, and gives its id and label. */
function drop(
  config: Config,
  [section, name = "", key, item = ""]: readonly string[],
): [id: string, label: string] | undefined {
  const [space, ontology] = [config.spaces?.[name], config.ontologies?.[name]];
  if (section === "spaces" && space) {
    if (key === "repos" && space.repos) {
      delete space.repos[item];
      return [`space:${name}:${item}`, `${item} of space ${name}`];
    }
    if (key === "include" || key === "exclude") {
      const [choice] = space[key]?.splice(Number(item), 1) ?? [];
      return [`space:${name}:${choice}`, `${choice} of space ${name}`];
    }
    delete config.spaces?.[name];
    return [`space:${name}`, `space ${name}`];
  }
  if (section === "ontologies" && ontology) {
    if (key === "fork") {
      delete ontology.fork;
      return [`ontology:${name}:fork`, `the fork of ontology ${name}`];
    }
    delete config.ontologies?.[name];
    if (typeof config.base === "object" && config.base.ontology === name) config.base = false;
    return [`ontology:${name}`, `ontology ${name}`];
  }
  return undefined;
}

/** Leaves out what a manifest does not allow, such as a space inside another, with a notice for each. */
async function dropInvalid(config: Config, folder: string, home: string): Promise<ImportNotice[]> {
  try {
    await loadManifestText(join(folder, "import.json"), JSON.stringify(config), { home });
    return [];
  } catch (error) {
    const [problem] = error instanceof WopalError ? error.problems : [];
    const [id, label] = drop(config, problem?.keyPath ?? []) ?? [];
    if (id === undefined) throw error;
    const notice = {
      id,
      summary: `${label} is left out: ${problem?.cause}`,
      next: "Fix that, and import again.",
    };
    return [notice, ...(await dropInvalid(config, folder, home))];
  }
}

function homeNotices(home: string, { base }: Config): ImportNotice[] {
  const [folders, manifests] = [baseFolders(home), knownManifests(home).map(displayPath)];
  return [
    base === false &&
      folders.length > 0 && {
        id: BASE,
        summary: `the home's ${listed(folders, 5)} match no ontology, so they are left as they are`,
        next: "Change `base: false` for wopal to keep them current.",
      },
    manifests.length > 0 && {
      id: groupIds.manifest,
      summary: `this home already has ${listed(manifests)}, whose overlays, skills and other keys are not imported`,
      next: "Read the plan before you apply this one.",
    },
  ].filter((notice) => notice !== false);
}

/** The content of a manifest at `path` that declares a home as it is. It only reads, and never uses the network. */
export async function describeHome(home: string, path: string): Promise<{ config: Config; notices: ImportNotice[] }> {
  const folder = dirname(path);
  const registry = readRegistry(home);
  const ontologies = await findOntologies(home, registry, folder);
  if (ontologies.length === 0) {
    throw new WopalError("NOTHING_TO_IMPORT", {
      place: displayPath(home),
      cause: "this home has no clone of an ontology",
      next: "Name another home with --home, or start afresh with `wopal init`.",
    });
  }
  const { checkouts, notices } = await findWorktrees(registry, ontologies);
  const spaces = await describeSpaces(checkouts, registry, folder);
  const config: Config = {
    ...(home !== defaultHome() && { home: portablePath(home, folder) }),
    ontologies: Object.fromEntries(ontologies.map(({ name, config }) => [name, config])),
    base: await findBase(home, ontologies),
    spaces: Object.fromEntries(spaces.map(({ name, config }) => [name, config])),
  };
  const dropped = await dropInvalid(config, folder, home);
  return {
    config,
    notices: [
      ...ontologyNotices(home, registry, ontologies),
      ...notices,
      ...spaces.flatMap(({ notice }) => notice ?? []),
      ...dropped,
      ...homeNotices(home, config),
    ],
  };
}
