import { type Problem, WopalError } from "../common/errors.js";
import { didYouMean } from "../common/text.js";
import { COMMON_TYPE, type DeclaredType, typesInUse } from "../manifest/model.js";
import { archetypesIn } from "./archetypes.js";
import { previousBaselines } from "./baseline.js";
import { typeBranch, typesAmong } from "./branches.js";
import type { OntologyContext } from "./context.js";
import { isRelease, type MainPin, obtainPins, pinType } from "./pins.js";

/** A type that the source, the manifest or both define. */
export interface SpaceType {
  name: string;
  /** Absent for `common`. */
  parent?: SpaceType;
  /** The commit of its published branch. */
  pin?: string;
  declared?: DeclaredType;
  /** If false, its spaces are built on its parent's layer. */
  hasBranch: boolean;
  /** The archetype that selects its files and names its skeleton: its own, else its nearest ancestor's. */
  archetype?: string;
}

interface ResolvedTypes {
  /** Each type that the manifest uses, on any machine. Parents come first. */
  types: Map<string, SpaceType>;
  /** For the lock. */
  pins: Record<string, string | null>;
  /** Whether main has only what all types share, so that it can be the default base. */
  mainIsShared: boolean;
  /** By type: those that do not exist, and that only spaces of `wopal.local` name. A rollback may have taken them away. */
  missingTypes: Map<string, Problem>;
}

/** Whether the clone's branch of a type differs from its baseline, or is about to. */
function hasOwnChanges({ ontology, clone, history, options }: OntologyContext, type: string): boolean {
  const branch = typeBranch(type);
  if (options.receivingType === type) return true;
  if (options.extensions?.some((extension) => extension.ontology === ontology.name && extension.branch === branch))
    return true;
  const tip = clone.branches.get(branch);
  return !!tip && previousBaselines(history, branch, tip).some(({ tree }) => tree !== history.get(tip).tree);
}

/** The types that the source has today, whatever is pinned. */
async function publishedNow({ store, fetchSource }: OntologyContext): Promise<string[]> {
  const { head, branches } = await fetchSource();
  return (head ? await archetypesIn(store, head) : undefined) ?? typesAmong(branches.keys());
}

/** Pins the types that a manifest uses of one ontology, and refuses those that do not exist. */
export async function resolveTypes(context: OntologyContext, main: MainPin): Promise<ResolvedTypes> {
  const { manifest, ontology, placeOf, store, history } = context;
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

  // Archetypes are files on main, so main's pin covers them. Any type branches of such a source are obsolete.
  const archetypes = await archetypesIn(store, history.get(main.pin.commit).tree);
  const used = new Set(uses.map(({ type }) => type));
  const pins = new Map<string, string | null>();
  if (!archetypes) for (const type of used) pins.set(type, await pinType(context, main, type));

  const unknown = uses.filter(({ type }) => !pins.get(type) && !archetypes?.includes(type) && !declaredTypes.has(type));
  const missingTypes = new Map<string, Problem>();
  if (unknown.length > 0) {
    const published = await publishedNow(context);
    const known = [...new Set([COMMON_TYPE, ...(archetypes ?? published), ...declaredTypes.keys()])];
    const newer = isRelease(context, main)
      ? `It was published after ${main.pin.tag ?? main.pin.ref}. Once a release has it, take that one with \`wopal ontology update\`.`
      : "It is newer than the lock: run `wopal ontology update`.";
    const problemOf = ({ type, place }: (typeof unknown)[number]): Problem => ({
      place: place(),
      cause: `ontology "${ontology.name}" has no type "${type}"`,
      next: published.includes(type) ? newer : didYouMean(type, known),
    });
    const shared = typesInUse(manifest.local?.shared ?? manifest, ontology.name);
    const isNeeded = (type: string): boolean =>
      shared.includes(type) || ontology.types.some((declared) => declared.extends === type);
    if (manifest.editsLocal || unknown.some(({ type }) => isNeeded(type)))
      throw new WopalError("UNKNOWN_TYPE", unknown.map(problemOf));
    for (const use of unknown) {
      missingTypes.set(use.type, problemOf(use));
      used.delete(use.type);
      pins.delete(use.type);
    }
  }
  await obtainPins(
    context,
    [...pins.values()].filter((pin) => pin !== null),
  );

  const common: SpaceType = {
    name: COMMON_TYPE,
    declared: declaredTypes.get(COMMON_TYPE),
    hasBranch: true,
    archetype: archetypes && COMMON_TYPE,
  };
  const types = new Map([[COMMON_TYPE, common]]);
  const define = (name: string): SpaceType => {
    const known = types.get(name);
    if (known) return known;
    const declared = declaredTypes.get(name);
    const parent = define(declared?.extends ?? COMMON_TYPE);
    const pin = pins.get(name) ?? undefined;
    const hasBranch = pin !== undefined || declared !== undefined || hasOwnChanges(context, name);
    const type = {
      name,
      parent,
      pin,
      declared,
      hasBranch,
      archetype: archetypes?.includes(name) ? name : parent.archetype,
    };
    types.set(name, type);
    return type;
  };
  for (const name of used) define(name);
  return { types, pins: Object.fromEntries(pins), mainIsShared: !archetypes, missingTypes };
}
