import { WopalError } from "../../common/errors.js";
import type { Step } from "../../generated/plan.js";
import { displayPath } from "../../host/paths.js";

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
  /** Checks the state that the step expects, then makes the state that it leaves. */
  run(step: S, context: StepContext): void | Promise<void>;
  /** Removes what an interrupted or failed `run` left half made. It is safe whether or not `run` got anywhere. */
  clear?(step: S, scratch: Scratch): void | Promise<void>;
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
