import { WopalError } from "../common/errors.js";
import { chainOf, type Layer } from "../layers/layer.js";
import type { Manifest } from "../manifest/model.js";
import { type OntologyStatus, ontologyStatus } from "../operations/status.js";
import { makePlan, type Planned } from "../planner/plan.js";
import { groupIds } from "../resources/ids.js";
import { whileWorking } from "../ui/terminal.js";

function blockedError({ plan }: Planned, group: string): WopalError {
  const { summary = "it is blocked", next } = plan.changes.find((change) => change.group === group) ?? {};
  return new WopalError("BLOCKED", { place: group.replace(":", " "), cause: summary, next });
}

/** The chains of these ontologies with all their spaces, or the one chain that leads to `space`. */
export async function loadChains(
  manifest: Manifest,
  ontologies: string[],
  options: { space?: string; offline?: boolean },
): Promise<OntologyStatus[]> {
  const { space, offline = false } = options;
  const planned = await whileWorking(
    "Looking",
    makePlan(manifest, { scope: { spaces: space === undefined ? undefined : [space] } }),
  );
  const chains = ontologies.map((name) => {
    const ontology = planned.sections.find(({ group }) => group.id === groupIds.ontology(name))?.ontology;
    if (!ontology) throw blockedError(planned, groupIds.ontology(name));
    const spaces = planned.sections.flatMap((section) => (section.space?.ontology === ontology ? section.space : []));
    if (space !== undefined && spaces.length === 0) throw blockedError(planned, groupIds.space(space));
    const below = space === undefined ? [...ontology.layers.values()] : chainOf(spaces[0]?.layer.parent).reverse();
    const layers = new Map<Layer, string | undefined>([
      ...below.map((layer) => [layer, undefined] as const),
      ...spaces.map((subject) => [subject.layer, subject.space.name] as const),
    ]);
    return ontologyStatus(ontology, layers, offline);
  });
  return whileWorking("Asking the source", Promise.all(chains));
}
