import type { Source } from "../../common/source.js";
import { shellWord, withoutCredentials } from "../../common/text.js";
import type { FileScope } from "../../core/files/inspect.js";
import { blocked, change, notice, type PlanItem } from "../../core/plan.js";
import { resource } from "../../core/resource.js";
import type { RemoteStep, Step, TrackStep } from "../../generated/plan.js";
import { type Clone, isAddressOf } from "../../git/clone.js";
import { plannedAddress } from "../../git/remotes.js";
import { MAIN } from "../../git/run.js";
import { displayPath } from "../../host/paths.js";
import type { OntologyContext } from "../../layers/context.js";
import { branchesToTrack } from "../../layers/context.js";
import type { Layer } from "../../layers/layer.js";
import type { PlannedOntology } from "../../layers/ontology.js";
import type { Ontology } from "../../manifest/model.js";
import type { PlanContext } from "../context.js";
import { groupIds, LOCK_CHANGE, layerChangeId } from "../ids.js";
import {
  blockedLayer,
  branchStep,
  type LayerContents,
  layerNotices,
  moveSummary,
  observeLayerContents,
} from "../layer.js";
import { discardSteps, resetDetails } from "../reset.js";

export interface OntologySubject extends PlannedOntology {
  context: PlanContext;
  files: FileScope;
}

const CLONE = "clone";
const REMOTES = "remotes";

/** Why nothing can be planned for an ontology, if so. */
export function unusableClone({ foreign }: PlanContext, { ontology, clone }: OntologyContext): PlanItem | undefined {
  const place = displayPath(clone.path);
  const other = foreign.get(groupIds.ontology(ontology.name));
  if (other && !isAddressOf(ontology.source, other.source)) {
    const summary = `${displayPath(other.manifest)} declares an ontology of this name, from ${other.source}`;
    return blocked(CLONE, summary, "Give this one another name, or use another home.");
  }
  if (clone.state === "not-a-clone")
    return blocked(CLONE, `${place} is in the way, and is not a git clone`, "Move it away.");
  const gitThere = `git -C ${shellWord(clone.path)}`;
  if (clone.state === "shallow") return blocked(CLONE, `${place} is a shallow clone`, `${gitThere} fetch --unshallow`);
  if (clone.state === "sha256")
    return blocked(CLONE, `${place} is a SHA-256 repository, and an ontology must use SHA-1`, "Move it away.");
  if (clone.state === "present" && !clone.branches.has(MAIN)) {
    return blocked(CLONE, `${place} has no branch ${MAIN}`, `${gitThere} branch --move ${MAIN}`);
  }
  return undefined;
}

/** `origin` is the source; with a fork, `origin` is the fork and `upstream` the source. */
function wantedRemotes({ source, fork }: Ontology, clone: Clone): Map<string, Source | undefined> {
  if (fork)
    return new Map([
      ["upstream", source],
      ["origin", fork],
    ]);
  // A fork that the manifest does not mention is left as it is.
  const kept = ["upstream", "origin"].find((name) => isAddressOf(source, clone.remotes.get(name)));
  if (kept) return new Map([[kept, source]]);
  return new Map([
    ["origin", source.kind === "builtin" ? undefined : source],
    ["upstream", undefined],
  ]);
}

/** The addresses of the clone's remotes after the plan. */
export function futureRemotes({ ontology, clone }: OntologyContext): Map<string, string> {
  const remotes = new Map([...clone.remotes].map(([name, url]) => [name, withoutCredentials(url)]));
  for (const [name, source] of wantedRemotes(ontology, clone)) {
    if (!source) remotes.delete(name);
    else if (!isAddressOf(source, remotes.get(name))) remotes.set(name, source.url);
  }
  return remotes;
}

function remoteSteps(context: OntologyContext): RemoteStep[] {
  const { path: repo, remotes } = context.clone;
  const future = futureRemotes(context);
  return ["upstream", "origin"].flatMap((name): RemoteStep[] => {
    const [before, after] = [plannedAddress(remotes, name), future.get(name) ?? null];
    return before === after ? [] : [{ kind: "remote", repo, name, before, after }];
  });
}

interface Actual {
  layers: [Layer, LayerContents][];
  /** Keeps the clone's view of the source current, for people who run git in it. */
  track: TrackStep[];
}

async function observe(subject: OntologySubject): Promise<Actual> {
  const { ontology, clone, store, context } = subject;
  const layers = await Promise.all(
    [...new Set(subject.layers.values())].map(
      async (layer): Promise<[Layer, LayerContents]> => [
        layer,
        await observeLayerContents(subject, layer, context.request.diffs),
      ],
    ),
  );
  const [remote] = [...wantedRemotes(ontology, clone)].find(([, source]) => source === ontology.source) ?? [];
  const takesPins = layers.some(([{ pin, formerBaseline, adopted }]) => pin !== formerBaseline?.pin && !adopted);
  if (!remote || !(takesPins || remoteSteps(subject).length > 0)) return { layers, track: [] };
  const branches = await branchesToTrack(subject);
  return {
    layers,
    track: branches ? [{ kind: "track", repo: clone.path, cache: store.cache.path, remote, branches }] : [],
  };
}

function diffRemotes(subject: OntologySubject, track: TrackStep[]): PlanItem[] {
  const steps = subject.clone.state === "present" ? remoteSteps(subject) : [];
  if (steps.length === 0) return [];
  const summary = steps
    .map(({ name, after }) => (after ? `${name} → ${after}` : `removes the remote ${name}`))
    .join(", ");
  return [
    change({ target: REMOTES, action: "update", summary, dependsOn: [LOCK_CHANGE], steps: [...track, ...steps] }),
  ];
}

/** Tracking comes first: once the branch has moved, no later plan would see that it is due. */
function stepsOf(subject: OntologySubject, layer: Layer, track: TrackStep[]): Step[] {
  const { clone, store } = subject;
  const worktree = layer.checkout?.path;
  const move = layer.tip === layer.before ? [] : [branchStep(subject, layer, worktree)];
  if (layer.parent || clone.state === "present") return [...track, ...discardSteps(subject, layer, worktree), ...move];
  return [
    {
      kind: "install",
      path: clone.path,
      cache: store.cache.path,
      main: layer.tip,
      remotes: Object.fromEntries(futureRemotes(subject)),
    },
    ...track,
  ];
}

function diff(subject: OntologySubject, { layers, track }: Actual): PlanItem[] {
  const { name } = subject.ontology;
  const remoteItems = diffRemotes(subject, track);
  const [firstToMove] = layers.find(([{ before, tip, blocker }]) => tip !== before && !blocker) ?? [];

  const diffLayer = ([layer, contents]: [Layer, LayerContents]): PlanItem[] => {
    const { branch, parent, before, tip, blocker } = layer;
    const notices = layerNotices(branch, layer, `wopal ontology update ${shellWord(name)}`);
    if (blocker) return [blockedLayer(branch, layer, blocker, `wopal ontology resolve ${shellWord(name)}`), ...notices];
    if (tip === before && !layer.reset) return notices;
    const moved = change({
      target: branch,
      action: before ? "update" : "create",
      summary: moveSummary(subject, layer),
      ...contents,
      ...resetDetails(layer),
      dependsOn: [LOCK_CHANGE, layerChangeId(name, parent?.branch ?? REMOTES)],
      steps: stepsOf(subject, layer, layer === firstToMove && remoteItems.length === 0 ? track : []),
    });
    return [moved, ...notices];
  };
  const pinItems = subject.pinNotices.map(({ key, summary, next }) => notice(key, summary, next));
  return [...remoteItems, ...layers.flatMap(diffLayer), ...pinItems];
}

/** An ontology's clone: its remotes, `main` and the type branches. */
export const ontologyLayers = resource(observe, diff);
