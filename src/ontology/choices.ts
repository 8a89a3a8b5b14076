import { type Problem, WopalError } from "../common/errors.js";
import { didYouMean, listed } from "../common/text.js";
import type { Space } from "../manifest/model.js";
import { typeBranch, typesAmong } from "./branches.js";
import type { OntologyForecast } from "./forecast.js";
import { chainOf, type Layer } from "./layer.js";
import { inventoryOf, parseReference, type Reference } from "./references.js";

/** The types that have what a reference names: those of this plan, and all that the source was last seen to publish. */
async function typesWith(forecast: OntologyForecast, reference: Reference): Promise<string[]> {
  const { ontology, store, layers } = forecast;
  const { branches } = await store.cache.knownRefs(ontology.source);
  const trees = new Map([
    ...typesAmong(branches.keys()).map((type) => [type, branches.get(typeBranch(type)) as string] as const),
    ...[...layers].map(([type, { tree }]) => [type, tree] as const),
  ]);
  const having: string[] = [];
  for (const [type, tree] of trees)
    if ((await inventoryOf(store, tree)).resolve(reference).length > 0) having.push(type);
  return having;
}

async function unmatched(forecast: OntologyForecast, space: Space, layer: Layer, item: string): Promise<Problem> {
  const reference = parseReference(item);
  const owners = await typesWith(forecast, reference);
  if (owners.length > 0) {
    return {
      cause: `type ${space.type} has no ${item}; it is in type ${listed(owners, 20)}`,
      next: "Take it out of this list; to get it, use or extend that type, or copy it into an `overlay`.",
    };
  }
  const names = (await inventoryOf(forecast.store, layer.tree)).names(reference.kind);
  return {
    cause: `${item} matches nothing in ontology "${forecast.ontology.name}"`,
    next: didYouMean(reference.name.replace(/\.md$/, reference.kind === "rule" ? "$&" : ""), names),
  };
}

/** Refuses an `include` or `exclude` that names nothing. */
export async function checkChoices(forecast: OntologyForecast, space: Space, layer: Layer): Promise<void> {
  // What the user has deleted, or a space that is behind has yet to take, is no mistake in the manifest.
  const own = [layer.tree, layer.baseline.tree, (layer.parent ?? layer).tree];
  // The base has main's copy of what the type lacks, and `exclude` hides that too.
  const trees = { include: own, exclude: [...own, ...chainOf(layer).map(({ tree }) => tree)] };
  const isIn = async (candidates: string[], item: string): Promise<boolean> => {
    for (const tree of candidates)
      if ((await inventoryOf(forecast.store, tree)).resolve(parseReference(item)).length > 0) return true;
    return false;
  };

  const problems: Problem[] = [];
  for (const key of ["include", "exclude"] as const) {
    for (const item of space[key]) {
      if (await isIn(trees[key], item)) continue;
      const place = forecast.manifest.placeOf("spaces", space.name, key);
      problems.push({ place, ...(await unmatched(forecast, space, layer, item)) });
    }
  }
  if (problems.length > 0) throw new WopalError("UNKNOWN_CAPABILITY", problems);
}
