import { dirname } from "node:path";
import { compareText } from "../../common/text.js";
import { runIds } from "../../core/journal.js";
import { observeClone, remoteBranches } from "../../git/clone.js";
import { homeLayout } from "../../home/layout.js";
import { readRegistry } from "../../home/registry.js";
import { listFolder } from "../../host/files.js";
import { installedArchetypes } from "../../layers/archetypes.js";
import { typesAmong } from "../../layers/branches.js";
import { starterTypeBranches } from "../../layers/starter.js";
import { findManifest } from "../../manifest/find.js";
import { defaultHome, givenHome, type ManifestFlags } from "../../manifest/flags.js";
import { type ManifestLiterals, NO_LITERALS, readLiterals } from "../../manifest/literals.js";
import { findLocal } from "../../manifest/local.js";
import { COMMON_TYPE } from "../../manifest/model.js";
import { nameFault } from "../../manifest/names.js";
import { expandPath } from "../../manifest/paths.js";
import { STARTER } from "../../manifest/source.js";

interface Surroundings {
  home: string;
  manifest: ManifestLiterals;
  /** The one that the command line names. */
  ontology?: string;
}

/** Completion has nowhere to show an error, so a file that cannot be read gives no names. */
async function orElse<T>(fallback: T, read: () => T | Promise<T>): Promise<T> {
  try {
    return await read();
  } catch {
    return fallback;
  }
}

function ontologies({ home, manifest }: Surroundings): string[] {
  return [...manifest.keys("ontologies"), ...listFolder(homeLayout.ontologies(home))];
}

async function spaces({ home, manifest }: Surroundings): Promise<string[]> {
  return [...manifest.keys("spaces"), ...(await orElse([], () => [...readRegistry(home).spaces.keys()]))];
}

async function typesOf({ home, manifest }: Surroundings, name: string): Promise<string[]> {
  const clone = await observeClone(homeLayout.ontology(home, name));
  const shipped = manifest.text("ontologies", name, "source") === STARTER ? starterTypeBranches() : [];
  const published =
    installedArchetypes(clone.path) ?? typesAmong([...clone.branches.keys(), ...remoteBranches(clone), ...shipped]);
  return [...published, ...manifest.keys("ontologies", name, "types")];
}

async function types(around: Surroundings): Promise<string[]> {
  const names = new Set(around.ontology ? [around.ontology] : ontologies(around));
  const found = await Promise.all([...names].map((name) => orElse([], () => typesOf(around, name))));
  return [COMMON_TYPE, ...(names.size > 0 ? found.flat() : typesAmong(starterTypeBranches()))];
}

function skills({ manifest }: Surroundings): string[] {
  const below = (...keyPath: string[]): string[][] => manifest.keys(...keyPath).map((key) => [...keyPath, key]);
  const layers = [...below("spaces"), ...below("ontologies").flatMap((ontology) => below(...ontology, "types"))];
  return layers.flatMap((layer) => manifest.keys(...layer, "skills"));
}

const KINDS = {
  space: spaces,
  ontology: ontologies,
  type: types,
  skills,
  run: ({ home }: Surroundings) => runIds(home),
};

export function isNameKind(label: string): label is keyof typeof KINDS {
  return Object.hasOwn(KINDS, label);
}

async function lookAround(flags: ManifestFlags & { ontology?: string }): Promise<Surroundings> {
  const path = await orElse(undefined, () => findManifest(flags));
  const manifest = path ? await orElse(NO_LITERALS, () => readLiterals(path)) : NO_LITERALS;
  const declared = manifest.text("home");
  const home = givenHome(flags) ?? (path && declared ? expandPath(declared, dirname(path)) : defaultHome());
  const local = await orElse(NO_LITERALS, () => {
    const file = path && findLocal(path);
    return file ? readLiterals(file) : NO_LITERALS;
  });
  const both: ManifestLiterals = {
    keys: (...keyPath) => [...manifest.keys(...keyPath), ...local.keys(...keyPath)],
    text: (...keyPath) => local.text(...keyPath) ?? manifest.text(...keyPath),
  };
  return { home, manifest: both, ontology: flags.ontology };
}

/** The names that the manifest spells out or the home has. Only those that any shell takes as plain text are given. */
export async function knownNames(kind: keyof typeof KINDS, flags: ManifestFlags): Promise<string[]> {
  const names = await orElse([], async () => KINDS[kind](await lookAround(flags)));
  return [...new Set(names)].filter((name) => !nameFault(name)).sort(compareText);
}
