import { join } from "node:path";
import { ancestorsOf } from "../common/paths.js";
import { listed, shellWord } from "../common/text.js";
import { canRun } from "../core/execute.js";
import type { ChangeDraft } from "../core/plan.js";
import { assemble, blocked, change, changeId, draftsIn, type PlanItem } from "../core/plan.js";
import type { Change, MergeStep, Plan, Step } from "../generated/plan.js";
import { collision } from "../git/collision.js";
import { predictMerge } from "../git/merge.js";
import { homeLayout, WORKTREE } from "../home/layout.js";
import { displayPath } from "../host/paths.js";
import type { OntologyContext } from "../layers/context.js";
import { type Blocker, type Layer, resolutionBranch } from "../layers/layer.js";
import type { Planned } from "../planner/plan.js";
import type { Section } from "../planner/sections.js";
import { groupIds, LOCAL_LOCK_CHANGE, LOCK_CHANGE, layerChangeId } from "../resources/ids.js";
import { blockedLayer, lowestBlock } from "../resources/layer.js";
import { observeResolution, type Resolution } from "../resources/ontology/resolutions.js";
import { planMerge } from "../resources/space/subject.js";
import { sparseSteps } from "../resources/space/worktree.js";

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
  item?: PlanItem;
  merge?: OpenMerge;
}

type Conflict = Extract<Blocker, { kind: "conflict" }>;

async function mergeStep(
  context: OntologyContext,
  layer: Layer,
  { incoming }: Conflict,
  at: Pick<MergeStep, "worktree" | "branch">,
): Promise<[MergeStep, Blocker | undefined]> {
  const { clone, store, history } = context;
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

function starting(target: string, conflict: Conflict, steps: Step[], dependsOn: string[]): PlanItem {
  const summary = `starts the merge, for you to resolve ${listed(conflict.files, 10)}`;
  return change({
    key: `${target}:merge`,
    target,
    action: "update",
    summary,
    steps,
    dependsOn: [LOCAL_LOCK_CHANGE, LOCK_CHANGE, ...dependsOn],
  });
}

async function startInSpace({ space: subject }: Section): Promise<Start> {
  if (!subject) return {};
  const { space, layer, ontology } = subject;
  const { blocker, branch, checkout, parent } = layer;
  const worktree = join(space.path, WORKTREE);
  if (checkout?.operation === "merge") return { merge: { branch, worktree, files: checkout.unmerged } };
  if (!blocker) return {};
  if (blocker.kind === "below") return { item: lowestBlock(layer, space.ontology, space.name) };
  if (blocker.kind !== "conflict") return { item: blockedLayer(WORKTREE, layer, blocker, "") };

  const [step, blockedBy] = await mergeStep(ontology, layer, blocker, { worktree, branch });
  const merged = await planMerge(subject, blocker.incoming);
  const block = blockedBy ?? merged.layer.blocker;
  if (block) return { item: blockedLayer(WORKTREE, layer, block, "") };
  const dependsOn = [
    layerChangeId(space.ontology, parent?.branch ?? ""),
    changeId(groupIds.space(space.name), WORKTREE),
  ];
  return {
    item: starting(WORKTREE, blocker, [...sparseSteps(merged), step], dependsOn),
    merge: { branch, worktree, files: blocker.files },
  };
}

/** The way to go on with a side branch that has work which the layer cannot take yet. */
function unfinished({ clone }: OntologyContext, layer: Layer, earlier: Resolution, worktree: string): PlanItem {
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

async function startInResolution(context: OntologyContext, layer: Layer): Promise<Start> {
  const { manifest, ontology, clone, store } = context;
  const { blocker, branch, parent } = layer;
  if (!blocker || blocker.kind === "below") return {};
  if (blocker.kind !== "conflict") return { item: blockedLayer(branch, layer, blocker, "") };
  const earlier = await observeResolution(context, layer);
  if (earlier?.checkout?.operation === "merge")
    return { merge: { branch, worktree: earlier.checkout.path, files: earlier.checkout.unmerged } };
  const at = {
    worktree: homeLayout.resolution(manifest.home, ontology.name, branch),
    branch: resolutionBranch(branch),
  };
  if (earlier && !earlier.isFinished) {
    const { tip, checkout } = earlier;
    if (!checkout || earlier.isBusy || tip !== layer.start)
      return { item: unfinished(context, layer, earlier, at.worktree) };
    // The baseline moved on while the user merged, and conflicts again: the next merge goes on top of theirs.
    const side = { ...layer, branch: at.branch, tip, tree: context.history.get(tip).tree, checkout };
    const [step, blockedBy] = await mergeStep(context, side, blocker, { ...at, worktree: checkout.path });
    if (blockedBy) return { item: blockedLayer(branch, side, blockedBy, "") };
    return {
      item: starting(branch, blocker, [step], [layerChangeId(ontology.name, parent?.branch ?? "")]),
      merge: { branch, worktree: checkout.path, files: blocker.files },
    };
  }

  const [step] = await mergeStep(context, layer, blocker, at);
  const steps: Step[] = [
    { kind: "branch", repo: clone.path, cache: store.cache.path, branch: at.branch, before: null, after: layer.tip },
    { kind: "attach", repo: clone.path, path: at.worktree, branch: at.branch },
    step,
  ];
  const dependsOn = [at.branch, parent?.branch ?? ""].map((name) => layerChangeId(ontology.name, name));
  return {
    item: starting(branch, blocker, steps, dependsOn),
    merge: { branch, worktree: at.worktree, files: blocker.files },
  };
}

/** The changes of `plan` that `wanted` wait for. */
function prerequisites(plan: Plan, wanted: ChangeDraft[]): Change[] {
  const needed = new Set(wanted.flatMap(({ dependsOn = [] }) => dependsOn));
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
            ontology ? layers.map((layer) => startInResolution(ontology, layer)) : [startInSpace(section)],
          ),
        };
      }),
  );
  const own = new Map(started.map(({ group, starts }) => [group.id, starts.flatMap(({ item }) => item ?? [])]));
  const needed = prerequisites(plan, draftsIn([...own.values()].flat()));
  const drafts = plan.groups.map((group) => {
    const earlier = needed.filter((made) => made.group === group.id);
    const items = earlier.map(({ id, group: _, ...draft }) => change({ ...draft, key: id.slice(group.id.length + 1) }));
    return { group, items: [...items, ...(own.get(group.id) ?? [])] };
  });
  return {
    plan: assemble(
      plan,
      drafts.filter(({ items }) => items.length > 0),
    ).plan,
    merges: started.flatMap(({ starts }) => starts.flatMap(({ merge }) => merge ?? [])),
  };
}
