import { join } from "node:path";
import { ancestorsOf } from "../common/paths.js";
import { listed, shellWord } from "../common/text.js";
import type { Change, MergeStep, Plan, Step } from "../generated/plan.js";
import { homeLayout, WORKTREE } from "../host/home.js";
import { displayPath } from "../host/paths.js";
import { collision, type Hindrance } from "../ontology/hindrance.js";
import type { Layer } from "../ontology/layer.js";
import { predictMerge } from "../ontology/merge.js";
import { resolutionBranch } from "../ontology/resolution.js";
import type { Workshop } from "../ontology/workshop.js";
import { blocked, change, type Finding } from "../resources/finding.js";
import { hinderedChange, lowestBlock } from "../resources/hindered.js";
import { changeId, groupIds, LOCK_CHANGE, layerChangeId } from "../resources/ids.js";
import { observeResolution, type Resolution } from "../resources/resolutions.js";
import { forecastMerge } from "../resources/space.js";
import { sparseSteps } from "../resources/worktree.js";
import { canRun } from "./execute.js";
import { assemble, type Planned } from "./plan.js";
import type { Section } from "./sections.js";

/** A merge that a person has to finish. */
export interface OpenMerge {
  branch: string;
  worktree: string;
  files: string[];
}

interface Resolving {
  /** Starts the merges that have not begun, after what they stand on. */
  plan: Plan;
  /** Those that are open once the plan is applied. */
  merges: OpenMerge[];
}

interface Start {
  finding?: Finding;
  merge?: OpenMerge;
}

type Conflict = Extract<Hindrance, { kind: "conflict" }>;

async function mergeStep(
  workshop: Workshop,
  layer: Layer,
  { incoming }: Conflict,
  at: Pick<MergeStep, "worktree" | "branch">,
): Promise<[MergeStep, Hindrance | undefined]> {
  const { clone, store, history } = workshop;
  const { tree, settled } = await predictMerge(store, history, layer.tip, incoming);
  const changes = await store.changes(layer.tree, tree);
  const folders = new Set(changes.filter(({ before }) => before).flatMap(({ path }) => ancestorsOf(path)));
  const added = changes.filter(({ path, before }) => !before && !folders.has(path)).map(({ path }) => path);
  const step: MergeStep = {
    kind: "merge",
    repo: clone.path,
    cache: store.cache.path,
    ...at,
    before: layer.tip,
    incoming,
    settled,
    added,
  };

  const checkout = at.branch === layer.branch ? layer.checkout : undefined;
  // Any uncommitted edit counts: `git merge --abort` cannot always give one back.
  if (checkout && checkout.edited.length > 0) return [step, { kind: "unclean", files: checkout.edited }];
  return [step, checkout && (await collision(checkout, changes))];
}

function starting(target: string, conflict: Conflict, steps: Step[], dependsOn: string[]): Finding {
  const summary = `starts the merge, for you to resolve ${listed(conflict.files, 10)}`;
  return change({
    key: `${target}:merge`,
    target,
    action: "update",
    summary,
    steps,
    dependsOn: [LOCK_CHANGE, ...dependsOn],
  });
}

async function startInSpace({ space: subject }: Section): Promise<Start> {
  if (!subject) return {};
  const { space, layer, ontology } = subject;
  const { hindrance, branch, checkout, parent } = layer;
  const worktree = join(space.path, WORKTREE);
  if (checkout?.operation === "merge") return { merge: { branch, worktree, files: checkout.unmerged } };
  if (!hindrance) return {};
  if (hindrance.kind === "below") return { finding: lowestBlock(layer, space.ontology, space.name) };
  if (hindrance.kind !== "conflict") return { finding: hinderedChange(WORKTREE, layer, hindrance, "") };

  const [step, obstacle] = await mergeStep(ontology, layer, hindrance, { worktree, branch });
  const merged = await forecastMerge(subject, hindrance.incoming);
  const block = obstacle ?? merged.layer.hindrance;
  if (block) return { finding: hinderedChange(WORKTREE, layer, block, "") };
  const dependsOn = [
    layerChangeId(space.ontology, parent?.branch ?? ""),
    changeId(groupIds.space(space.name), WORKTREE),
  ];
  return {
    finding: starting(WORKTREE, hindrance, [...sparseSteps(merged), step], dependsOn),
    merge: { branch, worktree, files: hindrance.files },
  };
}

/** The way to go on with a side branch that has work which the layer cannot take yet. */
function unfinished({ clone }: Workshop, layer: Layer, earlier: Resolution, worktree: string): Finding {
  const { branch, checkout } = earlier;
  if (!checkout) {
    const next = `git -C ${shellWord(clone.path)} worktree add --force ${shellWord(worktree)} ${shellWord(branch)}`;
    return blocked(layer.branch, `${branch} holds an earlier merge, and its worktree is gone`, next);
  }
  const place = displayPath(checkout.path);
  if (earlier.isBusy)
    return blocked(layer.branch, `${place} has uncommitted work of an earlier merge`, "Commit or discard that.");
  const next = `git -C ${shellWord(checkout.path)} merge --no-edit ${shellWord(layer.branch)}`;
  return blocked(layer.branch, `${layer.branch} has moved since your merge in ${place}`, next);
}

async function startAside(workshop: Workshop, layer: Layer): Promise<Start> {
  const { manifest, ontology, clone, store } = workshop;
  const { hindrance, branch, parent } = layer;
  if (!hindrance || hindrance.kind === "below") return {};
  if (hindrance.kind !== "conflict") return { finding: hinderedChange(branch, layer, hindrance, "") };
  const earlier = await observeResolution(workshop, layer);
  if (earlier?.checkout?.operation === "merge")
    return { merge: { branch, worktree: earlier.checkout.path, files: earlier.checkout.unmerged } };
  const at = {
    worktree: homeLayout.resolution(manifest.home, ontology.name, branch),
    branch: resolutionBranch(branch),
  };
  if (earlier && !earlier.isSpent) {
    const { tip, checkout } = earlier;
    if (!checkout || earlier.isBusy || tip !== layer.start)
      return { finding: unfinished(workshop, layer, earlier, at.worktree) };
    // The baseline moved on while the user merged, and conflicts again: the next merge goes on top of theirs.
    const side = { ...layer, branch: at.branch, tip, tree: workshop.history.get(tip).tree, checkout };
    const [step, obstacle] = await mergeStep(workshop, side, hindrance, { ...at, worktree: checkout.path });
    if (obstacle) return { finding: hinderedChange(branch, side, obstacle, "") };
    return {
      finding: starting(branch, hindrance, [step], [layerChangeId(ontology.name, parent?.branch ?? "")]),
      merge: { branch, worktree: checkout.path, files: hindrance.files },
    };
  }

  const [step] = await mergeStep(workshop, layer, hindrance, at);
  const steps: Step[] = [
    { kind: "branch", repo: clone.path, cache: store.cache.path, branch: at.branch, before: null, after: layer.tip },
    { kind: "attach", repo: clone.path, path: at.worktree, branch: at.branch },
    step,
  ];
  const dependsOn = [at.branch, parent?.branch ?? ""].map((name) => layerChangeId(ontology.name, name));
  return {
    finding: starting(branch, hindrance, steps, dependsOn),
    merge: { branch, worktree: at.worktree, files: hindrance.files },
  };
}

/** The changes of `plan` that `wanted` stand on. */
function prerequisites(plan: Plan, wanted: Change[]): Change[] {
  const needed = new Set(wanted.flatMap(({ dependsOn }) => dependsOn));
  const runnable = new Map(plan.changes.filter(canRun).map((candidate) => [candidate.id, candidate]));
  for (const id of needed) for (const earlier of runnable.get(id)?.dependsOn ?? []) needed.add(earlier);
  return [...runnable.values()].filter(({ id }) => needed.has(id));
}

/** Turns the conflicts of these groups of a plan into merges for a person. */
export async function planResolving({ plan, sections }: Planned, groups: string[]): Promise<Resolving> {
  const started = await Promise.all(
    sections
      .filter(({ group }) => groups.includes(group.id))
      .map(async (section) => {
        const { group, ontology } = section;
        const layers = [...new Set(ontology?.layers.values())];
        return {
          group,
          starts: await Promise.all(
            ontology ? layers.map((layer) => startAside(ontology, layer)) : [startInSpace(section)],
          ),
        };
      }),
  );
  const own = assemble(
    plan,
    started.map(({ group, starts }) => ({ group, findings: starts.flatMap(({ finding }) => finding ?? []) })),
  ).plan.changes;
  const changes = [...prerequisites(plan, own), ...own];
  return {
    plan: {
      ...plan,
      changes,
      notices: [],
      groups: plan.groups.filter(({ id }) => changes.some(({ group }) => group === id)),
    },
    merges: started.flatMap(({ starts }) => starts.flatMap(({ merge }) => merge ?? [])),
  };
}
