import { dirname, join } from "node:path";
import { WopalError } from "../common/errors.js";
import type { Config } from "../generated/manifest.js";
import type { ManifestFlags } from "./flags.js";
import { loadManifestText } from "./load.js";
import { COMMON_TYPE } from "./model.js";
import { typedPath, typedSource } from "./portable.js";
import { usualName } from "./source.js";

export interface FirstChoices {
  source: string;
  path: string;
}

/** The checked content of a first manifest: one ontology and the space `work`. A fault is placed at its flag. */
export async function firstConfig(manifestPath: string, flags: FirstChoices & ManifestFlags): Promise<Config> {
  const folder = dirname(manifestPath);
  const config: Config = {
    ontologies: { [usualName(flags.source)]: { source: typedSource(flags.source, folder) } },
    spaces: { work: { path: typedPath(flags.path, folder), type: COMMON_TYPE } },
  };
  try {
    await loadManifestText(join(folder, "first.json"), JSON.stringify(config), flags);
    return config;
  } catch (error) {
    if (!(error instanceof WopalError && error.code === "MANIFEST_INVALID")) throw error;
    const problems = error.problems.map((problem) => ({ ...problem, place: `--${problem.place?.split(".").at(-1)}` }));
    throw new WopalError("USAGE", problems);
  }
}
