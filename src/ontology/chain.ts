import { hasCode, messageOf } from "../common/errors.js";
import type { CapabilityChange } from "../generated/plan.js";
import { ownCommits } from "./baseline.js";
import { MAIN, typeBranch } from "./branches.js";
import { capabilityChanges } from "./capabilities.js";
import type { OntologyForecast } from "./forecast.js";
import type { Hindrance } from "./hindrance.js";
import type { Layer } from "./layer.js";
import { type MainPin, obtainPins, pinMain, pinType } from "./pins.js";

/** What the source has that the pin lacks. */
interface Waiting {
  commit: string;
  commits: number;
  capabilities: CapabilityChange[];
}

/** One layer, as it is now. */
export interface Link {
  branch: string;
  parent?: string;
  space?: string;
  pin?: string;
  state: "in-sync" | "due" | "missing" | "blocked";
  hindrance?: Hindrance["kind"];
  waiting?: Waiting;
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
export interface Chain {
  name: string;
  source: string;
  path: string;
  /** The `ref` or `version` that the pins follow. */
  follows?: string;
  upstream: "checked" | "unchecked" | "unreachable";
  upstreamError?: string;
  layers: Link[];
}

/** By branch, what `ontology update` would pin. */
async function newestPins(forecast: OntologyForecast): Promise<Map<string, string>> {
  const updating = { ...forecast, wishes: { update: [forecast.ontology.name] } };
  const main: MainPin = await pinMain(updating);
  await obtainPins(updating, [main.pin.commit]);
  const pins = new Map([[MAIN, main.pin.commit]]);
  for (const type of Object.keys(forecast.pin.types)) {
    const pin = await pinType(updating, main, type);
    if (pin) pins.set(typeBranch(type), pin);
  }
  await obtainPins(updating, [...pins.values()]);
  return pins;
}

async function waitingFor(
  { store, history }: OntologyForecast,
  pin?: string,
  newest?: string,
): Promise<Waiting | undefined> {
  if (!pin || !newest || pin === newest) return undefined;
  const capabilities = await capabilityChanges(store, history.get(pin).tree, history.get(newest).tree);
  return { commit: newest, commits: history.since(pin, newest).length, capabilities };
}

async function subjectsOf({ store }: OntologyForecast, commits: string[]): Promise<Link["ownCommits"]> {
  if (commits.length === 0) return [];
  const args = [
    "rev-list",
    "--no-walk=unsorted",
    "--no-commit-header",
    "--encoding=UTF-8",
    "--format=%H %s",
    "--stdin",
  ];
  const lines = (await store.git(args, { input: `${commits.join("\n")}\n` })).split("\n");
  return lines.map((line) => ({ commit: line.slice(0, 40), subject: line.slice(41) }));
}

async function linkOf(
  forecast: OntologyForecast,
  layer: Layer,
  space: string | undefined,
  newest?: Map<string, string>,
): Promise<Link> {
  const { store, history, main } = forecast;
  const { branch, parent, pin, before, tip, hindrance, checkout } = layer;
  const [baseline, now] = before && layer.formerBaseline ? [layer.formerBaseline, before] : [layer.baseline, tip];
  const ownChanges = await store.changes(baseline.tree, history.get(now).tree);
  const againstMain = parent && space === undefined ? await store.changes(main.tree, layer.tree) : [];
  const due = before ? "due" : "missing";
  return {
    ...{ branch, parent: parent?.branch, space },
    pin: forecast.ontology.source.kind === "builtin" ? undefined : pin,
    state: hindrance ? "blocked" : tip === before ? "in-sync" : due,
    hindrance: hindrance?.kind,
    waiting: await waitingFor(forecast, pin, newest?.get(branch)),
    withdrawn: pin && newest && !newest.has(branch) ? true : undefined,
    ownCommits: await subjectsOf(
      forecast,
      ownCommits(history, baseline, now).map(({ id }) => id),
    ),
    ownFiles: ownChanges.map(({ path }) => path),
    uncommitted: checkout ? [...checkout.edited, ...checkout.untracked] : [],
    shadows: againstMain.filter((change) => change.before && change.after).map(({ path }) => path),
  };
}

/** Describes these layers of an ontology, each with the name of its space if it is one. */
export async function describeChain(
  forecast: OntologyForecast,
  layers: Map<Layer, string | undefined>,
  offline: boolean,
): Promise<Chain> {
  const { name, source, ref, version } = forecast.ontology;
  let newest: Map<string, string> | undefined;
  let upstreamError: string | undefined;
  try {
    newest = offline ? undefined : await newestPins(forecast);
  } catch (error) {
    if (!hasCode(error, "SOURCE_UNREACHABLE", "REF_NOT_FOUND")) throw error;
    upstreamError = messageOf(error);
  }
  return {
    ...{ name, source: source.label, path: forecast.clone.path, follows: version ?? ref },
    upstream: newest ? "checked" : offline ? "unchecked" : "unreachable",
    upstreamError,
    layers: await Promise.all([...layers].map(([layer, space]) => linkOf(forecast, layer, space, newest))),
  };
}
