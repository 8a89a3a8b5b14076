import { join } from "node:path";
import type { ChangeBegan, RunBegan, RunUndone, StepEnded } from "../generated/journal.js";
import type { Step } from "../generated/plan.js";
import { exists } from "../host/files.js";
import { Journal, runIds } from "./journal.js";

export interface Backup {
  /** The step that took it. */
  n: number;
  /** Where it was. */
  path: string;
  /** Where it is kept. */
  copy: string;
}

interface RecordedStep {
  step: Step;
  /** Absent when the run was killed during the step, which may then have happened or not. */
  result?: StepEnded["result"];
  backups: Backup[];
  /** Parent folders that it created. */
  folders: string[];
}

export interface RecordedChange extends ChangeBegan {
  steps: RecordedStep[];
  isDone: boolean;
}

/** A run as its journal records it. */
export interface RecordedRun extends Pick<RunBegan, "command" | "manifest" | "undoes" | "time"> {
  id: string;
  journal: Journal;
  /** Those that touched something, in the order in which they began. */
  changes: RecordedChange[];
  /** It was not killed, and every change that it began was made. */
  isComplete: boolean;
  /** Each time that it was reversed: by which run, unless nothing was left to reverse. */
  reversals: RunUndone[];
}

function readRun(journal: Journal): RecordedRun | undefined {
  const [first, ...lines] = journal.read();
  if (first?.event !== "run") return undefined;
  const changes = new Map<string, RecordedChange>();
  const steps = new Map<number, RecordedStep>();
  for (const line of lines) {
    if (line.event === "change") {
      changes.set(line.id, { ...line, steps: [], isDone: false });
    } else if (line.event === "intent") {
      const recorded: RecordedStep = { step: line.step, backups: [], folders: [] };
      steps.set(line.n, recorded);
      changes.get(line.change)?.steps.push(recorded);
    } else if (line.event === "backup") {
      steps.get(line.n)?.backups.push({ n: line.n, path: line.path, copy: join(journal.backupFolder, line.name) });
    } else if (line.event === "folders") steps.get(line.n)?.folders.push(...line.paths);
    else if (line.event === "ended") Object.assign(steps.get(line.n) ?? {}, { result: line.result });
    else if (line.event === "done") Object.assign(changes.get(line.id) ?? {}, { isDone: true });
  }
  const { command, manifest, undoes, time } = first;
  const begun = [...changes.values()];
  return {
    ...{ id: journal.id, journal, command, manifest, undoes, time },
    changes: begun.filter((change) => change.steps.some(({ result }) => result !== "failed")),
    isComplete: lines.some(({ event }) => event === "end") && begun.every(({ isDone }) => isDone),
    reversals: lines.filter((line) => line.event === "undone"),
  };
}

/** Every run of a home that changed something, oldest first. */
export function readHistory(home: string): RecordedRun[] {
  return runIds(home)
    .flatMap((id) => readRun(new Journal(home, id)) ?? [])
    .filter(({ changes }) => changes.length > 0);
}

/** The latest undo of a run that has not itself been undone. */
export function activeUndo(run: RecordedRun, history: RecordedRun[]): RunUndone | undefined {
  return run.reversals.findLast(({ by }) => {
    const undo = history.find(({ id }) => id === by);
    return !undo || !activeUndo(undo, history);
  });
}

/** What a run overwrote or removed, as far as it is still kept. */
function backupsOf({ changes }: RecordedRun): Backup[] {
  return changes.flatMap(({ steps }) => steps.flatMap(({ backups }) => backups)).filter(({ copy }) => exists(copy));
}

export interface RunSummary extends Pick<RecordedRun, "id" | "time" | "command" | "manifest" | "undoes"> {
  status: "done" | "incomplete" | "undone" | "partly-undone";
  undoneBy?: string;
  changes: Pick<RecordedChange, "id" | "action" | "summary">[];
  /** The folder with the backups. */
  backup?: string;
  backups: Omit<Backup, "n">[];
}

function statusOf({ isComplete }: RecordedRun, reversal?: RunUndone): RunSummary["status"] {
  if (reversal) return reversal.partly ? "partly-undone" : "undone";
  return isComplete ? "done" : "incomplete";
}

/** Newest first. */
export function summarizeHistory(home: string): RunSummary[] {
  const history = readHistory(home);
  return history.toReversed().map((run) => {
    const { id, time, command, manifest, undoes, changes, journal } = run;
    const [reversal, backups] = [activeUndo(run, history), backupsOf(run)];
    return {
      ...{ id, time, command, manifest, undoes },
      status: statusOf(run, reversal),
      undoneBy: reversal?.by,
      changes: changes.map((change) => ({ id: change.id, action: change.action, summary: change.summary })),
      backup: backups.length > 0 ? journal.backupFolder : undefined,
      backups: backups.map(({ path, copy }) => ({ path, copy })),
    };
  });
}
