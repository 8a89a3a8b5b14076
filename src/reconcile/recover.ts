import { join } from "node:path";
import type { StepIntended } from "../generated/journal.js";
import { homeLayout } from "../host/home.js";
import { lockHolder, withLock } from "../host/lock.js";
import { Journal, runIds, scratchOf } from "./journal.js";
import { kindOf } from "./steps/index.js";

function writerLock(home: string): string {
  return join(homeLayout.reconcile(home), "writer");
}

/** The process that is writing to a home now, in words. */
export function activeWriter(home: string): string | undefined {
  return lockHolder(writerLock(home));
}

/** The last run, if it did not finish. Every writer clears that first, so no earlier one can be unfinished. */
export function unfinishedRun(home: string): Journal | undefined {
  const id = runIds(home).at(-1);
  const journal = id === undefined ? undefined : new Journal(home, id);
  return journal?.isUnfinished ? journal : undefined;
}

/** Recovery is planning again, never replay: the journal only says which leftovers are wopal's own to clear. */
async function clearLeftovers(journal: Journal): Promise<void> {
  journal.reopen();
  const lines = journal.read();
  const [first] = lines;
  const ended = new Set(lines.flatMap((line) => (line.event === "ended" ? line.n : [])));
  const open = lines.filter((line): line is StepIntended => line.event === "intent" && !ended.has(line.n));
  for (const { n, step } of open) {
    if (first?.event === "run") await kindOf(step).clear?.(step, scratchOf(first.token, n));
    journal.add({ event: "ended", n, result: "interrupted" });
  }
  journal.finish();
}

/** Runs `work` as the one writer of a home, after clearing what an interrupted run left half made. */
export function asWriter<T>(home: string, work: () => Promise<T>, onWait?: (holder: string) => void): Promise<T> {
  const recoverThenWork = async (): Promise<T> => {
    const interrupted = unfinishedRun(home);
    if (interrupted) await clearLeftovers(interrupted);
    return work();
  };
  return withLock(writerLock(home), recoverThenWork, onWait);
}
