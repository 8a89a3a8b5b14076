import { join } from "node:path";
import { CAPABILITY_FOLDERS } from "../../capabilities/kinds.js";
import type { BaseConfig } from "../../generated/manifest.js";
import { exists, isVacant, readEntry, sameEntry } from "../../host/files.js";
import { realPath } from "../../host/paths.js";
import { walk } from "../../host/walk.js";
import type { FoundOntology } from "./ontologies.js";

/** The base folders that a home has something in. */
export function baseFolders(home: string): string[] {
  return CAPABILITY_FOLDERS.filter((name) => !isVacant(join(home, name)));
}

function isLinked(home: string, { clone }: FoundOntology): boolean {
  const linksToClone = (name: string): boolean => realPath(join(home, name)) === realPath(join(clone.path, name));
  const folders = baseFolders(home);
  // A folder that the ontology lacks is the user's, whatever is in it.
  return folders.some(linksToClone) && folders.every((name) => linksToClone(name) || !exists(join(clone.path, name)));
}

async function isCopied(home: string, { clone }: FoundOntology): Promise<boolean> {
  const shipped = CAPABILITY_FOLDERS.filter((name) => readEntry(join(clone.path, name)).kind === "folder");
  for (const name of shipped) {
    if (readEntry(join(home, name)).kind !== "folder") return false;
    const isEqual = ({ path }: { path: string }): boolean =>
      sameEntry(readEntry(join(clone.path, name, path)), readEntry(join(home, name, path)));
    if (!(await walk(join(clone.path, name), ["node_modules"])).every(isEqual)) return false;
  }
  return shipped.length > 0;
}

/** The declaration under which a home's base stays as it is. Older or edited copies would be replaced, so they get none. */
export async function findBase(home: string, ontologies: FoundOntology[]): Promise<BaseConfig> {
  for (const ontology of ontologies) {
    if (isLinked(home, ontology)) return { ontology: ontology.name };
    if (await isCopied(home, ontology)) return { ontology: ontology.name, mode: "copy" };
  }
  return false;
}
