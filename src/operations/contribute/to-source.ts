import { WopalError } from "../../common/errors.js";
import { listed, shellWord } from "../../common/text.js";
import { change, draftsIn, idsIn, notice, type PlanItem } from "../../core/plan.js";
import { isWithin, realPath } from "../../host/paths.js";
import { typeBranch, typesAmong } from "../../layers/branches.js";
import { chainOf, type Layer } from "../../layers/layer.js";
import { isAddition, ownChanges } from "../../layers/own-changes.js";
import { COMMON_TYPE, type Manifest, type Space } from "../../manifest/model.js";
import { chosenSpace, soleOntology } from "../../manifest/select.js";
import type { Section } from "../../planner/sections.js";
import { promote } from "./promote.js";
import { type Push, planPush, requireSource } from "./push.js";
import {
  type ContributeOptions,
  type ContributionPlan,
  planOnly,
  type SourceLayer,
  spaceSourceLayer,
  typeSourceLayer,
} from "./source-layer.js";

export type SourceContribution = ContributionPlan & Omit<Push, "items">;

/** The nearest layer below a space that the source publishes. */
function publishedBelow(layer: Layer): Layer {
  return chainOf(layer.parent).find(({ pin, parent }) => pin || !parent) as Layer;
}

/** A space's commits may be private, so they are offered, and sent only when the space is named. */
async function offers(from: SourceLayer, options: ContributeOptions): Promise<PlanItem[]> {
  const { store } = from.ontology;
  const spaces = [...(from.spaces ?? [])].filter(([, layer]) => publishedBelow(layer) === from.layer);
  const notices = spaces.map(async ([name, layer]) => {
    const { chosen } = await ownChanges(store, layer, options, [await isAddition(store, layer)]);
    if (chosen.length === 0) return [];
    const summary = `space ${name} has commits that ${from.layer.branch} lacks: ${listed(chosen.map(({ path }) => path))}`;
    const next = `To send them, run \`wopal ontology contribute --space ${shellWord(name)}\`.`;
    return [notice(`space:${name}`, summary, next)];
  });
  return (await Promise.all(notices)).flat();
}

async function fromType(
  manifest: Manifest,
  name: string | undefined,
  type: string,
  options: ContributeOptions,
): Promise<SourceContribution> {
  const ontology = soleOntology(manifest, name);
  requireSource(ontology, manifest);
  const from = await typeSourceLayer(manifest, ontology, type);
  const [{ items, ...push }, offered] = await Promise.all([planPush(from, type, options), offers(from, options)]);
  const isContradicted = (item: PlanItem): boolean =>
    offered.length > 0 && "notice" in item && item.notice.key === "nothing";
  return { ...planOnly(from, [...items.filter((item) => !isContradicted(item)), ...offered]), ...push };
}

function receiverOf({ layer, group }: SourceLayer, type: string | undefined): Layer {
  if (type === undefined) return publishedBelow(layer);
  const receiver = chainOf(layer.parent).find(({ branch }) => branch === typeBranch(type));
  if (receiver) return receiver;
  throw new WopalError("USAGE", {
    cause: `space ${group.name} is not built on ${typeBranch(type)}`,
    next: `Leave out --type: its changes then go to ${publishedBelow(layer).branch}.`,
  });
}

/** Moves a space's commits into a published layer, and sends that layer's own changes, in one plan. */
async function fromSpace(
  manifest: Manifest,
  space: Space,
  wanted: string | undefined,
  options: ContributeOptions,
): Promise<SourceContribution> {
  requireSource(soleOntology(manifest, space.ontology), manifest);
  const from = await spaceSourceLayer(manifest, space);
  const receiver = receiverOf(from, wanted);
  const [type = COMMON_TYPE] = typesAmong([receiver.branch]);
  let push: Push | undefined;
  const followedBy = async ({ ontology, group, items }: Section): Promise<PlanItem[]> => {
    const layer = ontology?.layers.get(type);
    if (!ontology || !layer || layer.blocker) return [];
    push = await planPush({ ontology, layer, group, scope: from.scope }, type, options);
    const moved = idsIn(group.id, items).filter((_, index) => draftsIn(items)[index]?.target === receiver.branch);
    return push.items.map((item) =>
      "change" in item ? change({ ...item.change, dependsOn: [...moved, ...(item.change.dependsOn ?? [])] }) : item,
    );
  };
  const promotion = await promote(from, receiver, options, { followedBy });
  return { ...promotion, ...push };
}

/** The plan of `ontology contribute`. */
export function planSourceContribution(
  manifest: Manifest,
  { ontology, type, space: name }: { ontology?: string; type?: string; space?: string },
  options: ContributeOptions,
): Promise<SourceContribution> {
  if (name === undefined && type !== undefined) return fromType(manifest, ontology, type, options);
  if (name === undefined && !manifest.spaces.some(({ path }) => isWithin(path, realPath(".")))) {
    throw new WopalError("USAGE", {
      cause: "the working directory is in no declared space",
      next: "Say whose changes to send, with --space NAME or --type TYPE.",
    });
  }
  const space = chosenSpace(manifest, name);
  if (ontology === undefined || ontology === space.ontology) return fromSpace(manifest, space, type, options);
  throw new WopalError("USAGE", {
    cause: `space ${space.name} uses the ontology "${space.ontology}", not "${ontology}"`,
    next: "Leave out the ontology's name.",
  });
}
