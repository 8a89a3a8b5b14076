import type { WopalError } from "../common/errors.js";
import type { AssembledPlan } from "../core/plan.js";
import { assemble, change, notice, type PlanItem } from "../core/plan.js";
import { activeWriter, unfinishedRun } from "../core/recover.js";
import type { Group } from "../generated/plan.js";
import { Cache } from "../git/cache.js";
import { homeLayout } from "../home/layout.js";
import type { Manifest } from "../manifest/model.js";
import { declaredSpace } from "../manifest/select.js";
import { type PlanContext, type PlanRequest, readPlanContext } from "../resources/context.js";
import { baseOntology } from "../resources/home/base.js";
import { indexSpaces } from "../resources/space/location.js";
import { inputErrorOf, orBlocked } from "./failures.js";
import {
  driftSection,
  homeGroup,
  homeSection,
  manifestSection,
  ontologyGroup,
  ontologySection,
  type Section,
  spaceGroup,
  spaceSection,
} from "./sections.js";
import { chainSharedExcludes } from "./shared-excludes.js";
import { undeclaredSections } from "./undeclared.js";

/** A plan, and the sections from which it was assembled. */
export interface Planned extends AssembledPlan {
  sections: Section[];
  context: PlanContext;
  /** A missing or invalid input blocks part of the plan. A command that shows or applies the rest ends with this. */
  error?: WopalError;
}

/** A command's own additions to the sections, before they become a plan. */
export type Revise = (sections: Section[]) => Section[] | Promise<Section[]>;

function skipped(group: Group): Section {
  return { group: { ...group, skipped: true }, items: [] };
}

/** Until an interrupted run is cleared, its leftovers can look like the user's edits. */
async function unfinishedWork(home: string): Promise<PlanItem[]> {
  const run = unfinishedRun(home);
  if (!run) return [];
  const writer = await activeWriter(home);
  if (writer) return [notice("run", `${writer} is applying changes now`)];
  return [
    change({
      key: "run",
      target: `run ${run.id}`,
      action: "update",
      summary: "was interrupted: apply first cleans up its unfinished changes, then plans again",
    }),
  ];
}

/** Compares a manifest with the machine. It writes only to the home's cache. */
export async function makePlan(manifest: Manifest, request: PlanRequest, revise?: Revise): Promise<Planned> {
  const context = readPlanContext(manifest, request);
  const chosen = request.scope.spaces?.map((name) => declaredSpace(manifest, name));
  const spaces = chosen ? manifest.spaces.filter((space) => chosen.includes(space)) : manifest.spaces;
  const ontologies = manifest.ontologies.filter(
    ({ name }) =>
      !chosen ||
      request.ontologies?.includes(name) ||
      // A space leaves out what the agents' user folders get of the base.
      (manifest.base?.ontology === name && manifest.base.targets.length > 0) ||
      chosen.some((space) => space.ontology === name && !space.skipped),
  );

  const index = indexSpaces(
    context,
    spaces.filter(({ skipped }) => !skipped),
  );
  const cache = await Cache.open(homeLayout.cache(manifest.home));
  const ontologySections = await Promise.all(
    ontologies.map((ontology) => {
      const users = spaces.filter((space) => space.ontology === ontology.name && !space.skipped);
      const group = ontologyGroup(ontology);
      return ontology.skipped
        ? skipped(group)
        : orBlocked(group, () => ontologySection(context, ontology, users, cache));
    }),
  );
  const plannedOntologies = ontologySections.flatMap(({ ontology }) => ontology ?? []);
  context.base = baseOntology({ context, ontologies: plannedOntologies, dropped: [] }) ?? undefined;

  const spaceSections = await Promise.all(
    spaces.map((space) => {
      const planned = plannedOntologies.find(({ ontology }) => ontology.name === space.ontology);
      const group = spaceGroup(space);
      return space.skipped ? skipped(group) : orBlocked(group, () => spaceSection(context, space, planned, index));
    }),
  );

  const error = inputErrorOf([...ontologySections, ...spaceSections], request);

  const undeclared = await undeclaredSections(context);
  const overview = {
    context,
    ontologies: plannedOntologies,
    spaces: spaceSections.flatMap(({ space }) => space ?? []),
    dropped: undeclared.flatMap(({ update }) => update?.id ?? []),
  };
  const home = await orBlocked(homeGroup(manifest.home), () => homeSection(overview));
  home.items.unshift(...(await unfinishedWork(manifest.home)));
  const about = {
    manifest: manifest.path,
    home: manifest.home,
    scope: { ...request.scope, profile: manifest.profile },
  };
  const found = [
    await manifestSection(overview),
    ...ontologySections,
    home,
    ...chainSharedExcludes([...spaceSections, ...undeclared]),
    ...(await driftSection(context)),
  ];
  const sections = (await revise?.(found)) ?? found;
  return { ...assemble(about, sections), sections, context, error };
}
