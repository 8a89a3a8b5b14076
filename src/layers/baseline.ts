import { WopalError } from "../common/errors.js";
import type { Commit, History } from "../git/history.js";
import { EMPTY_TREE } from "../git/trees.js";
import { isSpaceBranch } from "./branches.js";

const FORMAT = 1;

/** A commit whose tree is what a layer would be without its own changes. docs/layers.md has the format. */
export interface Baseline {
  commit: string;
  branch: string;
  tree: string;
  /** The source's commit that it was made from. */
  pin?: string;
  /** A digest of all that decides the tree, which spares a plan from building the tree again. */
  recipe?: string;
  /** The commit, among its parents, that contains its external skills. */
  vendored?: string;
  /** It records an adopted branch as it was, although its inputs are newer. */
  heldBack: boolean;
}

function asBaseline({ id, tree, trailers }: Commit): Baseline | undefined {
  const [branch, namedTree] = trailers.Baseline?.split(" ") ?? [];
  // A squashed or rebased copy keeps the trailer and loses the tree.
  if (!branch || namedTree !== tree) return undefined;
  if (Number(trailers.Format) > FORMAT) {
    const cause = `a later wopal wrote its baseline (format ${trailers.Format}; this one reads ${FORMAT})`;
    throw new WopalError("BASELINE_INVALID", { place: branch, cause, next: "Upgrade wopal." });
  }
  return {
    commit: id,
    branch,
    tree,
    pin: trailers.Pin,
    recipe: trailers.Recipe,
    vendored: trailers.Shelf,
    heldBack: trailers.Held === "true",
  };
}

/** A renamed space keeps the baselines that it had under its former name. */
export function belongsTo(baseline: Baseline, branch: string): boolean {
  return baseline.branch === branch || (isSpaceBranch(baseline.branch) && isSpaceBranch(branch));
}

/** The newest baselines in a branch's history: those that name it, else any. */
export function previousBaselines(history: History, branch: string, tip: string): Baseline[] {
  const reached = history.ancestry(tip, (commit) => asBaseline(commit)?.branch !== branch);
  const found = [...reached].flatMap((commit) => asBaseline(commit) ?? []);
  const named = found.filter((baseline) => baseline.branch === branch);
  // A space that was renamed and renamed back went on under the other name in between.
  const continues = (later: Baseline): boolean =>
    isSpaceBranch(later.branch) && named.some(({ commit }) => history.contains(later.commit, commit));
  const candidates =
    named.length > 0 ? found.filter((baseline) => named.includes(baseline) || continues(baseline)) : found;
  return candidates.filter(
    (older) => !candidates.some((newer) => newer !== older && history.contains(newer.commit, older.commit)),
  );
}

export async function writeBaseline(
  history: History,
  baseline: Omit<Baseline, "commit">,
  previous: Baseline[],
  inputs: string[],
): Promise<Baseline> {
  const { branch, tree, pin, recipe, vendored, heldBack } = baseline;
  const earlier =
    previous.length > 0
      ? previous.map(({ commit }) => commit)
      : [await history.commit(EMPTY_TREE, [], "Start of all baselines")];
  const commit = await history.commit(
    tree,
    [...earlier, ...inputs, ...(vendored ? [vendored] : [])],
    `Baseline of ${branch}`,
    {
      Baseline: `${branch} ${tree}`,
      Format: String(FORMAT),
      Pin: pin,
      Recipe: recipe,
      Shelf: vendored,
      Held: heldBack ? "true" : undefined,
    },
  );
  return { ...baseline, commit };
}

/** A branch that wopal made starts at a baseline, so its first parents lead to the empty root below them all. */
export function wasMadeElsewhere(history: History, tip: string): boolean {
  let commit = history.get(tip);
  let isAboveBaseline = false;
  while (commit.parents[0]) {
    isAboveBaseline = asBaseline(commit) !== undefined;
    commit = history.get(commit.parents[0]);
  }
  return !isAboveBaseline;
}

/** The commits that a person made on a layer, newest first, since it last equalled its baseline. */
export function ownCommits(history: History, baseline: Baseline, tip: string): Commit[] {
  if (history.get(tip).tree === baseline.tree) return [];
  const commits = history.since(baseline.commit, tip);
  const emptied = commits.filter(
    ({ tree, parents }) => parents[1] && asBaseline(history.get(parents[1]))?.tree === tree,
  );
  return commits.filter(
    ({ id, parents }) => parents.length === 1 && !emptied.some((merge) => history.contains(merge.id, id)),
  );
}
