import { WopalError } from "../../common/errors.js";
import type { FileDiff, Step } from "../../generated/plan.js";
import type { Cache } from "../../git/cache.js";
import type { Store } from "../../git/store.js";
import { displayPath } from "../../host/paths.js";
import type { SimulatedFs } from "../simulated-fs.js";

/** What a step may use to clean up after itself. */
export interface CleanupContext {
  /** A name that only this step of this run uses. */
  token: string;
  /** Where to build something that is then renamed to `path`. */
  stagingFor(path: string): string;
  /** Copies a file into the run's backup. With `once`, only as it was before this run, if it was there. */
  backUp(path: string, options?: { once: boolean }): void;
  /** Moves a file or folder into the run's backup. */
  setAside(path: string): void;
}

export interface StepContext extends CleanupContext {
  /** Every step of the plan, for work that is cheaper to do once. */
  steps: Step[];
  /** Makes the folders that hold a path, and journals those that were new. */
  makeParents(path: string): void;
  /** Runs work on which other steps with the same key must not overlap. */
  exclusively<T>(key: string, work: () => Promise<T>): Promise<T>;
  /** Runs work only for the first step that asks with this key; the others wait for it. */
  once(key: string, work: () => Promise<void>): Promise<void>;
}

export interface StepKind<S extends Step> {
  /** The paths that the step writes at or below. Undo orders the steps whose paths overlap, and removes emptied folders above them. */
  paths(step: S): string[];
  /** Checks the state that the step expects, then makes the state that it leaves. */
  run(step: S, context: StepContext): void | Promise<void>;
  /**
   * Whether the state that the step leaves is there. It is asked after every `run`, and looks afresh. It may throw instead,
   * to name the cause. Only a step that changes nothing on this machine has null: the remote's answer confirms it.
   */
  verify: ((step: S) => boolean | Promise<boolean>) | null;
  /** Removes what an interrupted or failed `run` left half made. It is safe whether or not `run` got anywhere. */
  cleanUp?(step: S, context: CleanupContext): void | Promise<void>;
  reverse: Reversal<S>;
  /** Records in `fs` what the step leaves, so that the rest of a plan can be made against that. */
  simulate?(step: S, fs: SimulatedFs): void;
}

/** The error of a step that does not find the state that the plan saw. */
export function changedSincePlan(path: string, what = "it"): WopalError {
  const cause = `${what} has changed since the plan was made, and was left as it is`;
  return new WopalError("CHANGED_SINCE_PLAN", {
    place: displayPath(path),
    cause,
    next: "Run the command again for a new plan.",
  });
}

/** The error of a step that ran without one, and whose result is not there. */
export function notAsPlanned(kind: string, path: string | undefined): WopalError {
  return new WopalError("APPLY_FAILED", {
    place: path && displayPath(path),
    cause: `the step "${kind}" reported no error, but did not leave what was planned`,
    next: "Run `wopal plan` to see what is left to do. Another program may be changing the same files.",
  });
}

export interface ReversalContext {
  /** The disk after the reversals planned so far. A reversal records the effect of its own steps in it. */
  fs: SimulatedFs;
  cache: Cache;
  /** Where the run's backup keeps a path as this step found it. */
  backupOf(path: string): string | undefined;
  /** Where it keeps a file as it was before the whole run. */
  firstBackupOf(path: string): string | undefined;
  /** False when the run was killed during the step. */
  isFinished: boolean;
}

export interface Reversed {
  /** Empty when there is nothing to undo, or it is undone already. */
  steps: Step[];
  summary?: string;
  /** The commits between which a branch goes back. */
  rewind?: { store: Store; from: string; to: string };
  diffs?: FileDiff[];
}

/** The step's result has been modified since, so no step of its change is undone. */
export interface Refusal {
  refused: string;
  next?: string;
  /** What to do so that a second undo succeeds, as the first half of a sentence. */
  remedy?: string;
  /** It stays only because something else that stays needs it. That is reported as a notice, and does not block. */
  isInUse?: boolean;
}

/** The step can never be undone, as with a push. The other steps of its change are. */
export interface Irreversible {
  irreversible: string;
  next?: string;
}

export type ReversalResult = Reversed | Refusal | Irreversible;

/** Plans how to undo one step of an earlier run. It only reads. */
export type Reversal<S extends Step> = (step: S, context: ReversalContext) => ReversalResult | Promise<ReversalResult>;

export const NOTHING: Reversed = { steps: [] };

export const STASH_ADVICE = "Stash that or move it away";
