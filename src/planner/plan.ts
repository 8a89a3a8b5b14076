import { change, changeId, draftsIn, type Finding, notice } from "../core/plan.js";
import { activeWriter, unfinishedRun } from "../core/recover.js";
import type { GroupUpdate } from "../core/state-update.js";
import type { Change, Group, Notice, Plan } from "../generated/plan.js";
import { Cache } from "../git/cache.js";
import { homeLayout } from "../home/layout.js";
import type { Manifest } from "../manifest/model.js";
import { declaredSpace } from "../manifest/select.js";
import { type PlanRequest, readPlanContext } from "../resources/context.js";
import { MANIFEST_CHANGE } from "../resources/ids.js";
import { overlayChanges } from "../resources/manifest/files.js";
import { indexSpaces } from "../resources/space/location.js";
import {
  driftSection,
  homeSection,
  manifestSection,
  ontologyGroup,
  ontologySection,
  type Section,
  spaceGroup,
  spaceSection,
} from "./sections.js";
import { undeclaredSections } from "./undeclared.js";

/** A plan, and what was learnt in making it. */
export interface Planned {
  plan: Plan;
  sections: Section[];
  /** For the state, once the plan has been applied. */
  ledger: GroupUpdate[];
}

function skipped(group: Group): Section {
  return { group: { ...group, skipped: true }, findings: [] };
}

/** Until an interrupted run is cleared, its leftovers can look like the user's edits. */
async function unfinishedWork(home: string): Promise<Finding[]> {
  const run = unfinishedRun(home);
  if (!run) return [];
  const writer = await activeWriter(home);
  if (writer) return [notice("run", `${writer} is applying changes now`)];
  return [
    change({
      key: "run",
      target: `run ${run.id}`,
      action: "update",
      summary: "was interrupted: apply clears what it left half made, then plans again",
    }),
  ];
}

function changesOf({ group, findings }: Section): Change[] {
  return draftsIn(findings).map(({ key, dependsOn = [], steps = [], ...rest }) => ({
    id: changeId(group.id, key ?? rest.target),
    group: group.id,
    ...rest,
    dependsOn,
    steps,
  }));
}

function noticesOf({ group, findings }: Section): Notice[] {
  return findings.flatMap((found) => {
    if (!("notice" in found)) return [];
    const { key, ...rest } = found.notice;
    return { id: changeId(group.id, key), group: group.id, ...rest };
  });
}

/** Makes one plan of what resources found. */
export function assemble(about: Pick<Plan, "manifest" | "home" | "scope">, sections: Section[]): Planned {
  const groups = sections.map(({ group }) => group);
  const plan: Plan = {
    version: 1,
    ...about,
    groups,
    changes: sections.flatMap(changesOf),
    notices: sections.flatMap(noticesOf),
  };
  const ledger = sections.flatMap(({ ledger: entry, findings }) =>
    entry ? { ...entry, claims: findings.flatMap((found) => ("claim" in found ? found.claim : [])) } : [],
  );
  return { plan, sections, ledger };
}

/** A plan that edits overlays or the manifest follows from those edits, so nothing else happens if one is refused. */
function awaitEdits({ changes }: Plan, request: PlanRequest): void {
  const edits = [...overlayChanges(request), ...(request.manifestEdit ? [MANIFEST_CHANGE] : [])];
  for (const later of changes) if (!edits.includes(later.id)) later.dependsOn = [...edits, ...later.dependsOn];
}

/** Compares a manifest with the machine. It writes only to the home's cache. */
export async function makePlan(manifest: Manifest, request: PlanRequest): Promise<Planned> {
  const context = readPlanContext(manifest, request);
  const chosen = request.scope.spaces?.map((name) => declaredSpace(manifest, name));
  const spaces = chosen ? manifest.spaces.filter((space) => chosen.includes(space)) : manifest.spaces;
  const ontologies = manifest.ontologies.filter(
    ({ name }) =>
      !chosen ||
      request.ontologies?.includes(name) ||
      chosen.some((space) => space.ontology === name && !space.skipped),
  );

  const cache = await Cache.open(homeLayout.cache(manifest.home));
  const ontologySections = await Promise.all(
    ontologies.map((ontology) => {
      const users = spaces.filter((space) => space.ontology === ontology.name && !space.skipped);
      return ontology.skipped ? skipped(ontologyGroup(ontology)) : ontologySection(context, ontology, users, cache);
    }),
  );
  const plannedOntologies = ontologySections.flatMap(({ ontology }) => ontology ?? []);

  const index = indexSpaces(context);
  const spaceSections = await Promise.all(
    spaces.map((space) => {
      const planned = plannedOntologies.find(({ ontology }) => ontology.name === space.ontology);
      return space.skipped ? skipped(spaceGroup(space)) : spaceSection(context, space, planned, index);
    }),
  );

  const undeclared = await undeclaredSections(context);
  const subject = {
    context,
    ontologies: plannedOntologies,
    spaces: spaceSections.flatMap(({ space }) => space ?? []),
    released: undeclared.flatMap(({ ledger }) => ledger?.id ?? []),
  };
  const home = await homeSection(subject);
  home.findings.unshift(...(await unfinishedWork(manifest.home)));
  const about = {
    manifest: manifest.path,
    home: manifest.home,
    scope: { ...request.scope, profile: manifest.profile },
  };
  const sections = [await manifestSection(subject), ...ontologySections, home, ...spaceSections, ...undeclared];
  const planned = assemble(about, [...sections, ...(await driftSection(context))]);
  awaitEdits(planned.plan, request);
  return planned;
}
