// `wopal.local.lock` pins what `wopal.local` adds, so `wopal.lock` has the same bytes with a local manifest as without.

import type { Lock, OntologyPin } from "../generated/lock.js";
import { readLock } from "./lock.js";
import { declaredSkills, type LocalManifest, type Manifest, typesInUse } from "./model.js";

export type Pins = Omit<Lock, "version">;
type Section = "skills" | "use";

function picked<Pin>(pins: Record<string, Pin> | undefined, keys: string[]): Record<string, Pin> {
  return Object.fromEntries(Object.entries(pins ?? {}).filter(([key]) => keys.includes(key)));
}

function localSkillKeys(manifest: Manifest, section: Section): string[] {
  return declaredSkills(manifest)
    .filter((skill) => skill.section === section && manifest.local?.declares(...skill.keyPath))
    .map(({ lockKey }) => lockKey);
}

/** The pins of both locks. An entry that has moved from one manifest to the other keeps its pin. */
export function readPins(manifest: Manifest): Lock {
  const shared = readLock(manifest.lockPath);
  if (!manifest.local) return shared;
  const own = readLock(manifest.local.lockPath);
  const ontologies = Object.entries({ ...own.ontologies, ...shared.ontologies }).map(
    ([name, pin]): [string, OntologyPin] => {
      const ownPin = Object.hasOwn(own.ontologies, name) ? own.ontologies[name] : undefined;
      if (ownPin && manifest.local?.declares("ontologies", name)) return [name, ownPin];
      // A type that only the local manifest uses is pinned anew whenever main moves.
      return [name, ownPin?.commit === pin.commit ? { ...pin, types: { ...ownPin.types, ...pin.types } } : pin];
    },
  );
  const skills = (section: Section): Lock["skills"] => ({
    ...own[section],
    ...shared[section],
    ...picked(own[section], localSkillKeys(manifest, section)),
  });
  return { ...shared, ontologies: Object.fromEntries(ontologies), skills: skills("skills"), use: skills("use") };
}

/** Divides the pins of a plan between the two locks. `locked` is what `wopal.lock` has now. */
export function splitPins(
  manifest: Manifest,
  { shared: sharedManifest }: LocalManifest,
  wanted: Pins,
  locked: Pins,
): { shared: Pins; local: Pins } {
  const shared: Pins = { ontologies: {}, skills: {} };
  const local: Pins = { ontologies: {}, skills: {} };
  for (const [name, pin] of Object.entries(wanted.ontologies)) {
    const isShared = sharedManifest.ontologies.some((ontology) => ontology.name === name);
    const used = typesInUse(sharedManifest, name);
    const others = Object.keys(pin.types).filter((type) => !used.includes(type));
    if (isShared) shared.ontologies[name] = { ...pin, types: picked(pin.types, used) };
    if (!isShared || others.length > 0) local.ontologies[name] = { ...pin, types: picked(pin.types, others) };
  }
  for (const section of ["skills", "use"] as const) {
    const ownKeys = localSkillKeys(manifest, section);
    const keys = declaredSkills(sharedManifest).flatMap((skill) => (skill.section === section ? skill.lockKey : []));
    // Where the local entry takes the place of a shared one, the others still need the shared pin.
    const [replaced, inUse] = [
      keys.filter((key) => ownKeys.includes(key)),
      keys.filter((key) => !ownKeys.includes(key)),
    ];
    shared[section] = { ...picked(locked[section], replaced), ...picked(wanted[section], inUse) };
    local[section] = picked(wanted[section], ownKeys);
  }
  return { shared, local };
}
