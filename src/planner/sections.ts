import { basename, dirname, isAbsolute } from "node:path";
import type { WopalError } from "../common/errors.js";
import { type FileScope, recordsOf } from "../core/files/inspect.js";
import { blocked, changeId, type GroupDraft, idsIn } from "../core/plan.js";
import { runResources } from "../core/resource.js";
import { SimulatedFs } from "../core/simulated-fs.js";
import type { Group } from "../generated/plan.js";
import type { ResourceState } from "../generated/state.js";
import type { Cache } from "../git/cache.js";
import { MAIN } from "../git/run.js";
import { WORKTREE } from "../home/layout.js";
import { exists } from "../host/files.js";
import { displayPath } from "../host/paths.js";
import { openOntology } from "../layers/context.js";
import { type PlannedOntology, planOntology } from "../layers/ontology.js";
import type { Ontology, Space } from "../manifest/model.js";
import { type PlanContext, recordedSpace, recordedState } from "../resources/context.js";
import { BASE, baseOntology } from "../resources/home/base.js";
import { trackedFinder } from "../resources/home/user-plans.js";
import { groupIds, layerChangeId } from "../resources/ids.js";
import { homeResources, manifestResources, ontologyResources, spaceResources } from "../resources/index.js";
import { blockedLayer } from "../resources/layer.js";
import type { ManifestSubject } from "../resources/manifest/files.js";
import { unusableClone } from "../resources/ontology/layers.js";
import { pinDispute } from "../resources/ontology/shared-pins.js";
import { locateSpace, type SpaceIndex } from "../resources/space/location.js";
import { observeRepository } from "../resources/space/repository.js";
import { ROOT } from "../resources/space/scope.js";
import { formerRepos } from "../resources/space/structure.js";
import { planSpace, type SpaceSubject } from "../resources/space/subject.js";
import { readAhead } from "./read-ahead.js";

/** One group of a plan, with what was worked out on the way to it. */
export interface Section extends GroupDraft {
  ontology?: PlannedOntology;
  space?: SpaceSubject;
  /** Why the group could not be planned. */
  failure?: WopalError;
}

type Overview = Omit<ManifestSubject, "files">;

function scopeOf({ id }: Group, root: string, state?: ResourceState): FileScope {
  return { group: id, root, fs: new SimulatedFs(), records: recordsOf(state) };
}

export function ontologyGroup({ name, source }: Ontology): Group {
  return { id: groupIds.ontology(name), kind: "ontology", name, detail: source.label };
}

export function spaceGroup({ name, path }: Pick<Space, "name" | "path">): Group {
  return { id: groupIds.space(name), kind: "space", name, detail: displayPath(path) };
}

export async function ontologySection(
  context: PlanContext,
  declared: Ontology,
  spaces: Space[],
  cache: Cache,
): Promise<Section> {
  const { manifest, lock, request } = context;
  const { name, source } = declared;
  const group = ontologyGroup(declared);
  const opened = await openOntology({ manifest, lock, options: request }, declared, cache);
  const refused = unusableClone(context, opened);
  if (refused) return { group, items: [refused] };

  readAhead(opened, spaces);
  const ontology = await planOntology(opened, spaces);
  const dispute = pinDispute(ontology);
  if (dispute && "change" in dispute) return { group, items: [dispute] };
  const items = await runResources(ontologyResources, {
    ...ontology,
    context,
    files: scopeOf(group, ontology.clone.path),
  });
  const requires = ontology.clone.state === "absent" ? [layerChangeId(name, MAIN)] : [];
  return {
    group,
    ontology,
    items: dispute ? [...items, dispute] : items,
    update: { id: group.id, holding: { source: source.url, written: {} }, root: manifest.home, requires },
  };
}

export async function spaceSection(
  context: PlanContext,
  declared: Space,
  ontology: PlannedOntology | undefined,
  index: SpaceIndex,
): Promise<Section> {
  const group = spaceGroup(declared);
  const stopped = (summary: string, next: string): Section => ({ group, items: [blocked(WORKTREE, summary, next)] });
  if (!ontology) return stopped(`waits for ontology ${declared.ontology}, which is blocked`, "Clear that block first.");
  const missingType = ontology.missingTypes.get(declared.type);
  if (missingType) return stopped(missingType.cause, missingType.next ?? "");
  const location = await locateSpace(context, declared, ontology.clone, index);
  if ("summary" in location) return stopped(location.summary, location.next);

  const repository = declared.repo && (await observeRepository(context, declared, location));
  if (repository && "summary" in repository)
    return { group, items: [blocked("repository", repository.summary, repository.next, ROOT)] };

  const space = await planSpace(context, declared, ontology, location, repository);
  const { layer } = space;
  // A new space is not begun on a type that cannot move.
  if (layer.blocker?.kind === "below" && !layer.before)
    return { group, items: [blockedLayer(WORKTREE, layer, layer.blocker, "")] };

  const { written = {}, ownership } = recordedSpace(context, declared.name, location.formerName) ?? {};
  const holding = {
    path: declared.path,
    ontology: declared.ontology,
    branch: location.branch,
    repos: declared.repos.map(({ path }) => path),
    written,
    ownership,
  };
  const formerId = groupIds.space(location.formerName ?? declared.name);
  // A folder that wopal makes is on record as soon as it is there.
  const requires = exists(location.root) ? [changeId(group.id, ROOT)] : [];
  const update = { id: group.id, formerId, holding, root: declared.path, requires, formerRepos: formerRepos(space) };
  return { group, space, items: await runResources(spaceResources, space), update };
}

export function homeGroup(home: string): Group {
  return { id: groupIds.home, kind: "home", name: basename(home), detail: displayPath(home) };
}

export async function homeSection(overview: Overview): Promise<Section> {
  const { home } = overview.context.manifest;
  const group = homeGroup(home);
  const { written = {}, ownership } = recordedState(overview.context, BASE) ?? {};
  const findTracked = trackedFinder();
  const files: FileScope = {
    ...scopeOf(group, home, { written, ownership }),
    prune: overview.context.request.scope.prune,
    tracked: (_, names) => findTracked(names.filter(isAbsolute)),
  };
  const subject = { ...overview, files };
  const items = await runResources(homeResources, subject);
  const base = baseOntology(subject);
  if (base === undefined) return { group, items };
  const holding = base ? { ontology: base.ontology.name, written, ownership } : undefined;
  const requires = base ? [] : idsIn(group.id, items);
  return { group, items, update: { id: BASE, holding, root: home, requires } };
}

export function manifestGroup(path: string): Group {
  return { id: groupIds.manifest, kind: "manifest", name: basename(path), detail: displayPath(path) };
}

export async function manifestSection(overview: Overview): Promise<Section> {
  const { path } = overview.context.manifest;
  const group = manifestGroup(path);
  return { group, items: await runResources(manifestResources, { ...overview, files: scopeOf(group, dirname(path)) }) };
}

/** The scheduled check. With none declared here and none on record, no scheduler is asked or even loaded. */
export async function driftSection(context: PlanContext): Promise<Section[]> {
  const { manifest, request, states } = context;
  const group: Group = { id: groupIds.drift, kind: "drift", name: "drift", detail: "the scheduled check" };
  if (request.scope.spaces) return [];
  if (!states.has(group.id)) {
    if (!manifest.drift) return [];
    if (manifest.drift.skipped) return [{ group: { ...group, skipped: true }, items: [] }];
  }
  const { items, job } = await (await import("../resources/home/drift.js")).driftJob(context);
  const requires = idsIn(group.id, items);
  const holding = job && { job, written: {} };
  return [{ group, items, update: { id: group.id, holding, root: manifest.home, requires } }];
}
