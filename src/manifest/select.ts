import { WopalError } from "../common/errors.js";
import { didYouMean, listed } from "../common/text.js";
import { isWithin, realPath } from "../host/paths.js";
import type { Manifest, Ontology, Space } from "./model.js";

function named<Item extends { name: string }>(
  manifest: Manifest,
  kind: "space" | "ontology",
  items: Item[],
  name: string,
): Item {
  const item = items.find((candidate) => candidate.name === name);
  if (item) return item;
  const next = didYouMean(
    name,
    items.map((candidate) => candidate.name),
  );
  throw new WopalError(`${kind.toUpperCase()}_NOT_FOUND`, {
    place: manifest.path,
    cause: `it declares no ${kind} "${name}"`,
    next,
  });
}

function active<Item extends Space | Ontology>(manifest: Manifest, key: "spaces" | "ontologies", item: Item): Item {
  if (!item.skipped) return item;
  const cause = `\`when\` leaves ${key === "spaces" ? "this space" : "all of its spaces"} out on this machine`;
  throw new WopalError("SKIPPED", {
    place: manifest.placeOf(key, item.name),
    cause,
    next: "Choose a matching --profile, or run this on a machine that has it.",
  });
}

export function declaredSpace(manifest: Manifest, name: string): Space {
  return named(manifest, "space", manifest.spaces, name);
}

/** The space that a command is about: the named one, else the one that holds the working directory. */
export function chosenSpace(manifest: Manifest, name?: string): Space {
  const here = realPath(process.cwd());
  const space =
    name === undefined ? manifest.spaces.find(({ path }) => isWithin(path, here)) : declaredSpace(manifest, name);
  if (space) return active(manifest, "spaces", space);
  const next = `Change into a space, or name one with --space: ${
    listed(
      manifest.spaces.map((candidate) => candidate.name),
      20,
    ) || "none is declared"
  }.`;
  throw new WopalError("SPACE_NOT_FOUND", { cause: "the working directory is in no declared space", next });
}

/** The named ontology, else all that this machine uses. */
export function chosenOntologies(manifest: Manifest, name?: string): Ontology[] {
  if (name === undefined) return manifest.ontologies.filter(({ skipped }) => !skipped);
  return [active(manifest, "ontologies", named(manifest, "ontology", manifest.ontologies, name))];
}

/** The named ontology, else the only one. */
export function soleOntology(manifest: Manifest, name: string | undefined): Ontology {
  const candidates = chosenOntologies(manifest, name);
  if (candidates[0] && candidates.length === 1) return candidates[0];
  const names = candidates.map((ontology) => ontology.name);
  throw new WopalError("ONTOLOGY_NOT_FOUND", {
    place: manifest.path,
    cause: `it has ${names.length > 0 ? "several ontologies" : "no ontology"} for this machine`,
    next: names.length > 0 ? `Name one after the command: ${listed(names, 20)}.` : "Declare one under `ontologies`.",
  });
}
