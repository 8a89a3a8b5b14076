import PQueue from "p-queue";
import { asWopalError } from "../common/errors.js";
import type { Ledger } from "../generated/journal.js";
import type { Change, Plan } from "../generated/plan.js";
import { updateLedger } from "./ledger.js";
import type { ChangeOutcome, Progress, RunOutcome } from "./outcome.js";
import { Run } from "./run.js";

/** Changes mostly wait, for git or for the clock. Git's own queue bounds the work that is done at once. */
const CHANGES_AT_ONCE = 40;

interface ExecuteOptions {
  /** For the history, such as `ontology update`. */
  command: string;
  /** Once aborted, running changes finish or back out, and no other starts. */
  signal: AbortSignal;
  onProgress(progress: Progress): void;
  ledger?: Ledger;
}

export function canRun({ action }: Change): boolean {
  return action !== "blocked";
}

/** Carries out a plan. Independent changes run side by side, and a failure skips only what depends on it. */
export async function execute(plan: Plan, options: ExecuteOptions): Promise<RunOutcome> {
  const { command, signal, onProgress, ledger } = options;
  const started = performance.now();
  const run = plan.changes.some(canRun) ? new Run(plan, command, ledger) : undefined;
  const queue = new PQueue({ concurrency: CHANGES_AT_ONCE });
  const changes = new Map(plan.changes.map((change) => [change.id, change]));
  const outcomes = new Map<string, Promise<ChangeOutcome>>();

  const attempt = async (change: Change): Promise<ChangeOutcome> => {
    const { id } = change;
    // Steps on files are synchronous; this lets a signal and the progress view in between them.
    await new Promise(setImmediate);
    if (signal.aborted) return { id, status: "skipped", reason: "interrupted" };
    onProgress({ event: "started", id });
    try {
      await run?.perform(change);
      return { id, status: "done" };
    } catch (error) {
      const { message, suggestion } = asWopalError(error);
      return signal.aborted
        ? { id, status: "skipped", reason: "interrupted" }
        : { id, status: "failed", reason: message, next: suggestion || undefined };
    }
  };

  const settle = async (change: Change): Promise<ChangeOutcome> => {
    const { id, summary, next } = change;
    if (!canRun(change)) return { id, status: "blocked", reason: summary, next };
    const earlier = await Promise.all(change.dependsOn.flatMap((needed) => changes.get(needed) ?? []).map(outcomeOf));
    const missing = earlier.find(({ status }) => status !== "done");
    if (!missing) return queue.add(() => attempt(change));
    return { id, status: "skipped", reason: missing.status === "skipped" ? missing.reason : `needs ${missing.id}` };
  };

  const outcomeOf = (change: Change): Promise<ChangeOutcome> => {
    const announced = (outcome: ChangeOutcome): ChangeOutcome => {
      onProgress({ event: "finished", outcome });
      return outcome;
    };
    const outcome = outcomes.get(change.id) ?? settle(change).then(announced);
    outcomes.set(change.id, outcome);
    return outcome;
  };

  const results = await Promise.all(plan.changes.map(outcomeOf));
  const undone = new Set(results.filter(({ status }) => status !== "done").map(({ id }) => id));
  // Before the run ends, so that a kill in between leaves this to the next one.
  if (ledger) updateLedger(plan.home, ledger, { run: run?.id, undone });
  run?.end();
  const milliseconds = Math.round(performance.now() - started);
  return { run: run?.id, changes: results, backup: run?.backup, interrupted: signal.aborted, milliseconds };
}
