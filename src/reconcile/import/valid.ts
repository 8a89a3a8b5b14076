import { join } from "node:path";
import { type Problem, WopalError } from "../../common/errors.js";
import type { Config } from "../../generated/manifest.js";
import { loadManifestText } from "../../manifest/load.js";
import type { Remark } from "./remark.js";

/** Takes out the innermost thing at a key path that the rest can do without, and gives its id. */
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

/** Leaves out what a manifest cannot hold, such as a space inside another, and says so. */
export async function dropInvalid(config: Config, folder: string, home: string): Promise<Remark[]> {
  try {
    await loadManifestText(join(folder, "import.json"), JSON.stringify(config), { home });
    return [];
  } catch (error) {
    if (!(error instanceof WopalError)) throw error;
    const remarks = error.problems.flatMap(({ keyPath = [], cause }: Problem): Remark[] => {
      const dropped = drop(config, keyPath);
      const next = "Put that right on the disk, and import again.";
      return dropped ? [{ id: dropped[0], summary: `${dropped[1]} is left out: ${cause}`, next }] : [];
    });
    if (remarks.length === 0) throw error;
    return [...remarks, ...(await dropInvalid(config, folder, home))];
  }
}
