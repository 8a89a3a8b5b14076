import { parseReference } from "../../capabilities/references.js";
import { listed } from "../../common/text.js";
import { notice } from "../../core/plan.js";
import type { Resource } from "../../core/resource.js";
import { typesWith } from "../../layers/selection.js";
import type { OntologySubject } from "./layers.js";

/** A mistyped item would protect nothing. It is no error, since a rollback may take a protected capability away. */
export const unmatchedProtection: Resource<OntologySubject> = async (subject) => {
  const matched = [...subject.layers.values()].flatMap(({ protection }) => protection?.items ?? []);
  const unmatched: string[] = [];
  for (const item of subject.ontology.protect.filter((candidate) => !matched.includes(candidate)))
    if ((await typesWith(subject, parseReference(item), "published")).length === 0) unmatched.push(item);
  if (unmatched.length === 0) return [];
  const summary = `\`protect\` names ${listed(unmatched, 10)}, which the source does not have`;
  return [notice("protect", summary, `Check the spelling at ${subject.placeOf("protect")}.`)];
};
