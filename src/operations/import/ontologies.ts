import { isAbsolute, resolve } from "node:path";
import { hasCode } from "../../common/errors.js";
import { hostedRepository, sameRepository } from "../../common/source.js";
import { shellWord, withoutCredentials } from "../../common/text.js";
import type { OntologyConfig } from "../../generated/manifest.js";
import { type Clone, observeClone } from "../../git/clone.js";
import { homeLayout } from "../../home/layout.js";
import type { Registry } from "../../home/registry.js";
import { listFolder } from "../../host/files.js";
import { displayPath } from "../../host/paths.js";
import { portablePath } from "../../manifest/paths.js";
import { STARTER } from "../../manifest/source.js";
import { groupIds } from "../../resources/ids.js";
import { type Lineage, readLineage } from "./lineage.js";

/** Something of a home that the imported manifest leaves out, or says differently. */
export interface ImportNotice {
  /** What it is about, such as `space:work`. */
  id: string;
  summary: string;
  next?: string;
}

/** A remote's address, as a manifest in `folder` declares it. To git, a relative path starts at the repository. */
export function declaredAddress(url: string, repository: string, folder: string): string {
  const isPath = isAbsolute(url) || !(url.includes(":") || hostedRepository(url));
  return isPath ? portablePath(resolve(repository, url), folder) : withoutCredentials(url);
}

/** A clone in the home, and the declaration that takes it as it is. */
export interface FoundOntology {
  name: string;
  clone: Clone;
  config: OntologyConfig;
  lineage: Lineage;
}

/** `origin` is the source; with a fork, `origin` is the fork and `upstream` the source. */
function sourceRemote({ remotes }: Clone): string | undefined {
  return ["upstream", "origin", ...remotes.keys()].find((name) => remotes.has(name));
}

async function describe(name: string, clone: Clone, registry: Registry, folder: string): Promise<FoundOntology> {
  const remote = sourceRemote(clone);
  const fallback = registry.ontologies.get(name)?.upstream === STARTER ? STARTER : clone.path;
  const source = (remote && clone.remotes.get(remote)) ?? fallback;
  const origin = clone.remotes.get("origin");
  const lineage = await readLineage(clone, remote);
  const config: OntologyConfig = {
    source: declaredAddress(source, clone.path, folder),
    ...(origin && !sameRepository(origin, source) && { fork: declaredAddress(origin, clone.path, folder) }),
    ...(source !== STARTER && lineage.localTypes.size > 0 && { types: Object.fromEntries(lineage.localTypes) }),
  };
  return { name, clone, config, lineage };
}

/** The clones of a home, for a manifest in `folder`. */
export async function findOntologies(home: string, registry: Registry, folder: string): Promise<FoundOntology[]> {
  const found = listFolder(homeLayout.ontologies(home)).map(async (name) => {
    try {
      const clone = await observeClone(homeLayout.ontology(home, name));
      return clone.state === "present" ? await describe(name, clone, registry, folder) : [];
    } catch (error) {
      if (hasCode(error, "GIT_FAILED")) return [];
      throw error;
    }
  });
  return (await Promise.all(found)).flat();
}

export function ontologyNotices(home: string, registry: Registry, found: FoundOntology[]): ImportNotice[] {
  const notices: ImportNotice[] = [];
  const notice = (name: string, summary: string, next: string): void => {
    notices.push({ id: groupIds.ontology(name), summary: `ontology ${name} ${summary}`, next });
  };
  const folders = listFolder(homeLayout.ontologies(home)).filter((name) => !name.startsWith("."));
  for (const name of new Set([...registry.ontologies.keys(), ...folders])) {
    if (found.some((ontology) => ontology.name === name)) continue;
    const place = displayPath(homeLayout.ontology(home, name));
    const next = "Move or link its clone there (a shallow one needs `git fetch --unshallow`), and import again.";
    notice(name, `is left out: ${place} is shallow, damaged or not a git clone`, next);
  }
  for (const { name, clone, config } of found) {
    if (clone.remotes.size === 0 && config.source !== STARTER) {
      const next = `Push ${shellWord(clone.path)} somewhere and make that its \`source\`, for other machines to get it.`;
      notice(name, "has no remote, so its clone is its source", next);
    }
    if ([...clone.remotes.values()].some((url) => url !== withoutCredentials(url)))
      notice(
        name,
        "has a credential in its address, which the manifest leaves out",
        "Give it to a git credential helper.",
      );
  }
  return notices;
}
