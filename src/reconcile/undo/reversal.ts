import type { CapabilityChange, FileDiff, Step } from "../../generated/plan.js";
import type { Cache } from "../../ontology/cache.js";
import type { Outlook } from "./outlook.js";

export interface ReversalContext {
  /** The machine as it will be when this step's turn comes. A reversal notes there what its own steps leave. */
  outlook: Outlook;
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
  capabilities?: CapabilityChange[];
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

export type Verdict = Reversed | Left | Lasting;

/** Looks at the machine, writes nothing, and says how one step of a past run is taken back. */
export type Reversal<S extends Step> = (step: S, context: ReversalContext) => Verdict | Promise<Verdict>;

export const NOTHING: Reversed = { steps: [] };

export const CLEAR_THE_WAY = "Stash that or move it away";
