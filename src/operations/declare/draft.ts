import { dirname, join } from "node:path";
import { WopalError } from "../../common/errors.js";
import type { Config } from "../../generated/manifest.js";
import { type Registry, readRegistry } from "../../home/registry.js";
import type { ManifestEdit } from "../../manifest/edit.js";
import { findManifest, knownManifests } from "../../manifest/find.js";
import { defaultHome, givenHome, type ManifestFlags, presumedHome } from "../../manifest/flags.js";
import { notFound } from "../../manifest/load.js";
import { findLocal } from "../../manifest/local.js";
import { readManifestFile } from "../../manifest/read/index.js";
import { resolveHome } from "../../manifest/resolve/index.js";
import { ProblemList } from "../../manifest/resolve/key.js";
import { mergedConfig } from "../../manifest/resolve/local.js";
import { checkSchema } from "../../manifest/resolve/schema.js";
import { type FoundOntology, findOntologies } from "../import/ontologies.js";

/** A manifest that a command adds to. It may not exist yet, or lack just what is being added. */
export interface Draft {
  path: string;
  folder: string;
  home: string;
  /** As it is written: with no defaults, and before the edits. With `--local`, the local file is merged over it. */
  config: Config;
  edits: ManifestEdit[];
  /** The edits go to the local file. */
  isLocal: boolean;
  registry: Registry;
  /** The home's clones, declared or not. */
  installed: FoundOntology[];
}

async function readDraft(flags: ManifestFlags): Promise<Pick<Draft, "path" | "home" | "config" | "edits">> {
  const path = await findManifest(flags);
  const home = presumedHome(flags);
  if (!path) {
    if (flags.local || knownManifests(home).length > 0) throw notFound(home);
    // Inside a space, the manifest is found without --home, and has to lead to this home by itself.
    const edits = home === defaultHome() ? [] : [{ keyPath: ["home"], value: "." }];
    return { path: join(home, "wopal.config.yaml"), home, config: {}, edits };
  }
  const tree = await readManifestFile(path, home);
  const problems = new ProblemList(path, tree);
  const shared = checkSchema(tree, problems);
  problems.throwIfAny();
  const localPath = flags.local ? findLocal(path) : undefined;
  const config = localPath
    ? mergedConfig({ path, tree }, { path: localPath, tree: await readManifestFile(localPath, home) })
    : shared;
  return { path, home: givenHome(flags) ?? resolveHome(path, tree), config, edits: [] };
}

/** The manifest that a command works on; where there is none, a new one in the home. */
export async function openDraft(flags: ManifestFlags): Promise<Draft> {
  const draft = await readDraft(flags);
  const [folder, registry] = [dirname(draft.path), readRegistry(draft.home)];
  return {
    ...draft,
    isLocal: flags.local === true,
    folder,
    registry,
    installed: await findOntologies(draft.home, registry, folder),
  };
}

/** What a command added to a draft. */
export interface Declaration {
  name: string;
  summary: string;
  /** The argument or flag from which each new key comes, by key path: an error names it. */
  origins: Record<string, string>;
}

/** Reports an error in a new key at the flag that it came from, since the key is not in the file yet. */
export function locateAtFlags(error: unknown, origins: Declaration["origins"]): unknown {
  if (!(error instanceof WopalError)) return error;
  const problems = error.problems.map((problem) => {
    const [, origin] = Object.entries(origins).find(([key]) => problem.place?.endsWith(`  ${key}`)) ?? [];
    return { ...problem, place: origin ?? problem.place };
  });
  return new WopalError(error.code, problems, { cause: error });
}
