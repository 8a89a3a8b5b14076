import { predictMerge } from "../git/merge.js";
import { EMPTY_TREE } from "../git/trees.js";
import { type Baseline, belongsTo, previousBaselines, writeBaseline } from "./baseline.js";
import type { OntologyContext } from "./context.js";
import { type Side, takeSide } from "./sides.js";

/** What a layer's baseline should be. */
export interface BaselineSpec {
  branch: string;
  /** The commits that it is made from: the parent layer's tip, and the pin. */
  inputs: string[];
  pin?: string;
  /** A digest of all that decides the tree. */
  recipe: string;
  vendored?: string;
  /** The tree before the manifest's additions. */
  inheritedTree(): Promise<string>;
  applyAdditions(tree: string): Promise<string>;
  /** Commits of the source or the parent from which a branch without a baseline may have been cut. */
  origins: string[];
  /** Such a branch may be held back: adopted at its present files, and updated only when its inputs next change. */
  mayHoldBack: boolean;

  updateHeldBack: boolean;
  /** The side that wins a conflict. Without one, a conflict keeps the branch where it is. */
  side?: Side;
}

export interface CarryResult {
  tip: string;
  /** The baseline of `tip`. */
  baseline: Baseline;
  adopted?: boolean;
  /** The branch conflicts with `incoming`, and does not move. */
  conflict?: { files: string[]; incoming: string };
  /** The conflicts that one side has won. */
  settled?: { side: Side; files: string[] };
}

type Wanted = Pick<Baseline, "tree" | "heldBack">;

async function mergeBaseline(
  context: OntologyContext,
  spec: BaselineSpec,
  tip: string,
  previous: Baseline[],
  wanted: Wanted,
): Promise<CarryResult> {
  const { store, history } = context;
  const { branch, pin, recipe, vendored, inputs } = spec;
  const baseline = await writeBaseline(
    history,
    { ...wanted, branch, pin, recipe, vendored },
    previous,
    wanted.heldBack ? [] : inputs,
  );
  if (previous.some(({ commit }) => commit === tip)) return { tip: baseline.commit, baseline };

  const merge = await predictMerge(store, history, tip, baseline.commit);
  const [{ side }, files] = [spec, merge.conflicts];
  const commit = (tree: string, how = ""): Promise<string> =>
    history.commit(tree, [tip, baseline.commit], `Carry ${branch} to its new baseline${how}`);
  if (files.length === 0) return { tip: await commit(merge.tree), baseline };
  if (!side) return { tip, baseline: previous[0] ?? baseline, conflict: { files, incoming: baseline.commit } };
  const trees = { base: previous[0]?.tree ?? EMPTY_TREE, ours: history.get(tip).tree, theirs: baseline.tree };
  const tree = await takeSide(store, merge, side, trees);
  return { tip: await commit(tree, `, with --${side}`), baseline, settled: { side, files } };
}

/** Gives a branch that wopal did not make a baseline: what it was cut from. No file changes by that. */
async function adopt(
  context: OntologyContext,
  spec: BaselineSpec,
  tip: string,
  wantedTree: string,
): Promise<CarryResult> {
  const { store, history } = context;
  const { branch, pin, recipe, vendored, inputs } = spec;
  const origin = await store.mergeBase(tip, ...spec.origins);
  // A branch that shares no history with its inputs is all the user's own.
  const [origins, originTree] = origin ? [[origin], history.get(origin).tree] : [[], EMPTY_TREE];

  // A pin that differs from what the branch has is a request to move.
  const keepsOrigin = spec.mayHoldBack && (pin === undefined || pin === origin);
  const tree = keepsOrigin ? await spec.applyAdditions(originTree) : wantedTree;
  const heldBack = tree !== wantedTree;
  const isFinal = keepsOrigin && tree === originTree;
  const first = isFinal
    ? await writeBaseline(
        history,
        { branch, tree, pin, recipe, vendored, heldBack },
        [],
        heldBack ? origins : [...origins, ...inputs],
      )
    : await writeBaseline(history, { branch, tree: originTree, heldBack: false }, [], origins);
  const adopted = await history.commit(history.get(tip).tree, [tip, first.commit], `Adopt ${branch}`);
  if (isFinal) return { tip: adopted, baseline: first };
  const carried = await mergeBaseline(context, spec, adopted, [first], { tree, heldBack });
  return carried.conflict ? { ...carried, tip } : carried;
}

/** A branch that someone cut from a layer of wopal's has that layer's baselines, and none of its own. */
function lacksBaseline({ branch, mayHoldBack }: BaselineSpec, previous: Baseline[]): boolean {
  return mayHoldBack ? !previous.some((baseline) => belongsTo(baseline, branch)) : previous.length === 0;
}

/** Works out the commit that puts a branch on its wanted baseline with its own changes kept. No ref moves. */
export async function carry(
  context: OntologyContext,
  spec: BaselineSpec,
  tip: string | undefined,
): Promise<CarryResult> {
  const { history } = context;
  const { branch, pin, recipe, vendored, inputs } = spec;
  const previous = tip ? previousBaselines(history, branch, tip) : [];
  const sole = previous.length === 1 && previous[0]?.branch === branch ? previous[0] : undefined;
  const hasInputs = sole !== undefined && inputs.every((input) => history.contains(sole.commit, input));
  if (tip && sole?.recipe === recipe && (sole.heldBack ? !spec.updateHeldBack : hasInputs))
    return { tip, baseline: sole };

  const tree = await spec.applyAdditions(await spec.inheritedTree());
  if (!tip) {
    const baseline = await writeBaseline(history, { branch, tree, pin, recipe, vendored, heldBack: false }, [], inputs);
    return { tip: baseline.commit, baseline };
  }
  if (hasInputs && sole.tree === tree && sole.vendored === vendored && !sole.heldBack) return { tip, baseline: sole };
  if (lacksBaseline(spec, previous)) return { ...(await adopt(context, spec, tip, tree)), adopted: true };
  return mergeBaseline(context, spec, tip, previous, { tree, heldBack: false });
}
