import { dirname } from "node:path";
import PQueue from "p-queue";
import { asWopalError } from "../common/errors.js";
import { memoized } from "../common/memo.js";
import type { StateUpdate } from "../generated/journal.js";
import type { Change, Entry, Plan, Step } from "../generated/plan.js";
import { makeFolders } from "../host/disk.js";
import { exists } from "../host/files.js";
import { isShown } from "./diff.js";
import { Journal, stagingNames } from "./journal.js";
import { updateState } from "./state-update.js";
import { kindOf, withoutPayload } from "./steps/index.js";
import { notAsPlanned, type StepContext } from "./steps/step.js";

/** What became of one change of a plan. */
export interface ChangeOutcome {
  id: string;
  /** `skipped`: something that it depends on did not happen, or the run was interrupted first. */
  status: "done" | "failed" | "skipped" | "blocked";
  /** Why it failed or was skipped. */
  reason?: string;
  next?: string;
}

export interface RunOutcome {
  /** Names the run in `history` and `undo`. Absent when nothing was written. */
  run?: string;
  changes: ChangeOutcome[];
  /** The folder with what was overwritten or removed, if anything was. */
  backup?: string;
  interrupted: boolean;
  milliseconds: number;
}

export type Progress =
  { event: "started"; id: string } | { event: "finished"; outcome: ChangeOutcome } | { event: "interrupted" };

/** One journaled run: the only thing that writes outside `<home>/reconcile`. */
class Run {
  private readonly journal: Journal;
  private readonly token: string;
  private readonly steps: Step[];
  private readonly queueFor = memoized((_key: string) => new PQueue({ concurrency: 1 }));
  private readonly onceResults = new Map<string, Promise<void>>();
  private readonly backedUp = new Set<string>();
  /** What its `put` steps have left, by path. */
  readonly placed = new Map<string, Entry>();
  private count = 0;
  private hasLeftovers = false;

  constructor(plan: Plan, command: string, stateUpdate?: StateUpdate) {
    ({ journal: this.journal, token: this.token } = Journal.begin(plan.home, {
      command,
      manifest: plan.manifest,
      undoes: plan.undoes,
    }));
    if (stateUpdate) this.journal.add({ ...stateUpdate, changes: plan.changes.map(({ id }) => id) });
    this.steps = plan.changes.flatMap((change) => change.steps);
  }

  get id(): string {
    return this.journal.id;
  }

  get backup(): string | undefined {
    return exists(this.journal.backupFolder) ? this.journal.backupFolder : undefined;
  }

  async perform({ id, group, target, action, summary, diffs, steps }: Change): Promise<void> {
    if (action === "blocked") return;
    this.journal.add({ event: "change", id, group, target, action, summary, diffed: diffs?.every(isShown) });
    for (const step of steps) await this.performStep(id, step);
    this.journal.add({ event: "done", id });
  }

  end(): void {
    this.journal.add({ event: "end", time: new Date().toISOString() });
    if (!this.hasLeftovers) this.journal.finish();
  }

  private async performStep(change: string, step: Step): Promise<void> {
    const n = ++this.count;
    const context = this.contextFor(n);
    this.journal.add({ event: "intent", n, change, step: withoutPayload(step) });
    try {
      await kindOf(step).run(step, context);
    } catch (error) {
      try {
        await kindOf(step).cleanUp?.(step, context);
        this.journal.add({ event: "ended", n, result: "failed" });
      } catch {
        // Perhaps for the same reason, such as a full disk. The step stays open, and the next run cleans it up.
        this.hasLeftovers = true;
      }
      throw error;
    }
    this.journal.add({ event: "ended", n, result: "done" });
    // The step has ended either way, so that undo looks at what it did leave.
    const { verify, paths } = kindOf(step);
    if (verify && !(await verify(step))) throw notAsPlanned(step.kind, paths(step).at(-1));
    if (step.kind === "put") this.placed.set(step.path, step.after);
  }

  private contextFor(n: number): StepContext {
    const names = stagingNames(this.token, n);
    return {
      ...names,
      steps: this.steps,
      backUp: (path, options) => {
        if (options?.once && this.backedUp.has(path)) return;
        if (exists(path)) this.journal.backUp(n, path);
        this.backedUp.add(path);
      },
      setAside: (path) => this.journal.setAside(n, path, names.stagingFor(path)),
      makeParents: (path) => {
        const paths = makeFolders(dirname(path));
        if (paths.length > 0) this.journal.add({ event: "folders", n, paths });
      },
      exclusively: (key, work) => this.queueFor(key).add(work),
      once: (key, work) => {
        const done = this.onceResults.get(key) ?? work();
        this.onceResults.set(key, done);
        return done;
      },
    };
  }
}

/** Changes mostly wait, for git or for the clock. Git's own queue bounds the work that is done at once. */
const CHANGES_AT_ONCE = 40;

const LONGEST_PAUSE_MILLISECONDS = 2000;

/**
 * Once full, it waits until it is half empty: changes that start together share git processes and rewrites of a file.
 * The wait has a limit, so that slow changes, such as clones, do not hold up the others.
 */
export function changeQueue(): PQueue {
  const queue = new PQueue({ concurrency: CHANGES_AT_ONCE });
  const timer = setTimeout(() => queue.start(), LONGEST_PAUSE_MILLISECONDS).unref();
  queue.on("active", () => {
    if (queue.pending < CHANGES_AT_ONCE) return;
    queue.pause();
    timer.refresh();
  });
  queue.on("next", () => queue.pending <= CHANGES_AT_ONCE / 2 && queue.start());
  return queue;
}

interface ExecuteOptions {
  /** For the history, such as `ontology update`. */
  command: string;
  /** Once aborted, running changes finish or back out, and no other starts. */
  signal: AbortSignal;
  onProgress(progress: Progress): void;
  stateUpdate?: StateUpdate;
}

export function canRun({ action }: Change): boolean {
  return action !== "blocked";
}

/** Carries out a plan. Independent changes run side by side, and a failure skips only what depends on it. */
export async function execute(plan: Plan, options: ExecuteOptions): Promise<RunOutcome> {
  const { command, signal, onProgress, stateUpdate } = options;
  const started = performance.now();
  const run = plan.changes.some(canRun) ? new Run(plan, command, stateUpdate) : undefined;
  // Files have a queue of their own, so that one space's are written while git checks out the next spaces.
  const [fileQueue, otherQueue] = [new PQueue({ concurrency: 1 }), changeQueue()];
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

  const runWhenReady = async (change: Change): Promise<ChangeOutcome> => {
    const { id, summary, next } = change;
    if (!canRun(change)) return { id, status: "blocked", reason: summary, next };
    const earlier = await Promise.all(change.dependsOn.flatMap((needed) => changes.get(needed) ?? []).map(outcomeOf));
    const missing = earlier.find(({ status }) => status !== "done");
    const queue = change.steps.every(({ kind }) => kind === "put") ? fileQueue : otherQueue;
    if (!missing) return queue.add(() => attempt(change));
    return { id, status: "skipped", reason: missing.status === "skipped" ? missing.reason : `needs ${missing.id}` };
  };

  const outcomeOf = (change: Change): Promise<ChangeOutcome> => {
    const report = (outcome: ChangeOutcome): ChangeOutcome => {
      onProgress({ event: "finished", outcome });
      return outcome;
    };
    const outcome = outcomes.get(change.id) ?? runWhenReady(change).then(report);
    outcomes.set(change.id, outcome);
    return outcome;
  };

  const results = await Promise.all(plan.changes.map(outcomeOf));
  const undone = new Set(results.filter(({ status }) => status !== "done").map(({ id }) => id));
  // Before the run ends, so that after a kill in between, recovery writes the state.
  if (stateUpdate) updateState(plan.home, stateUpdate, { run: run?.id, undone, placed: run?.placed });
  run?.end();
  const milliseconds = Math.round(performance.now() - started);
  return { run: run?.id, changes: results, backup: run?.backup, interrupted: signal.aborted, milliseconds };
}
