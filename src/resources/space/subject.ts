import { isUtf8 } from "node:buffer";
import { join } from "node:path";
import { isAtOrBelow } from "../../common/paths.js";
import { hostedRepository } from "../../common/source.js";
import type { FileScope } from "../../core/files/inspect.js";
import { trackedBranches } from "../../git/clone.js";
import { predictMerge } from "../../git/merge.js";
import { homeLayout, RUNTIME } from "../../home/layout.js";
import { exists } from "../../host/files.js";
import { realPath } from "../../host/paths.js";
import { prepareAdditions } from "../../layers/additions.js";
import { resolveArchetype } from "../../layers/archetypes.js";
import { typeBranch } from "../../layers/branches.js";
import { type Checkout, leftInPlace, planCheckout } from "../../layers/checkout.js";
import type { Layer, LayerRequest } from "../../layers/layer.js";
import type { PlannedOntology } from "../../layers/ontology.js";
import { planLayer, yieldingFiles } from "../../layers/plan-layer.js";
import { withoutProtectedServers, withoutProtectedSettings } from "../../layers/protect.js";
import { type Selection, select } from "../../layers/selection.js";
import { loadSkeleton, type Skeleton } from "../../layers/skeleton.js";
import type { Ontology, Space } from "../../manifest/model.js";
import { renderTemplate, type TemplateValues } from "../../structure/template.js";
import { type PlanContext, recordedSpace } from "../context.js";
import type { SpaceLocation, WorktreeState } from "./location.js";
import type { RootRepository } from "./repository.js";
import { spaceScope } from "./scope.js";

/** What the resources of one space share. */
export interface SpaceSubject {
  context: PlanContext;
  space: Space;
  ontology: PlannedOntology;
  location: SpaceLocation;
  /** With `repo`: the repository that the root is. */
  repository?: RootRepository;
  /** The folder in the home that `.wopal-space` links to, if it does. */
  runtime?: string;
  layer: Layer;
  /** Absent while the layer is hindered: the space then stays as it is. */
  selection?: Selection;
  checkout: Checkout;
  skeleton: Skeleton;
  files: FileScope;
  /** The servers that the manifest declares for the space, and that `protect` keeps out of `space`. */
  protectedServers: string[];
  /** The same for the keys of its `settings`. */
  protectedSettings: string[];
  /** Nothing of the space is there yet. */
  isNew: boolean;
}

/** The tip of a new space's branch on the fork, where another machine pushed it. */
async function forkedBranch(
  { ontology, store, history, placeOf }: PlannedOntology,
  branch: string,
): Promise<string | undefined> {
  const refs = ontology.fork && (await store.cache.fetch(ontology.fork, placeOf("fork"), (name) => name === branch));
  const tip = refs?.branches.get(branch);
  if (tip) await history.load([tip]);
  return tip;
}

/** What a space takes from its layer. A selection that would drop the user's work holds the layer back too. */
async function planContents(
  ontology: PlannedOntology,
  space: Space,
  worktree: WorktreeState,
  layer: Layer,
): Promise<Pick<SpaceSubject, "layer" | "selection" | "checkout" | "skeleton">> {
  const archetype = await resolveArchetype(ontology, layer.baseline.tree, ontology.types.get(space.type)?.archetype);
  const isLeftAlone = layer.blocker !== undefined && worktree.kind === "attached";
  const selection = isLeftAlone ? undefined : await select(ontology, space, layer, archetype);
  const admin = worktree.kind === "attached" ? worktree.admin : undefined;
  const checkout = await planCheckout(ontology, layer, selection, admin);
  if (checkout.blocker) return planContents(ontology, space, worktree, leftInPlace(ontology, layer, checkout.blocker));
  return { layer, selection, checkout, skeleton: await loadSkeleton(ontology, layer, archetype.skeleton) };
}

/** A registry that names a type which the clone never had is stale, and tells nothing of what a space was made from. */
function knowsType({ clone, ontology }: PlannedOntology, type: string): boolean {
  return clone.branches.has(typeBranch(type)) || trackedBranches(clone, ontology.source).has(typeBranch(type));
}

/** What a space checks out once a person has merged in the baseline that conflicts with it. */
export async function planMerge(subject: SpaceSubject, incoming: string): Promise<SpaceSubject> {
  const { ontology, space, location, layer } = subject;
  const { store, history } = ontology;
  const { tree } = await predictMerge(store, history, layer.tip, incoming);
  const baseline = { ...layer.baseline, commit: incoming, tree: history.get(incoming).tree };
  const merged = { ...layer, tip: incoming, tree, baseline, blocker: undefined };
  return { ...subject, ...(await planContents(ontology, space, location.worktree, merged)) };
}

/** A repository gets only the part of a skeleton that lies in `.wopal-space`, less the files that its clone will bring. */
function skeletonIn({ preview, isTracked }: RootRepository, skeleton: Skeleton): Skeleton {
  const isWanted = (path: string): boolean => isAtOrBelow(RUNTIME, path) && !(preview && isTracked(path));
  const folders = skeleton.folders.filter(({ path }) => isAtOrBelow(RUNTIME, path));
  return {
    ...skeleton,
    files: skeleton.files.filter(({ path }) => isWanted(path)),
    folders: folders.map(({ path, keep }) => ({ path, keep: keep.filter(isWanted) })),
  };
}

export async function planSpace(
  context: PlanContext,
  space: Space,
  ontology: PlannedOntology,
  location: SpaceLocation,
  repository?: RootRepository,
): Promise<SpaceSubject> {
  const { branch, formerBranch, formerName = space.name, worktree } = location;
  const before = ontology.clone.branches.get(formerBranch ?? branch);
  const status = worktree.kind === "attached" ? worktree.status : undefined;
  const registeredType = context.registry.spaces.get(formerName)?.type ?? space.type;
  const request: LayerRequest = {
    branch,
    parent: ontology.layers.get(space.type),
    additions: await prepareAdditions(ontology, space, ["spaces", space.name], { branch, before }),
    before,
    start: before ? undefined : await forkedBranch(ontology, branch),
    checkout: status && formerBranch && status.branch === formerBranch ? { ...status, branch } : status,
    redeclared: registeredType !== space.type && knowsType(ontology, registeredType),
  };
  const layer = await planLayer(ontology, request);
  let contents = await planContents(ontology, space, worktree, layer);
  // What blocks the selection is known only now.
  const yielded = layer.blocker ? [] : yieldingFiles(ontology, branch, contents.layer.blocker);
  if (yielded.length > 0)
    contents = await planContents(ontology, space, worktree, await planLayer(ontology, request, yielded));
  const recorded = recordedSpace(context, space.name, formerName);
  // Without `repo`, a link that wopal made stays: the memory is behind it.
  const isLinked = repository ? repository.isGuest : recorded?.written[RUNTIME]?.kind === "link";
  const runtime = isLinked ? realPath(homeLayout.runtime(context.manifest.home, space.name)) : undefined;
  const { space: allowed, protectedSettings } = withoutProtectedSettings(space, layer.protection);
  return {
    ...{ context, ontology, location, repository, runtime, protectedSettings, ...contents },
    ...withoutProtectedServers(allowed, layer.protection),
    skeleton: repository ? skeletonIn(repository, contents.skeleton) : contents.skeleton,
    files: { ...spaceScope({ ...space, runtime }, recorded), prune: context.request.scope.prune },
    isNew: worktree.kind === "absent" && !exists(join(location.root, RUNTIME)),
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
