import { basename, dirname, isAbsolute, join } from "node:path";
import { WopalError } from "../common/errors.js";
import type { Config } from "../generated/manifest.js";
import { displayPath } from "../host/paths.js";
import type { ManifestFlags } from "./flags.js";
import { loadManifestText } from "./load.js";
import { COMMON_TYPE } from "./model.js";
import { nameFault } from "./names.js";

export interface FirstChoices {
  source: string;
  path: string;
}

/** The checked content of a first manifest: one ontology and the space `work`. A fault is placed at its flag. */
export async function firstConfig(manifestPath: string, flags: FirstChoices & ManifestFlags): Promise<Config> {
  const config: Config = {
    ontologies: { [ontologyName(flags.source)]: { source: portable(flags.source) } },
    spaces: { work: { path: portable(flags.path), type: COMMON_TYPE } },
  };
  try {
    await loadManifestText(join(dirname(manifestPath), "first.json"), JSON.stringify(config), flags);
    return config;
  } catch (error) {
    if (!(error instanceof WopalError && error.code === "MANIFEST_INVALID")) throw error;
    const problems = error.problems.map((problem) => ({ ...problem, place: `--${problem.place?.split(".").at(-1)}` }));
    throw new WopalError("USAGE", problems);
  }
}

/** The shell has expanded a `~`; put back, it lets the manifest work on other machines. */
function portable(path: string): string {
  return isAbsolute(path) ? displayPath(path) : path;
}

function ontologyName(source: string): string {
  const name = basename(source.replaceAll(":", "/"), ".git");
  return nameFault(name) ? "ontology" : name;
}
