import { liesIn } from "../common/paths.js";
import { interruptedAt } from "../core/recover.js";
import { branchBlocker, collision } from "../git/collision.js";
import type { WorktreeStatus } from "../git/status.js";
import { EMPTY_TREE } from "../git/trees.js";
import { type Baseline, ownCommits, previousBaselines } from "./baseline.js";
import { addedCapabilities, baselineSpec, droppedSettings, skippedIn } from "./baseline-spec.js";
import { isSpaceBranch } from "./branches.js";
import type { OntologyContext } from "./context.js";
import { type Blocker, chainOf, type Layer, type LayerRequest, resolvedTip, unresolvedMarks } from "./layer.js";
import { protectionOf } from "./protect.js";
import { carryWithReset, discardedPaths, type Reset, sideFor, statusAfter } from "./reset.js";
import { vendoredPaths } from "./skills/vendored.js";

/** Names the origin of the incoming side of a conflict in these files. */
async function conflictOrigin(
  { store, history }: OntologyContext,
  { parent, pin, additions }: LayerRequest,
  former: Baseline,
  files: string[],
): Promise<string> {
  if (!parent && pin !== former.pin) return "the source";
  if (former.vendored !== additions.vendored && files.every((path) => path.startsWith("skills/")))
    return "the declared skills";
  const used = additions.skills.flatMap(({ skill, item }) => (skill.section === "use" ? vendoredPaths(item) : []));
  if (files.every(liesIn(used))) return "an entry of `use`";
  const added = await store.files(await additions.applyTo(EMPTY_TREE));
  if (files.every((path) => added.has(path))) return "the overlay";
  if (pin && pin !== former.pin) return "the source";
  return !parent || history.contains(former.commit, parent.tip) ? "the manifest" : parent.branch;
}

/** The killed run whose leftovers would pass for the user's edits in this worktree. */
async function runInterruptedIn({ manifest }: OntologyContext, checkout: WorktreeStatus): Promise<string | undefined> {
  if (checkout.edited.length + checkout.untracked.length === 0) return undefined;
  return interruptedAt(manifest.home, (step) => "worktree" in step && step.worktree === checkout.path);
}

/** What keeps a layer's worktree from going to a commit, once a reset has taken its uncommitted changes. */
async function collisionAt(
  { store, history }: OntologyContext,
  { before, checkout }: LayerRequest,
  commit: string,
  reset: Reset | undefined,
): Promise<Blocker | undefined> {
  if (!before || !checkout) return undefined;
  const isDiscarded = liesIn(discardedPaths(reset));
  const changes = await store.changes(history.get(before).tree, history.get(commit).tree);
  return collision(
    (reset && statusAfter(reset)) ?? checkout,
    changes.filter(({ path }) => !isDiscarded(path)),
  );
}

const BLOCKS_UPDATE: (Blocker["kind"] | undefined)[] = ["conflict", "below", "uncommitted", "in-the-way"];
const CLEARED_BY_RESET: Blocker["kind"][] = ["uncommitted", "in-the-way", "deselected", "marked"];

/** The files that `resolve --theirs` resets, to clear a block that is no conflict. */
export function yieldingFiles(context: OntologyContext, branch: string, blocker: Blocker | undefined): string[] {
  const yields = blocker && sideFor(context, branch) === "theirs" && CLEARED_BY_RESET.includes(blocker.kind);
  return yields && "files" in blocker ? blocker.files : [];
}

/** Predicts where a layer's branch goes, and what blocks it. `yielded` are paths whose own changes give way to the update. */
export async function planLayer(
  context: OntologyContext,
  request: LayerRequest,
  yielded: string[] = [],
): Promise<Layer> {
  const { ontology, options, history } = context;
  const { branch, parent, pin, additions, before, checkout } = request;
  const extension = options.extensions?.find(
    (candidate) => candidate.ontology === ontology.name && candidate.branch === branch,
  );
  const resolved = extension ? undefined : resolvedTip(context, branch);
  const start = extension ? undefined : (resolved ?? request.start);
  const pins = [request, ...chainOf(parent)].flatMap((layer) => layer.pin ?? []);
  const protection = await protectionOf(context, pins, () => addedCapabilities(context, request));
  const skipped = await skippedIn(context, request, protection);
  const spec = { ...baselineSpec(context, request, protection, skipped), side: sideFor(context, branch) };
  const from = extension?.commit ?? start ?? before;
  const { reset, resetTip, ...carried } = await carryWithReset(context, spec, from, {
    pins: [...pins, ...chainOf(parent).flatMap((layer) => layer.formerBaseline?.pin ?? [])],
    checkout: before ? checkout : undefined,
    yielded,
  });
  const moves = carried.tip !== before;
  const formerBaseline = moves && before ? previousBaselines(history, branch, before)[0] : carried.baseline;

  const blockedAncestor = chainOf(parent).findLast(({ blocksChildren }) => blocksChildren);
  let blocker: Blocker | undefined = blockedAncestor && { kind: "below", branch: blockedAncestor.branch };
  const run = checkout && (await runInterruptedIn(context, checkout));
  if (run) blocker = { kind: "interrupted", run };
  blocker ??= checkout && branchBlocker(checkout, branch);
  if (resolved) blocker ??= await unresolvedMarks(context, branch, resetTip ?? resolved);
  else if (before && checkout && isSpaceBranch(branch))
    blocker ??= await unresolvedMarks(context, branch, from === before ? (resetTip ?? before) : before, checkout.path);
  blocker ??= carried.conflict && {
    kind: "conflict",
    ...carried.conflict,
    changedBy: await conflictOrigin(context, request, carried.baseline, carried.conflict.files),
  };
  if (!blocker && moves) blocker = await collisionAt(context, request, carried.tip, reset);
  const inTheWay = yieldingFiles(context, branch, blocker).filter((path) => !yielded.includes(path));
  if (inTheWay.length > 0) return planLayer(context, request, [...yielded, ...inTheWay]);

  // A space whose update has to wait is reset all the same, or one conflict would keep a protected file changed.
  const onlyUpdateWaits =
    checkout && isSpaceBranch(branch) && from === before && !carried.adopted && BLOCKS_UPDATE.includes(blocker?.kind);
  const resetsAnyway =
    onlyUpdateWaits &&
    reset &&
    resetTip &&
    !branchBlocker(checkout, branch) &&
    !(await collisionAt(context, request, resetTip, reset));
  const tip = resetsAnyway ? resetTip : blocker && before ? before : carried.tip;
  const baseline = (blocker && formerBaseline) || carried.baseline;
  return {
    ...{ branch, parent, pin, additions, before, start, checkout, tip, baseline, blocker, protection },
    ...(reset && (!blocker || resetsAnyway) && { reset, checkout: statusAfter(reset) ?? checkout }),
    settled: blocker ? undefined : carried.settled,
    skipped: skipped.paths,
    tree: history.get(tip).tree,
    formerBaseline: before ? formerBaseline : undefined,
    // A commit that was merged by hand from an ancestor layer is not this layer's own.
    ownCommits: ownCommits(history, baseline, tip).filter(
      ({ id }) => !chainOf(parent).some((ancestor) => history.contains(ancestor.tip, id)),
    ),
    adopted: carried.adopted ?? false,
    blocksChildren: blocker !== undefined && (moves || carried.conflict !== undefined),
    droppedSettings: moves && !blocker ? await droppedSettings(context, request, baseline) : [],
  };
}
