import { basename } from "node:path";
import type { Group } from "../generated/plan.js";
import { exists } from "../host/files.js";
import { WORKTREE } from "../host/home.js";
import { displayPath } from "../host/paths.js";
import type { Ontology, Space } from "../manifest/model.js";
import { MAIN } from "../ontology/branches.js";
import type { Cache } from "../ontology/cache.js";
import { forecastOntology, type OntologyForecast } from "../ontology/forecast.js";
import { openWorkshop } from "../ontology/workshop.js";
import { BASE, baseOntology } from "../resources/base.js";
import { blocked, draftsIn, type Finding, idsIn } from "../resources/finding.js";
import { hinderedChange } from "../resources/hindered.js";
import { changeId, groupIds, layerChangeId } from "../resources/ids.js";
import { homeResources, manifestResources, ontologyResources, spaceResources } from "../resources/index.js";
import type { ManifestSubject } from "../resources/manifest.js";
import type { Neighbours } from "../resources/neighbours.js";
import { unusableClone } from "../resources/ontology.js";
import type { Resource } from "../resources/resource.js";
import { locateSpace } from "../resources/site.js";
import { forecastSpace, type SpaceSubject } from "../resources/space.js";
import { ROOT } from "../resources/spot.js";
import { formerRepos } from "../resources/structure.js";
import { heldAs, type Survey } from "../resources/survey.js";
import type { LedgerEntry } from "./ledger.js";

/** One group of a plan, with all that its resources found. */
export interface Section {
  group: Group;
  findings: Finding[];
  ledger?: Omit<LedgerEntry, "claims">;
  ontology?: OntologyForecast;
  space?: SpaceSubject;
}

async function inspect<Subject>(resources: Resource<Subject>[], subject: Subject): Promise<Finding[]> {
  return (await Promise.all(resources.map((resource) => resource(subject)))).flat();
}

export function ontologyGroup({ name, source }: Ontology): Group {
  return { id: groupIds.ontology(name), kind: "ontology", name, detail: source.label };
}

export function spaceGroup({ name, path }: Pick<Space, "name" | "path">): Group {
  return { id: groupIds.space(name), kind: "space", name, detail: displayPath(path) };
}

export async function ontologySection(
  survey: Survey,
  declared: Ontology,
  spaces: Space[],
  cache: Cache,
): Promise<Section> {
  const { manifest, lock, request } = survey;
  const { name, source } = declared;
  const group = ontologyGroup(declared);
  const workshop = await openWorkshop({ manifest, lock, wishes: request }, declared, cache);
  const refused = unusableClone(survey, workshop);
  if (refused) return { group, findings: [refused] };

  const ontology = await forecastOntology(workshop, spaces);
  const requires = ontology.clone.state === "absent" ? [layerChangeId(name, MAIN)] : [];
  return {
    group,
    ontology,
    findings: await inspect(ontologyResources, { ...ontology, survey }),
    ledger: { id: group.id, holding: { source: source.url, written: {} }, root: manifest.home, requires },
  };
}

export async function spaceSection(
  survey: Survey,
  declared: Space,
  ontology: OntologyForecast | undefined,
  neighbours: Neighbours,
): Promise<Section> {
  const group = spaceGroup(declared);
  const stopped = (summary: string, next: string): Section => ({ group, findings: [blocked(WORKTREE, summary, next)] });
  if (!ontology) return stopped(`waits for ontology ${declared.ontology}, which is blocked`, "Clear that block first.");
  const site = await locateSpace(survey, declared, ontology.clone, neighbours);
  if ("summary" in site) return stopped(site.summary, site.next);

  const space = await forecastSpace(survey, declared, ontology, site);
  const { layer, written } = space;
  // A new space is not begun on a type that cannot move.
  if (layer.hindrance?.kind === "below" && !layer.before)
    return { group, findings: [hinderedChange(WORKTREE, layer, layer.hindrance, "")] };

  const holding = {
    path: declared.path,
    ontology: declared.ontology,
    branch: site.branch,
    repos: declared.repos.map(({ path }) => path),
    written: Object.fromEntries(written),
  };
  const formerId = groupIds.space(site.formerName ?? declared.name);
  // A folder that wopal makes is on record as soon as it is there.
  const requires = exists(site.root) ? [changeId(group.id, ROOT)] : [];
  const ledger = { id: group.id, formerId, holding, root: declared.path, requires, formerRepos: formerRepos(space) };
  return { group, space, findings: await inspect(spaceResources, space), ledger };
}

export async function homeSection(subject: ManifestSubject): Promise<Section> {
  const { home } = subject.survey.manifest;
  const group: Group = { id: groupIds.home, kind: "home", name: basename(home), detail: displayPath(home) };
  const findings = await inspect(homeResources, subject);
  const base = baseOntology(subject);
  if (base === undefined) return { group, findings };
  const holding = base
    ? { ontology: base.ontology.name, written: heldAs(subject.survey, BASE)?.written ?? {} }
    : undefined;
  const requires = base ? [] : idsIn(group.id, draftsIn(findings));
  return { group, findings, ledger: { id: BASE, holding, root: home, requires } };
}

export async function manifestSection(subject: ManifestSubject): Promise<Section> {
  const { path } = subject.survey.manifest;
  const group: Group = { id: groupIds.manifest, kind: "manifest", name: basename(path), detail: displayPath(path) };
  return { group, findings: await inspect(manifestResources, subject) };
}

/** The scheduled check. With none declared here and none on record, no scheduler is asked or even loaded. */
export async function driftSection(survey: Survey): Promise<Section[]> {
  const { manifest, request, holdings } = survey;
  const group: Group = { id: groupIds.drift, kind: "drift", name: "drift", detail: "the scheduled check" };
  if (request.scope.spaces) return [];
  if (!holdings.has(group.id)) {
    if (!manifest.drift) return [];
    if (manifest.drift.skipped) return [{ group: { ...group, skipped: true }, findings: [] }];
  }
  const { findings, job } = await (await import("../resources/drift.js")).driftJob(survey);
  const requires = idsIn(group.id, draftsIn(findings));
  const holding = job && { job, written: {} };
  return [{ group, findings, ledger: { id: group.id, holding, root: manifest.home, requires } }];
}
