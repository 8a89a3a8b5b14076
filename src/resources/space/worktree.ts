import { join } from "node:path";
import { listed, shellWord } from "../../common/text.js";
import { changeAt } from "../../core/files/reconcile.js";
import { notice, type PlanItem } from "../../core/plan.js";
import { resource } from "../../core/resource.js";
import { put, putFile } from "../../core/steps/files.js";
import type { Step } from "../../generated/plan.js";
import { gitLayout } from "../../git/repositories.js";
import { coveredBy } from "../../git/sparse.js";
import { EMPTY_TREE } from "../../git/trees.js";
import { adminOf, pointerFiles, worktreeOf } from "../../git/worktrees.js";
import { WORKTREE } from "../../home/layout.js";
import { ABSENT, FOLDER, readEntry } from "../../host/files.js";
import { visibleTrees } from "../../layers/checkout.js";
import { LOCK_CHANGE, layerChangeId } from "../ids.js";
import {
  blockedLayer,
  branchStep,
  contentsBetween,
  type LayerContents,
  layerNotices,
  moveSummary,
  observeLayerContents,
} from "../layer.js";
import { discardSteps, resetDetails } from "../reset.js";
import type { SpaceSubject } from "./subject.js";

interface Actual {
  contents: LayerContents;
  isEmptyFolder: boolean;
  /** Mend the tie between the worktree and its clone, after either was moved. */
  repairs: Step[];
}

function observeRepairs({ space, location }: SpaceSubject): Step[] {
  if (location.worktree.kind !== "attached") return [];
  const { admin } = location.worktree;
  const [now, wanted] = [join(location.root, WORKTREE), join(space.path, WORKTREE)];
  const { toAdmin, toWorktree } = pointerFiles(wanted, admin);
  const repairs: Step[] = [];
  if (adminOf(now) !== admin || now !== wanted)
    repairs.push(putFile(toAdmin.path, readEntry(gitLayout.folder(now)), toAdmin.text));
  if (worktreeOf(admin) !== wanted) repairs.push(putFile(toWorktree.path, readEntry(toWorktree.path), toWorktree.text));
  return repairs;
}

/** What the space really gains and loses: what it does not check out is no news to it. */
async function observeCheckedOut({ ontology, layer, checkout, context }: SpaceSubject): Promise<LayerContents> {
  const trees = await visibleTrees(ontology, layer, checkout);
  const { diffs } = context.request;
  return trees ? contentsBetween(ontology.store, ...trees, diffs) : observeLayerContents(ontology, layer, diffs);
}

/** Its branch went with its clone, so nothing tells the user's edits from the rest, and no file is changed. */
function lostItsBranch({ location, layer }: SpaceSubject): boolean {
  return location.worktree.kind === "orphan" && layer.before === undefined;
}

async function observe(subject: SpaceSubject): Promise<Actual> {
  const { location } = subject;
  return {
    contents: lostItsBranch(subject) ? {} : await observeCheckedOut(subject),
    isEmptyFolder: location.worktree.kind === "absent" && readEntry(join(location.root, WORKTREE)).kind === "folder",
    repairs: observeRepairs(subject),
  };
}

type Part = [summary: string, steps: Step[]];

function attachment({ space, location, ontology, checkout }: SpaceSubject, isEmptyFolder: boolean): Part | undefined {
  const { worktree, branch } = location;
  if (worktree.kind === "attached") return undefined;
  const path = join(space.path, WORKTREE);
  const keepFiles = worktree.kind === "orphan";
  const steps: Step[] = [
    ...(worktree.staleAdmin ? [{ kind: "set-aside" as const, path: worktree.staleAdmin }] : []),
    ...(isEmptyFolder ? [put(path, FOLDER, ABSENT)] : []),
    { kind: "attach", repo: ontology.clone.path, path, branch, keepFiles, patterns: checkout.patterns ?? undefined },
  ];
  if (keepFiles) return ["its clone was lost: linked to the new clone, with no file changed", steps];
  return [
    worktree.staleAdmin
      ? "is gone, and is made again from its branch (if you moved the space, set `path` instead)"
      : `worktree of the branch ${branch}`,
    steps,
  ];
}

/** Comes before a move of the branch, which would take the user's own files off the disk under the old patterns. */
export function sparseSteps({ space, ontology, checkout: { change, patterns } }: SpaceSubject): Step[] {
  if (!change) return [];
  const { before, present } = change;
  const wasCovered = coveredBy(before);
  const strays = present.filter((file) => !wasCovered(file));
  const worktree = join(space.path, WORKTREE);
  return [{ kind: "sparse", repo: ontology.clone.path, worktree, before, after: patterns, strays }];
}

function reselection(subject: SpaceSubject): Part | undefined {
  const { change } = subject.checkout;
  return (
    change && [
      change.changesFiles ? "checks out what its type, `include` and `exclude` select" : "",
      sparseSteps(subject),
    ]
  );
}

/** Lets later resources see the files that the change brings and takes. */
function checkedOut(subject: SpaceSubject): PlanItem[] {
  if (lostItsBranch(subject)) return [];
  const { space, location, layer, ontology, checkout } = subject;
  const { store, history } = ontology;
  const from = location.worktree.kind !== "absent" && layer.before ? history.get(layer.before).tree : EMPTY_TREE;
  return [
    {
      checkout: {
        folder: join(space.path, WORKTREE),
        store,
        from,
        to: layer.tree,
        covers: coveredBy(checkout.patterns),
      },
    },
  ];
}

function diff(subject: SpaceSubject, { contents, isEmptyFolder, repairs }: Actual): PlanItem[] {
  const { space, location, layer, ontology, selection } = subject;
  const { branch, formerBranch, worktree } = location;
  const flag = `--space ${shellWord(space.name)}`;
  // Files that have lost their tie to a branch are tied to it before it moves, or they would stay behind as edits.
  const attachesFirst = worktree.kind === "orphan" && !lostItsBranch(subject);
  const checkout = worktree.kind === "attached" || attachesFirst ? join(space.path, WORKTREE) : undefined;

  const candidates: (Part | false | undefined)[] = [
    repairs.length > 0 && ["repaired after a move", repairs],
    formerBranch !== undefined && [
      `renamed from ${formerBranch}`,
      [{ kind: "rename-branch", repo: ontology.clone.path, from: formerBranch, to: branch }],
    ],
    attachesFirst && attachment(subject, isEmptyFolder),
    layer.reset?.uncommitted && [
      layer.tip === layer.before ? moveSummary(ontology, layer) : "",
      discardSteps(ontology, layer, checkout),
    ],
    reselection(subject),
    layer.tip !== layer.before && [moveSummary(ontology, layer), [branchStep(ontology, layer, checkout)]],
    !attachesFirst && attachment(subject, isEmptyFolder),
  ];
  const parts = candidates.filter((part) => !!part);
  const summaries = parts.flatMap(([summary]) => summary || []);

  const items = layerNotices(WORKTREE, layer, `wopal space update ${flag}`);
  if (selection?.keptButExcluded.length) {
    const summary = `\`exclude\` does not remove ${listed(selection.keptButExcluded)}: it comes from an overlay, \`skills\`, \`use\` or your own commits`;
    items.push(notice(`${WORKTREE}:exclude`, summary));
  }
  for (const [index, { cause, next }] of (selection?.unmatched ?? []).entries())
    items.push(notice(`${WORKTREE}:unmatched:${index + 1}`, cause, next));
  if (selection?.protectedButExcluded?.length) {
    const summary = `\`exclude\` does not remove ${listed(selection.protectedButExcluded)}: it is protected`;
    items.push(notice(`${WORKTREE}:exclude-protected`, summary, "Take it out of `exclude`."));
  }
  if (subject.protectedServers.length > 0) {
    const summary = `the manifest does not change the server ${listed(subject.protectedServers)}: it is protected`;
    items.push(notice(`${WORKTREE}:mcp-protected`, summary, "Give yours another name, or remove it."));
  }
  if (subject.protectedSettings.length > 0) {
    const summary = `\`settings\` does not set ${listed(subject.protectedSettings)}: it is protected`;
    items.push(notice(`${WORKTREE}:settings-protected`, summary, "Remove that. Only its `model` can be set."));
  }
  if (layer.blocker) {
    // A repair, a rename or a reset goes ahead, as the way out may need it.
    const key = parts.length > 0 ? `${WORKTREE}:update` : undefined;
    items.push(blockedLayer(WORKTREE, layer, layer.blocker, `wopal space resolve ${flag}`, key));
  }
  if (parts.length === 0) return items;
  const waitsForParent = layer.parent && layer.tip !== layer.before && !layer.blocker;
  const moved = changeAt(subject.files, WORKTREE, {
    action: worktree.kind === "absent" ? "create" : "update",
    summary: !layer.before && worktree.kind === "absent" ? summaries.reverse().join(", ") : summaries.join("; "),
    ...contents,
    ...resetDetails(layer),
    dependsOn: waitsForParent ? [LOCK_CHANGE, layerChangeId(space.ontology, layer.parent?.branch ?? "")] : [],
    steps: parts.flatMap(([, steps]) => steps),
  });
  return [moved, ...checkedOut(subject), ...items];
}

/** A space's `.wopal`: its branch, and the worktree that has it checked out. */
export const spaceWorktree = resource(observe, diff);
