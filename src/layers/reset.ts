// Drops a layer's own changes to some paths: for `protect`, `space reset` and `resolve --theirs`.

import { type Capability, capabilitiesInFolder, capabilitiesInTree } from "../capabilities/load.js";
import { liesIn } from "../common/paths.js";
import { editedByContent } from "../git/contents.js";
import { observeUncommitted, statusWithout, type Uncommitted, uncommittedPaths } from "../git/discard.js";
import type { WorktreeStatus } from "../git/status.js";
import { SUBMODULE_MODE, type Version } from "../git/trees.js";
import { LOCAL_FILES } from "../home/layout.js";
import { previousBaselines } from "./baseline.js";
import { isSpaceBranch } from "./branches.js";
import { type BaselineSpec, type CarryResult, carry } from "./carry.js";
import type { OntologyContext } from "./context.js";
import { protectionOf, withOriginals } from "./protect.js";
import type { Side } from "./sides.js";

/** The own changes that a plan drops from a layer. */
export interface Reset {
  /** A new commit gives these files the baseline's version. */
  committed: string[];
  /** These go to the backup. `status` is the worktree's, before that. */
  uncommitted?: Uncommitted & { status: WorktreeStatus };
  /** Those of both that `protect` covers. */
  protectedPaths: string[];
}

/** The commit that gives the chosen paths of a branch its baseline's versions, or `tip` if they have them. */
async function resetCommit(
  { store, history }: OntologyContext,
  branch: string,
  tip: string,
  isChosen: (path: string) => boolean,
): Promise<{ tip: string; paths: string[] }> {
  const [baseline] = previousBaselines(history, branch, tip);
  if (!baseline) return { tip, paths: [] };
  const isDropped = (path: string): boolean => isChosen(path) && !LOCAL_FILES.includes(path);
  const { tree, paths } = await withOriginals(store, history.get(tip).tree, baseline.tree, isDropped);
  if (paths.length === 0) return { tip, paths };
  // With the baseline as its second parent it counts as wopal's commit, and not as one of the user's own.
  return { tip: await history.commit(tree, [tip, baseline.commit], `Reset files of ${branch} to its baseline`), paths };
}

/** The uncommitted changes to the chosen paths, and what is at `inTheWay`, which git may ignore. Local files stay. */
async function uncommittedReset(
  status: WorktreeStatus,
  committed: Map<string, Version>,
  isChosen: (path: string) => boolean,
  inTheWay: string[],
): Promise<Reset["uncommitted"]> {
  const found = await uncommittedPaths(status, isChosen, LOCAL_FILES);
  // The status omits an edit to a file that is marked assume-unchanged or skip-worktree.
  const chosen = [...committed].flatMap(([path, before]) =>
    isChosen(path) && before.mode !== SUBMODULE_MODE ? { path, before } : [],
  );
  const others = [...(await editedByContent(status, chosen)), ...inTheWay];
  const holdsLocalFile = (path: string): boolean => LOCAL_FILES.some(liesIn([path]));
  const paths = [...found, ...others.filter((path) => !holdsLocalFile(path))];
  const uncommitted = paths.length > 0 ? await observeUncommitted(status, paths) : undefined;
  return uncommitted?.files.length ? { ...uncommitted, status } : undefined;
}

export function discardedPaths(reset: Pick<Reset, "uncommitted"> | undefined): string[] {
  return reset?.uncommitted?.files.map(({ path }) => path) ?? [];
}

/** The worktree's status once the uncommitted changes have gone. */
export function statusAfter({ uncommitted }: Pick<Reset, "uncommitted">): WorktreeStatus | undefined {
  return uncommitted && statusWithout(uncommitted.status, discardedPaths({ uncommitted }));
}

/** The side that the command gives the conflicts of a branch to. */
export function sideFor({ ontology, options: { resolve } }: OntologyContext, branch: string): Side | undefined {
  const isMeant = isSpaceBranch(branch) === (resolve?.inSpaces ?? false);
  return isMeant && resolve?.ontologies.includes(ontology.name) ? resolve.side : undefined;
}

/** The capabilities of a branch that differs from its baseline, and those on disk if anything there is uncommitted. */
async function ownCapabilities(
  { store, history }: OntologyContext,
  branch: string,
  tip: string,
  checkout?: WorktreeStatus,
): Promise<Capability[]> {
  const { tree } = history.get(tip);
  const [baseline] = previousBaselines(history, branch, tip);
  const isEdited = checkout && checkout.edited.length + checkout.untracked.length > 0;
  return [
    ...(tree === baseline?.tree ? [] : await capabilitiesInTree(store, tree)),
    ...(isEdited ? capabilitiesInFolder(checkout.path) : []),
  ];
}

interface ResetInputs {
  /** The source's commits below the layer, before and after the plan: a rollback may take a protected file away. */
  pins: string[];
  checkout?: WorktreeStatus;
  /** Paths to reset although nothing protects them. */
  yielded: string[];
}

/** Carries a branch without the own changes that it has to drop. They go first, in `resetTip`, so they cannot conflict. */
export async function carryWithReset(
  context: OntologyContext,
  spec: BaselineSpec,
  tip: string | undefined,
  { pins, checkout, yielded }: ResetInputs,
): Promise<CarryResult & { reset?: Reset; resetTip?: string }> {
  const { ontology, options, store, history } = context;
  const { branch } = spec;
  const asked = isSpaceBranch(branch) ? options.reset : undefined;
  if (!tip || (!asked && ontology.protect.length + yielded.length === 0)) return carry(context, spec, tip);

  const formerPins = previousBaselines(history, branch, tip).flatMap(({ pin }) => pin ?? []);
  const own = (): Promise<Capability[]> => ownCapabilities(context, branch, tip, checkout);
  const isProtected = (await protectionOf(context, [...pins, ...formerPins], own))?.covers ?? (() => false);
  const isNamed = liesIn([...yielded, ...(asked?.paths ?? [])]);
  const isChosen = (path: string): boolean => (asked && !asked.paths) || isNamed(path) || isProtected(path);

  const first = await resetCommit(context, branch, tip, isChosen);
  const carried = await carry(context, spec, first.tip);
  // A branch that is being adopted had no baseline to compare with.
  const second = carried.conflict ? { tip, paths: [] } : await resetCommit(context, branch, carried.tip, isChosen);
  const committed = [...new Set([...first.paths, ...second.paths])];
  const uncommitted =
    checkout && (await uncommittedReset(checkout, await store.files(history.get(tip).tree), isChosen, yielded));
  const paths = [...new Set([...committed, ...discardedPaths({ uncommitted })])];
  const reset = paths.length > 0 ? { committed, uncommitted, protectedPaths: paths.filter(isProtected) } : undefined;
  return { ...carried, tip: second.tip, reset, resetTip: first.tip };
}
