import { isUtf8 } from "node:buffer";
import { join } from "node:path";
import { hostedRepository } from "../common/repository.js";
import type { Entry } from "../generated/plan.js";
import { exists } from "../host/files.js";
import { CAPABILITY_FOLDERS, RUNTIME } from "../host/home.js";
import type { Ontology, Space } from "../manifest/model.js";
import { prepareAdditions } from "../ontology/additions.js";
import { readBlueprint } from "../ontology/archetypes.js";
import { typeBranch } from "../ontology/branches.js";
import { type Checkout, forecastCheckout, heldBack } from "../ontology/checkout.js";
import { trackedBranches } from "../ontology/clone.js";
import type { OntologyForecast } from "../ontology/forecast.js";
import { forecastLayer, type Layer } from "../ontology/layer.js";
import { predictMerge } from "../ontology/merge.js";
import { type Selection, select } from "../ontology/selection.js";
import { loadSkeleton, type Skeleton } from "../ontology/skeleton.js";
import { renderTemplate, type TemplateValues } from "../structure/template.js";
import type { Site, WorktreeState } from "./site.js";
import { heldSpace, type Survey } from "./survey.js";

/** What the resources of one space share. */
export interface SpaceSubject {
  survey: Survey;
  space: Space;
  ontology: OntologyForecast;
  site: Site;
  layer: Layer;
  /** Absent while the layer is hindered: the space then stays as it is. */
  selection?: Selection;
  checkout: Checkout;
  skeleton: Skeleton;
  /** What wopal last left at each path. */
  written: Map<string, Entry>;
  /** Nothing of the space is there yet. */
  isNew: boolean;
}

/** The tip of a new space's branch on the fork, where another machine pushed it. */
async function forkedBranch(
  { ontology, store, history, placeOf }: OntologyForecast,
  branch: string,
): Promise<string | undefined> {
  const tip = ontology.fork && (await store.cache.fetch(ontology.fork, placeOf("fork"))).branches.get(branch);
  if (tip) await history.load([tip]);
  return tip;
}

/** What a space takes from its layer. A selection that would drop the user's work holds the layer back too. */
async function furnish(
  ontology: OntologyForecast,
  space: Space,
  worktree: WorktreeState,
  layer: Layer,
): Promise<Pick<SpaceSubject, "layer" | "selection" | "checkout" | "skeleton">> {
  const blueprint = await readBlueprint(ontology, layer.baseline.tree, ontology.types.get(space.type)?.archetype);
  const isLeftAlone = layer.hindrance !== undefined && worktree.kind === "attached";
  const selection = isLeftAlone ? undefined : await select(ontology, space, layer, blueprint);
  const admin = worktree.kind === "attached" ? worktree.admin : undefined;
  const checkout = await forecastCheckout(ontology, layer, selection, admin);
  if (checkout.hindrance) return furnish(ontology, space, worktree, heldBack(ontology, layer, checkout.hindrance));
  return { layer, selection, checkout, skeleton: await loadSkeleton(ontology, layer, blueprint.skeleton) };
}

/** What resources will look up. Asked for beside the skeleton, it needs no git process of its own. */
function readAhead({ store, main }: OntologyForecast, layer: Layer): Promise<unknown> {
  const paths = [...CAPABILITY_FOLDERS, ".env", ".env.example"];
  return Promise.all([main, layer].flatMap(({ tree }) => paths.map((path) => store.read(`${tree}:${path}`))));
}

/** A registry that names a type which the clone never had is stale, and tells nothing of what a space was made from. */
function knowsType({ clone, ontology }: OntologyForecast, type: string): boolean {
  return clone.branches.has(typeBranch(type)) || trackedBranches(clone, ontology.source).has(typeBranch(type));
}

/** What a space checks out once a person has merged in the baseline that conflicts with it. */
export async function forecastMerge(subject: SpaceSubject, incoming: string): Promise<SpaceSubject> {
  const { ontology, space, site, layer } = subject;
  const { store, history } = ontology;
  const { tree } = await predictMerge(store, history, layer.tip, incoming);
  const baseline = { ...layer.baseline, commit: incoming, tree: history.get(incoming).tree };
  const merged = { ...layer, tip: incoming, tree, baseline, hindrance: undefined };
  return { ...subject, ...(await furnish(ontology, space, site.worktree, merged)) };
}

export async function forecastSpace(
  survey: Survey,
  space: Space,
  ontology: OntologyForecast,
  site: Site,
): Promise<SpaceSubject> {
  const { branch, formerBranch, formerName = space.name, worktree } = site;
  const before = ontology.clone.branches.get(formerBranch ?? branch);
  const status = worktree.kind === "attached" ? worktree.status : undefined;
  const registeredType = survey.registry.spaces.get(formerName)?.type ?? space.type;
  const layer = await forecastLayer(ontology, {
    branch,
    parent: ontology.layers.get(space.type),
    additions: await prepareAdditions(ontology, space, ["spaces", space.name], { branch, before }),
    before,
    start: before ? undefined : await forkedBranch(ontology, branch),
    checkout: status && formerBranch && status.branch === formerBranch ? { ...status, branch } : status,
    redeclared: registeredType !== space.type && knowsType(ontology, registeredType),
  });
  const [furnished] = await Promise.all([furnish(ontology, space, worktree, layer), readAhead(ontology, layer)]);
  return {
    ...{ survey, space, ontology, site, ...furnished },
    written: new Map(Object.entries(heldSpace(survey, space.name, formerName)?.written ?? {})),
    isNew: worktree.kind === "absent" && !exists(join(site.root, RUNTIME)),
  };
}

function repositoryName({ name, source }: Ontology): string {
  return hostedRepository(source.url)?.path ?? name;
}

export function templateValues({ space, ontology }: SpaceSubject): TemplateValues {
  const ontologyRepo = repositoryName(ontology.ontology);
  return { spaceName: space.name, spaceRoot: space.path, ontologyRepo, ontologyName: ontologyRepo.replace(/.*\//, "") };
}

export function render(subject: SpaceSubject, template: Buffer): Buffer {
  return isUtf8(template) ? Buffer.from(renderTemplate(template.toString(), templateValues(subject))) : template;
}
