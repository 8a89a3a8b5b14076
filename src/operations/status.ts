import { capabilityChanges } from "../capabilities/changes.js";
import { hasCode, messageOf, WopalError } from "../common/errors.js";
import { groupBy } from "../common/text.js";
import type { CapabilityChange, Change, Plan } from "../generated/plan.js";
import { MAIN } from "../git/run.js";
import { spaceBranch, typeBranch } from "../layers/branches.js";
import { type Blocker, chainOf, type Layer } from "../layers/layer.js";
import type { PlannedOntology } from "../layers/ontology.js";
import { type MainPin, obtainPins, type PinNotice, pinMain, pinNotices, pinType } from "../layers/pins.js";
import type { Manifest } from "../manifest/model.js";
import type { Planned } from "../planner/plan.js";
import { groupIds } from "../resources/ids.js";
import { uncommittedFiles } from "../resources/layer.js";

/** The changes that count as drift, in `check` and in every status. A refresh after the user's own edits is none. */
export function dueChanges({ changes }: Pick<Plan, "changes">): Change[] {
  return changes.filter(({ refresh }) => !refresh);
}

function stateOf(due: Change[], isNew = false): "in-sync" | "drift" | "blocked" | "missing" {
  if (due.some(({ action }) => action === "blocked")) return "blocked";
  return due.length === 0 ? "in-sync" : isNew ? "missing" : "drift";
}

function dueByGroup(plan: Plan): Map<string | undefined, Change[]> {
  return new Map(groupBy(dueChanges(plan), ({ group }) => group).map((due) => [due[0].group, due]));
}

/** One space's row in `wopal status`. */
export interface SpaceStatus {
  name: string;
  path: string;
  ontology: string;
  type: string;
  branch?: string;
  state: "in-sync" | "drift" | "blocked" | "missing" | "skipped";
  /** How many changes the plan has for it. */
  changes: number;
  ownCommits: number;
  uncommitted: number;
}

export function spaceStatuses({ spaces }: Manifest, { plan, sections }: Planned): SpaceStatus[] {
  const dueIn = dueByGroup(plan);
  const byId = new Map(sections.map((section) => [section.group.id, section]));
  return spaces.map(({ name, path, ontology, type, skipped }): SpaceStatus => {
    const section = byId.get(groupIds.space(name));
    const due = dueIn.get(groupIds.space(name)) ?? [];
    const layer = section?.space?.layer;
    return {
      ...{ name, path, ontology, type },
      branch: layer?.branch,
      state: skipped ? "skipped" : stateOf(due, section?.space?.isNew),
      changes: due.length,
      ownCommits: layer?.ownCommits.length ?? 0,
      uncommitted: layer ? uncommittedFiles(layer).length : 0,
    };
  });
}

/** What the source has that the pin lacks. */
interface PendingUpdate {
  commit: string;
  commits: number;
  capabilities: CapabilityChange[];
}

/** One layer, as the plan sees it. */
export interface LayerStatus {
  branch: string;
  parent?: string;
  space?: string;
  pin?: string;
  state: "in-sync" | "due" | "missing" | "blocked";
  /** How many changes the plan has for it. A space's layer counts all of that space's, as `wopal status` does. */
  changes: number;
  /** The kind of its blocker. The key is part of the JSON output. */
  hindrance?: Blocker["kind"];
  waiting?: PendingUpdate;
  /** The source no longer has the branch that the pin came from. */
  withdrawn?: boolean;
  ownCommits: { commit: string; subject: string }[];
  /** Files that those commits leave different from the baseline. */
  ownFiles: string[];
  uncommitted: string[];
  /** For a type: files of main that it has in another version, so that main's does not reach its spaces. */
  shadows: string[];
}

/** An ontology from its source down to its spaces. */
export interface OntologyStatus {
  name: string;
  source: string;
  path: string;
  /** `fork` if the manifest declares one. */
  mode: "clone" | "fork";
  /** The `ref` or `version` that the pins follow. */
  follows?: string;
  upstream: "checked" | "unchecked" | "unreachable";
  upstreamError?: string;
  /** What the source has published, and an update would not bring. */
  notices?: PinNotice[];
  layers: LayerStatus[];
}

/** By branch, what `ontology update` would pin; and what it would say of tags. */
async function newestPins(planned: PlannedOntology): Promise<[Map<string, string>, PinNotice[]]> {
  const updating = { ...planned, options: { update: [planned.ontology.name] } };
  const main: MainPin = await pinMain(updating);
  await obtainPins(updating, [main.pin.commit]);
  const pins = new Map([[MAIN, main.pin.commit]]);
  for (const type of Object.keys(planned.pin.types)) {
    const pin = await pinType(updating, main, type);
    if (pin) pins.set(typeBranch(type), pin);
  }
  await obtainPins(updating, [...pins.values()]);
  const types = Object.keys(planned.pin.types).map((type) => [type, pins.get(typeBranch(type)) ?? null]);
  return [pins, await pinNotices(updating, main, Object.fromEntries(types))];
}

async function pendingUpdate(
  { store, history }: PlannedOntology,
  pin?: string,
  newest?: string,
): Promise<PendingUpdate | undefined> {
  if (!pin || !newest || pin === newest) return undefined;
  const capabilities = await capabilityChanges(store, history.get(pin).tree, history.get(newest).tree);
  return { commit: newest, commits: history.since(pin, newest).length, capabilities };
}

/** A layer to describe. A space that could not be planned has no `layer`. */
interface ShownLayer extends Pick<LayerStatus, "branch" | "parent" | "space"> {
  layer?: Layer;
  due: Change[];
  isNew?: boolean;
}

async function layerStatus(
  planned: PlannedOntology,
  { layer, due, isNew, ...names }: ShownLayer,
  newest?: Map<string, string>,
): Promise<LayerStatus> {
  const found = stateOf(due, isNew);
  const known = { ...names, state: found === "drift" ? ("due" as const) : found, changes: due.length };
  if (!layer) return { ...known, ownCommits: [], ownFiles: [], uncommitted: [], shadows: [] };
  const { store, main } = planned;
  const { branch, parent, pin, baseline, tree, blocker } = layer;
  const againstMain = parent && names.space === undefined ? await store.changes(main.tree, tree) : [];
  return {
    ...known,
    pin: planned.ontology.source.kind === "builtin" ? undefined : pin,
    hindrance: blocker?.kind,
    waiting: await pendingUpdate(planned, pin, newest?.get(branch)),
    withdrawn: pin && newest && !newest.has(branch) ? true : undefined,
    ownCommits: await store.subjectsOf(layer.ownCommits.map(({ id }) => id)),
    ownFiles: (await store.changes(baseline.tree, tree)).map(({ path }) => path),
    uncommitted: uncommittedFiles(layer),
    shadows: againstMain.filter((change) => change.before && change.after).map(({ path }) => path),
  };
}

async function ontologyStatus(
  planned: PlannedOntology,
  layers: ShownLayer[],
  offline: boolean,
): Promise<OntologyStatus> {
  const { name, source, fork, ref, version } = planned.ontology;
  let newest: Map<string, string> | undefined;
  let notices: PinNotice[] = [];
  let upstreamError: string | undefined;
  try {
    if (!offline) [newest, notices] = await newestPins(planned);
  } catch (error) {
    if (!hasCode(error, "SOURCE_UNREACHABLE", "REF_NOT_FOUND")) throw error;
    upstreamError = messageOf(error);
  }
  return {
    ...{ name, source: source.label, path: planned.clone.path, follows: version ?? ref },
    mode: fork ? "fork" : "clone",
    upstream: newest ? "checked" : offline ? "unchecked" : "unreachable",
    upstreamError,
    notices,
    layers: await Promise.all(layers.map((layer) => layerStatus(planned, layer, newest))),
  };
}

function blockedError({ plan }: Planned, group: string): WopalError {
  const { summary = "it is blocked", next } = plan.changes.find((change) => change.group === group) ?? {};
  return new WopalError("BLOCKED", { place: group.replace(":", " "), cause: summary, next });
}

/** These ontologies with all their layers, or with only those that `space` is built on. */
export function ontologyStatuses(
  planned: Planned,
  names: string[],
  { space, offline = false }: { space?: string; offline?: boolean },
): Promise<OntologyStatus[]> {
  const dueIn = dueByGroup(planned.plan);
  const byId = new Map(planned.sections.map((section) => [section.group.id, section]));
  const statuses = names.map((name) => {
    const ontology = byId.get(groupIds.ontology(name))?.ontology;
    if (!ontology) throw blockedError(planned, groupIds.ontology(name));
    const spaces = planned.context.manifest.spaces
      .filter((one) => one.ontology === name && !one.skipped && (space === undefined || one.name === space))
      .map(({ name: space, type }): ShownLayer => {
        const { layer, isNew } = byId.get(groupIds.space(space))?.space ?? {};
        const { branch: parent } = layer?.parent ?? ontology.layers.get(type) ?? ontology.main;
        const due = dueIn.get(groupIds.space(space)) ?? [];
        return { branch: layer?.branch ?? spaceBranch(space), parent, space, layer, due, isNew };
      });
    if (space !== undefined && !spaces[0]?.layer) throw blockedError(planned, groupIds.space(space));
    const all = [...new Set(ontology.layers.values())];
    const below = space === undefined ? all : chainOf(spaces[0]?.layer?.parent).reverse();
    // A change's target starts with its layer's branch. What concerns the whole clone counts for main.
    const layerOf = ({ target }: Change): Layer =>
      all.find(({ branch }) => branch === target.split(" ")[0]) ?? ontology.main;
    const shown = below.map((layer): ShownLayer => {
      const due = dueIn.get(groupIds.ontology(name))?.filter((change) => layerOf(change) === layer) ?? [];
      return { branch: layer.branch, parent: layer.parent?.branch, layer, due, isNew: !layer.before };
    });
    return ontologyStatus(ontology, [...shown, ...spaces], offline);
  });
  return Promise.all(statuses);
}
