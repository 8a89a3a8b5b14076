import { join } from "node:path";
import type { JournalLine, StepIntended } from "../generated/journal.js";
import type { Entry, Step } from "../generated/plan.js";
import { hasMarker } from "../git/locks.js";
import { homeLayout } from "../home/layout.js";
import { exists } from "../host/files.js";
import { lockHolder, withLock } from "../host/lock.js";
import { Journal, runIds, stagingNames } from "./journal.js";
import { removePullNotes } from "./pull-note.js";
import { updateState } from "./state-update.js";
import { kindOf } from "./steps/index.js";
import type { CleanupContext } from "./steps/step.js";

function writerLock(home: string): string {
  return join(homeLayout.reconcile(home), "writer");
}

/** The process that is writing to a home now, in words. */
export function activeWriter(home: string): Promise<string | undefined> {
  return lockHolder(writerLock(home));
}

/** The last run, if it did not finish. Every writer recovers that first, so no earlier one can be unfinished. */
export function unfinishedRun(home: string): Journal | undefined {
  const id = runIds(home).at(-1);
  const journal = id === undefined ? undefined : new Journal(home, id);
  return journal?.isUnfinished ? journal : undefined;
}

function openSteps(lines: JournalLine[]): StepIntended[] {
  const ended = new Set(lines.flatMap((line) => (line.event === "ended" ? line.n : [])));
  return lines.filter((line): line is StepIntended => line.event === "intent" && !ended.has(line.n));
}

/** The id of the run that was killed during such a step, unless a writer is at work or has cleaned up after it. */
export async function interruptedAt(home: string, isWanted: (step: Step) => boolean): Promise<string | undefined> {
  const run = unfinishedRun(home);
  const isOpen = run && openSteps(run.read()).some(({ step }) => isWanted(step));
  return isOpen && !(await activeWriter(home)) ? run.id : undefined;
}

/** Writes the state update that a killed run did not reach. Without it, the run's files would count as the user's. */
function recordState(home: string, run: string, lines: JournalLine[]): void {
  const update = lines.find((line) => line.event === "ledger");
  if (!update || lines.some(({ event }) => event === "end")) return;
  const undone = new Set(update.changes);
  const steps = new Map<number, Step>();
  const placed = new Map<string, Entry>();
  for (const line of lines) {
    if (line.event === "done") undone.delete(line.id);
    if (line.event === "intent") steps.set(line.n, line.step);
    const step = line.event === "ended" && line.result === "done" ? steps.get(line.n) : undefined;
    if (step?.kind === "put") placed.set(step.path, step.after);
  }
  updateState(home, update, { run, undone, placed });
}

function cleanupContext(journal: Journal, token: string, n: number): CleanupContext {
  const names = stagingNames(token, n);
  return {
    ...names,
    backUp: (path) => journal.backUp(n, path),
    setAside: (path) => journal.setAside(n, path, names.stagingFor(path)),
  };
}

/** A worktree may have been moved by hand since the kill. The step's marker tells which of `worktrees` it is now. */
function followMove(step: Step, token: string, worktrees: string[]): Step {
  if (!("worktree" in step) || !step.worktree || exists(step.worktree)) return step;
  return { ...step, worktree: worktrees.find((path) => hasMarker(path, token)) ?? step.worktree };
}

/** Cleans up after the steps that did not end. Nothing is replayed: the next plan finds what is left to do. */
async function recover(home: string, journal: Journal, worktrees: string[]): Promise<void> {
  journal.reopen();
  const lines = journal.read();
  const [first] = lines;
  for (const { n, step } of openSteps(lines)) {
    if (first?.event === "run") {
      const context = cleanupContext(journal, first.token, n);
      const moved = followMove(step, context.token, worktrees);
      await kindOf(moved).cleanUp?.(moved, context);
      removePullNotes([moved]);
    }
    journal.add({ event: "ended", n, result: "interrupted" });
  }
  recordState(home, journal.id, lines);
  removePullNotes(lines.flatMap((line) => (line.event === "intent" ? line.step : [])));
  journal.finish();
}

interface WriterOptions {
  onWait?(holder: string): void;
  /** Where the caller expects worktrees, which need not be where an interrupted run had them. */
  worktrees?: string[];
}

/** Runs `work` as the one writer of a home, after cleaning up what an interrupted run left half made. */
export function asWriter<T>(
  home: string,
  work: () => Promise<T>,
  { onWait, worktrees = [] }: WriterOptions = {},
): Promise<T> {
  const recoverThenWork = async (): Promise<T> => {
    const interrupted = unfinishedRun(home);
    if (interrupted) await recover(home, interrupted, worktrees);
    return work();
  };
  return withLock(writerLock(home), recoverThenWork, onWait);
}
