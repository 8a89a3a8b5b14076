import type { Lock } from "../generated/lock.js";
import type { PlanScope } from "../generated/plan.js";
import type { ResourceState, State } from "../generated/state.js";
import { type Registry, readRegistry } from "../home/registry.js";
import { readState } from "../home/state.js";
import { mayExist } from "../host/files.js";
import type { PlanOptions } from "../layers/context.js";
import type { PlannedOntology } from "../layers/ontology.js";
import { readPins } from "../manifest/local-lock.js";
import type { Manifest } from "../manifest/model.js";
import type { PendingEdit } from "../manifest/revise.js";
import { groupIds } from "./ids.js";

/** What a command asks of a plan, beyond making the machine equal to the manifest. */
export interface PlanRequest extends PlanOptions {
  scope: PlanScope;
  /** Ontologies to cover although `scope.spaces` has no space of theirs. */
  ontologies?: string[];
  /** Include the text of each file that a layer's move changes. */
  diffs?: boolean;
  /** Record changed templates of edited seeds as seen. */
  dismissTemplates?: boolean;
  /** A space that is no longer declared, to prune although `scope.spaces` leaves the others alone. */
  removed?: string;
  /** From `reviseManifest`, which also gives the manifest to plan from. */
  manifestEdit?: PendingEdit;
}

export interface ForeignState extends ResourceState {
  manifest: string;
}

/** What every resource may know: the declaration, and what is on record in the home. */
export interface PlanContext {
  manifest: Manifest;
  request: PlanRequest;
  lock: Lock;
  registry: Registry;
  /** What this manifest declared at its last apply, by id. */
  states: Map<string, ResourceState>;
  /** What other manifests of this home hold. */
  foreign: Map<string, ForeignState>;
  /** What is on record of manifests that were moved or deleted. It passes to one that declares the same. */
  orphaned: Map<string, ForeignState>;
  /** The ontology that is the base after the plan. It is known once the ontologies are planned. */
  base?: PlannedOntology;
}

function statesOf(state: State, manifests: string[]): Map<string, ForeignState> {
  return new Map(
    manifests.flatMap((manifest) =>
      Object.entries(state.manifests[manifest]?.holdings ?? {}).map(
        ([id, holding]) => [id, { ...holding, manifest }] as const,
      ),
    ),
  );
}

export function readPlanContext(manifest: Manifest, request: PlanRequest): PlanContext {
  const state = readState(manifest.home);
  const others = Object.keys(state.manifests).filter((path) => path !== manifest.path);
  return {
    manifest,
    request,
    lock: readPins(manifest),
    registry: readRegistry(manifest.home),
    states: statesOf(state, [manifest.path]),
    foreign: statesOf(state, others.filter(mayExist)),
    orphaned: statesOf(
      state,
      others.filter((path) => !mayExist(path)),
    ),
  };
}

/** What is on record of a space. A rename that was cut short may have reached the state or not. */
export function recordedSpace(context: PlanContext, name: string, formerName = name): ResourceState | undefined {
  return recordedState(context, groupIds.space(formerName)) ?? recordedState(context, groupIds.space(name));
}

/** What is on record of something that the manifest declares. */
export function recordedState(context: PlanContext, id: string): ResourceState | undefined {
  return context.states.get(id) ?? context.orphaned.get(id);
}
