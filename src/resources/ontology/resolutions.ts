import { shellWord } from "../../common/text.js";
import { change, notice, type PlanItem } from "../../core/plan.js";
import { resource } from "../../core/resource.js";
import type { Step } from "../../generated/plan.js";
import { type WorktreeStatus, worktreeStatus } from "../../git/status.js";
import { adminNaming } from "../../git/worktrees.js";
import { exists } from "../../host/files.js";
import { displayPath } from "../../host/paths.js";
import type { OntologyContext } from "../../layers/context.js";
import { type Layer, resolutionBranch } from "../../layers/layer.js";
import { layerChangeId } from "../ids.js";
import type { OntologySubject } from "./layers.js";

/** The side branch and worktree that `ontology resolve` made for a layer. */
export interface Resolution {
  branch: string;
  tip: string;
  admin?: string;
  checkout?: WorktreeStatus;
  /** Its worktree has an open merge, or uncommitted work. */
  isBusy: boolean;
  /** The layer holds all that was done there, and nothing is under way. */
  isFinished: boolean;
}

export async function observeResolution(
  { clone, history }: OntologyContext,
  layer: Layer,
): Promise<Resolution | undefined> {
  const branch = resolutionBranch(layer.branch);
  const [tip, path] = [clone.branches.get(branch), clone.checkouts.get(branch)];
  if (tip === undefined) return undefined;
  const admin = path && adminNaming(clone.path, path);
  const checkout = path && admin && exists(path) ? await worktreeStatus(path, admin) : undefined;
  const isBusy =
    checkout !== undefined &&
    (checkout.operation !== undefined || checkout.edited.length + checkout.untracked.length > 0);
  return { branch, tip, admin, checkout, isBusy, isFinished: !isBusy && history.contains(layer.tip, tip) };
}

/** Work on a side branch that no conflict leads to any more, as after a rollback, and that would be forgotten. */
function leftOver(layer: Layer, { branch, tip, checkout, isBusy }: Resolution): PlanItem[] {
  if (layer.blocker || !checkout || (!isBusy && tip === layer.start)) return [];
  const gitThere = `git -C ${shellWord(checkout.path)}`;
  const summary = `${displayPath(checkout.path)} holds work on a merge that ${layer.branch} no longer waits for`;
  if (checkout.operation) return [notice(branch, summary, `${gitThere} ${checkout.operation} --abort`)];
  if (isBusy) return [notice(branch, summary, "Commit or discard what is there.")];
  return [
    notice(branch, summary, `To keep it, merge ${layer.branch} there; to drop it, reset that to ${layer.branch}.`),
  ];
}

function diffResolution(
  { ontology, clone, store }: OntologySubject,
  layer: Layer,
  resolution?: Resolution,
): PlanItem[] {
  if (!resolution) return [];
  if (!resolution.isFinished) return leftOver(layer, resolution);
  const { branch, tip, admin, checkout } = resolution;
  const steps: Step[] = [
    ...[checkout?.path, admin].flatMap((path): Step[] => (path ? [{ kind: "set-aside", path }] : [])),
    { kind: "branch", repo: clone.path, cache: store.cache.path, branch, before: tip, after: null },
  ];
  const dependsOn = layer.blocker ? [] : [layerChangeId(ontology.name, layer.branch)];
  return [
    change({
      target: branch,
      action: "remove",
      summary: "the worktree for that merge is no longer needed",
      dependsOn,
      steps,
    }),
  ];
}

/** Clears away the worktree of a merge that was committed or aborted. */
export const finishedResolutions = resource(
  (subject: OntologySubject) =>
    Promise.all(
      [...new Set(subject.layers.values())].map(
        async (layer) => [layer, await observeResolution(subject, layer)] as const,
      ),
    ),
  (subject, observed) => observed.flatMap(([layer, resolution]) => diffResolution(subject, layer, resolution)),
);
