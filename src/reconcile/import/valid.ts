import { join } from "node:path";
import { WopalError } from "../../common/errors.js";
import type { Config } from "../../generated/manifest.js";
import { loadManifestText } from "../../manifest/load.js";
import type { Remark } from "./remark.js";

/** Takes out the innermost thing at a key path that the rest can do without, and says what that was. */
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

/** Leaves out what a manifest cannot hold, such as a space inside another, and says so. */
export async function dropInvalid(config: Config, folder: string, home: string): Promise<Remark[]> {
  try {
    await loadManifestText(join(folder, "import.json"), JSON.stringify(config), { home });
    return [];
  } catch (error) {
    const [problem] = error instanceof WopalError ? error.problems : [];
    const [id, label] = drop(config, problem?.keyPath ?? []) ?? [];
    if (id === undefined) throw error;
    const remark = {
      id,
      summary: `${label} is left out: ${problem?.cause}`,
      next: "Put that right, and import again.",
    };
    return [remark, ...(await dropInvalid(config, folder, home))];
  }
}
