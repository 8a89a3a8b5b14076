import { WopalError } from "../common/errors.js";
import { didYouMean } from "../common/text.js";
import { COMMON_TYPE, type DeclaredType } from "../manifest/model.js";
import { typesAmong } from "./branches.js";
import { type MainPin, obtainPins, pinType } from "./pins.js";
import { type SkeletonLocation, STARTER_SKELETON } from "./skeleton.js";
import type { Workshop } from "./workshop.js";

/** A type, whoever defines it: the source, the manifest or both. */
export interface SpaceType {
  name: string;
  /** Absent for `common`. */
  parent?: SpaceType;
  /** The commit of its published branch. */
  pin?: string;
  declared?: DeclaredType;
  skeleton: SkeletonLocation;
}

export interface ResolvedTypes {
  /** Each type that the manifest uses, on any machine. Parents come first. */
  types: Map<string, SpaceType>;
  /** For the lock. */
  pins: Record<string, string | null>;
}

/** Pins the types that a manifest uses of one ontology, and refuses those that do not exist. */
export async function resolveTypes(workshop: Workshop, main: MainPin): Promise<ResolvedTypes> {
  const { manifest, ontology, placeOf } = workshop;
  const declaredTypes = new Map(ontology.types.map((type) => [type.name, type]));
  const uses = [
    ...manifest.spaces
      .filter((space) => space.ontology === ontology.name)
      .map(({ name, type }) => ({ type, place: () => manifest.placeOf("spaces", name, "type") })),
    ...ontology.types.flatMap(({ name, extends: parent }) => [
      { type: name, place: () => placeOf("types", name) },
      { type: parent, place: () => placeOf("types", name, "extends") },
    ]),
  ].filter(({ type }) => type !== COMMON_TYPE);

  const pins = new Map<string, string | null>();
  for (const type of new Set(uses.map((use) => use.type))) pins.set(type, await pinType(workshop, main, type));

  const unknown = uses.filter(({ type }) => !pins.get(type) && !declaredTypes.has(type));
  if (unknown.length > 0) {
    const published = typesAmong((await workshop.fetchSource()).branches.keys());
    const known = [...new Set([COMMON_TYPE, ...published, ...declaredTypes.keys()])];
    const problems = unknown.map(({ type, place }) => ({
      place: place(),
      cause: `ontology "${ontology.name}" has no type "${type}"`,
      next: published.includes(type)
        ? "It is newer than the lock: run `wopal ontology update`."
        : didYouMean(type, known),
    }));
    throw new WopalError("UNKNOWN_TYPE", problems);
  }
  await obtainPins(
    workshop,
    [...pins.values()].filter((pin) => pin !== null),
  );

  const types = new Map<string, SpaceType>([[COMMON_TYPE, { name: COMMON_TYPE, skeleton: STARTER_SKELETON }]]);
  const define = (name: string): SpaceType => {
    const declared = declaredTypes.get(name);
    const type = types.get(name) ?? {
      name,
      parent: define(declared?.extends ?? COMMON_TYPE),
      pin: pins.get(name) ?? undefined,
      declared,
      skeleton: STARTER_SKELETON,
    };
    types.set(name, type);
    return type;
  };
  for (const name of pins.keys()) define(name);
  return { types, pins: Object.fromEntries(pins) };
}
