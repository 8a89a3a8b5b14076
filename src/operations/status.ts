import { capabilityChanges } from "../capabilities/changes.js";
import { hasCode, messageOf, WopalError } from "../common/errors.js";
import { draftsIn } from "../core/plan.js";
import type { CapabilityChange } from "../generated/plan.js";
import { MAIN } from "../git/run.js";
import { ownCommits } from "../layers/baseline.js";
import { typeBranch } from "../layers/branches.js";
import { type Blocker, chainOf, type Layer } from "../layers/layer.js";
import type { PlannedOntology } from "../layers/ontology.js";
import { type MainPin, obtainPins, type PinNotice, pinMain, pinNotices, pinType } from "../layers/pins.js";
import type { Manifest } from "../manifest/model.js";
import type { Planned } from "../planner/plan.js";
import { groupIds } from "../resources/ids.js";
import { uncommittedFiles } from "../resources/layer.js";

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

export function spaceStatuses({ spaces }: Manifest, { sections }: Planned): SpaceStatus[] {
  const byId = new Map(sections.map((section) => [section.group.id, section]));
  return spaces.map(({ name, path, ontology, type, skipped }): SpaceStatus => {
    const section = byId.get(groupIds.space(name));
    const actions = draftsIn(section?.items ?? []).flatMap(({ action, refresh }) => (refresh ? [] : action));
    const layer = section?.space?.layer;
    const due = section?.space?.isNew ? "missing" : "drift";
    const state = actions.includes("blocked") ? "blocked" : actions.length > 0 ? due : "in-sync";
    return {
      ...{ name, path, ontology, type },
      branch: layer?.branch,
      state: skipped ? "skipped" : state,
      changes: actions.length,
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

/** One layer, as it is now. */
export interface LayerStatus {
  branch: string;
  parent?: string;
  space?: string;
  pin?: string;
  state: "in-sync" | "due" | "missing" | "blocked";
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

async function layerStatus(
  planned: PlannedOntology,
  layer: Layer,
  space: string | undefined,
  newest?: Map<string, string>,
): Promise<LayerStatus> {
  const { store, history, main } = planned;
  const { branch, parent, pin, before, tip, blocker, checkout } = layer;
  const [baseline, now] = before && layer.formerBaseline ? [layer.formerBaseline, before] : [layer.baseline, tip];
  const ownChanges = await store.changes(baseline.tree, history.get(now).tree);
  const againstMain = parent && space === undefined ? await store.changes(main.tree, layer.tree) : [];
  const due = before ? "due" : "missing";
  return {
    ...{ branch, parent: parent?.branch, space },
    pin: planned.ontology.source.kind === "builtin" ? undefined : pin,
    state: blocker ? "blocked" : tip === before ? "in-sync" : due,
    hindrance: blocker?.kind,
    waiting: await pendingUpdate(planned, pin, newest?.get(branch)),
    withdrawn: pin && newest && !newest.has(branch) ? true : undefined,
    ownCommits: await store.subjectsOf(ownCommits(history, baseline, now).map(({ id }) => id)),
    ownFiles: ownChanges.map(({ path }) => path),
    uncommitted: checkout ? [...checkout.edited, ...checkout.untracked] : [],
    shadows: againstMain.filter((change) => change.before && change.after).map(({ path }) => path),
  };
}

/** Describes these layers of an ontology, each with the name of its space if it is one. */
async function ontologyStatus(
  planned: PlannedOntology,
  layers: Map<Layer, string | undefined>,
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
    layers: await Promise.all([...layers].map(([layer, space]) => layerStatus(planned, layer, space, newest))),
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
  const statuses = names.map((name) => {
    const ontology = planned.sections.find(({ group }) => group.id === groupIds.ontology(name))?.ontology;
    if (!ontology) throw blockedError(planned, groupIds.ontology(name));
    const spaces = planned.sections.flatMap((section) => (section.space?.ontology === ontology ? section.space : []));
    if (space !== undefined && spaces.length === 0) throw blockedError(planned, groupIds.space(space));
    const below = space === undefined ? [...ontology.layers.values()] : chainOf(spaces[0]?.layer.parent).reverse();
    const layers = new Map<Layer, string | undefined>([
      ...below.map((layer) => [layer, undefined] as const),
      ...spaces.map((subject) => [subject.layer, subject.space.name] as const),
    ]);
    return ontologyStatus(ontology, layers, offline);
  });
  return Promise.all(statuses);
}
