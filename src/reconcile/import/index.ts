import { dirname } from "node:path";
import { WopalError } from "../../common/errors.js";
import { listed } from "../../common/text.js";
import type { Config } from "../../generated/manifest.js";
import { displayPath } from "../../host/paths.js";
import { readRegistry } from "../../host/registry.js";
import { knownManifests } from "../../manifest/find.js";
import { defaultHome } from "../../manifest/flags.js";
import { portablePath } from "../../manifest/portable.js";
import { BASE } from "../../resources/base.js";
import { groupIds } from "../../resources/ids.js";
import { baseFolders, findBase } from "./base.js";
import { findOntologies, ontologyRemarks } from "./ontologies.js";
import type { Remark } from "./remark.js";
import { describeSpaces } from "./spaces.js";
import { dropInvalid } from "./valid.js";
import { findCheckouts } from "./worktrees.js";

function homeRemarks(home: string, { base }: Config): Remark[] {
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
  ].filter((remark) => remark !== false);
}

/** The content of a manifest at `path` that declares a home as it is. It only reads, and never uses the network. */
export async function describeHome(home: string, path: string): Promise<{ config: Config; remarks: Remark[] }> {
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
  const { checkouts, remarks } = await findCheckouts(registry, ontologies);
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
    remarks: [
      ...ontologyRemarks(home, registry, ontologies),
      ...remarks,
      ...spaces.flatMap(({ remark }) => remark ?? []),
      ...dropped,
      ...homeRemarks(home, config),
    ],
  };
}
