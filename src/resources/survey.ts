import type { Lock } from "../generated/lock.js";
import type { PlanScope } from "../generated/plan.js";
import type { Holding, State } from "../generated/state.js";
import { exists } from "../host/files.js";
import { type Registry, readRegistry } from "../host/registry.js";
import { readState } from "../host/state.js";
import { readLock } from "../manifest/lock.js";
import type { Manifest } from "../manifest/model.js";
import type { PendingEdit } from "../manifest/revise.js";
import type { Wishes } from "../ontology/workshop.js";
import { groupIds } from "./ids.js";

/** What a command asks of a plan, beyond making the machine equal to the manifest. */
export interface PlanRequest extends Wishes {
  scope: PlanScope;
  /** Ontologies to cover although `scope.spaces` has no space of theirs. */
  ontologies?: string[];
  /** Include the text of each file that a layer's move changes. */
  diffs?: boolean;
  /** From `reviseManifest`, which also gives the manifest to plan from. */
  manifestEdit?: PendingEdit;
}

export interface ForeignHolding extends Holding {
  manifest: string;
}

/** What every resource may know: the declaration, and what is on record in the home. */
export interface Survey {
  manifest: Manifest;
  request: PlanRequest;
  lock: Lock;
  registry: Registry;
  /** What this manifest declared at its last apply, by id. */
  holdings: Map<string, Holding>;
  /** What other manifests of this home hold. */
  foreign: Map<string, ForeignHolding>;
  /** What manifests that were moved or deleted held. It passes to one that declares the same. */
  orphaned: Map<string, ForeignHolding>;
}

function holdingsOf(state: State, manifests: string[]): Map<string, ForeignHolding> {
  return new Map(
    manifests.flatMap((manifest) =>
      Object.entries(state.manifests[manifest]?.holdings ?? {}).map(
        ([id, holding]) => [id, { ...holding, manifest }] as const,
      ),
    ),
  );
}

export function takeSurvey(manifest: Manifest, request: PlanRequest): Survey {
  const state = readState(manifest.home);
  const others = Object.keys(state.manifests).filter((path) => path !== manifest.path);
  return {
    manifest,
    request,
    lock: readLock(manifest.lockPath),
    registry: readRegistry(manifest.home),
    holdings: holdingsOf(state, [manifest.path]),
    foreign: holdingsOf(state, others.filter(exists)),
    orphaned: holdingsOf(
      state,
      others.filter((path) => !exists(path)),
    ),
  };
}

/** What is on record of a space. A rename that was cut short may have reached the state or not. */
export function heldSpace(survey: Survey, name: string, formerName = name): Holding | undefined {
  return heldAs(survey, groupIds.space(formerName)) ?? heldAs(survey, groupIds.space(name));
}

/** What is on record of something that the manifest declares. */
export function heldAs(survey: Survey, id: string): Holding | undefined {
  return survey.holdings.get(id) ?? survey.orphaned.get(id);
}
