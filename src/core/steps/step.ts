import { WopalError } from "../../common/errors.js";
import type { FileDiff, Step } from "../../generated/plan.js";
import type { Cache } from "../../git/cache.js";
import type { Store } from "../../git/store.js";
import { displayPath } from "../../host/paths.js";
import type { SimulatedFs } from "../simulated-fs.js";

/** What a step may use in order to clear its own leftovers. */
export interface Scratch {
  /** A name that only this step of this run uses. */
  token: string;
  /** Where to build something that is then renamed to `path`. */
  stagingFor(path: string): string;
  /** Copies a file into the run's backup. With `once`, only as it was before this run, if it was there. */
  backUp(path: string, options?: { once: boolean }): void;
  /** Moves a file or folder into the run's backup. */
  setAside(path: string): void;
}

export interface StepContext extends Scratch {
  /** Every step of the plan, for work that is cheaper to do once. */
  steps: Step[];
  /** Makes the folders that hold a path, and journals those that were new. */
  makeParents(path: string): void;
  /** Runs work on which other steps with the same key must not overlap. */
  inTurn<T>(key: string, work: () => Promise<T>): Promise<T>;
  /** Runs work only for the first step that asks with this key; the others wait for it. */
  once(key: string, work: () => Promise<void>): Promise<void>;
}

export interface StepKind<S extends Step> {
  /** The paths that the step writes at or below. Undo orders the steps whose paths overlap, and removes emptied folders above them. */
  paths(step: S): string[];
  /** Checks the state that the step expects, then makes the state that it leaves. */
  run(step: S, context: StepContext): void | Promise<void>;
  /** Removes what an interrupted or failed `run` left half made. It is safe whether or not `run` got anywhere. */
  clear?(step: S, scratch: Scratch): void | Promise<void>;
  reverse: Reversal<S>;
  /** Records in `fs` what the step leaves, so that the rest of a plan can be made against that. */
  simulate?(step: S, fs: SimulatedFs): void;
}

/** The refusal of a step whose subject is not as the plan saw it. */
export function changedSincePlan(path: string, what = "it"): WopalError {
  const cause = `${what} has changed since the plan was made, and was left as it is`;
  return new WopalError("CHANGED_SINCE_PLAN", {
    place: displayPath(path),
    cause,
    next: "Run the command again for a new plan.",
  });
}

export interface ReversalContext {
  /** The machine as it will be when this step's turn comes. A reversal notes there what its own steps leave. */
  fs: SimulatedFs;
  cache: Cache;
  /** Where the run's backup keeps a path as this step found it. */
  backupOf(path: string): string | undefined;
  /** Where it keeps a file as it was before the whole run. */
  firstBackupOf(path: string): string | undefined;
  /** False when the run was killed during the step. */
  isCertain: boolean;
}

export interface Reversed {
  /** None when there is nothing to take back, or it has been taken back. */
  steps: Step[];
  summary?: string;
  /** The commits between which a branch goes back. */
  rewind?: { store: Store; from: string; to: string };
  diffs?: FileDiff[];
}

/** What the step left has changed since, so its whole change stays. */
export interface Left {
  left: string;
  next?: string;
  /** What to do so that a second undo can take it back, as the first half of a sentence. */
  remedy?: string;
  /** It only holds or serves something else that stays, so it is a notice and no block. */
  isNeeded?: boolean;
}

/** Nothing can take the step back. The rest of its change still is. */
export interface Lasting {
  lasting: string;
  next?: string;
}

export type ReversalResult = Reversed | Left | Lasting;

/** Looks at the machine, writes nothing, and says how one step of a past run is taken back. */
export type Reversal<S extends Step> = (step: S, context: ReversalContext) => ReversalResult | Promise<ReversalResult>;

export const NOTHING: Reversed = { steps: [] };

export const CLEAR_THE_WAY = "Stash that or move it away";
