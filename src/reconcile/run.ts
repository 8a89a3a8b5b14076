import { dirname } from "node:path";
import PQueue from "p-queue";
import { memoized } from "../common/memo.js";
import type { Ledger } from "../generated/journal.js";
import type { Change, Plan, Step } from "../generated/plan.js";
import { makeFolders } from "../host/disk.js";
import { exists } from "../host/files.js";
import { isShown } from "../resources/file-diff.js";
import { Journal, scratchOf } from "./journal.js";
import { kindOf, withoutPayload } from "./steps/index.js";
import type { StepContext } from "./steps/step.js";

/** One journaled run: the only thing that writes outside `<home>/reconcile`. */
export class Run {
  private readonly journal: Journal;
  private readonly token: string;
  private readonly steps: Step[];
  private readonly queueFor = memoized((_key: string) => new PQueue({ concurrency: 1 }));
  private readonly begun = new Map<string, Promise<void>>();
  private readonly backedUp = new Set<string>();
  private count = 0;
  private hasLeftovers = false;

  constructor(plan: Plan, command: string, ledger?: Ledger) {
    ({ journal: this.journal, token: this.token } = Journal.begin(plan.home, {
      command,
      manifest: plan.manifest,
      undoes: plan.undoes,
    }));
    if (ledger) this.journal.add({ ...ledger, changes: plan.changes.map(({ id }) => id) });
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
        await kindOf(step).clear?.(step, context);
        this.journal.add({ event: "ended", n, result: "failed" });
      } catch {
        // Perhaps for the same reason, such as a full disk. The step stays open, and the next run clears it.
        this.hasLeftovers = true;
      }
      throw error;
    }
    this.journal.add({ event: "ended", n, result: "done" });
  }

  private contextFor(n: number): StepContext {
    const scratch = scratchOf(this.token, n);
    return {
      ...scratch,
      steps: this.steps,
      backUp: (path, options) => {
        if (options?.once && this.backedUp.has(path)) return;
        if (exists(path)) this.journal.backUp(n, path);
        this.backedUp.add(path);
      },
      setAside: (path) => this.journal.setAside(n, path, scratch.stagingFor(path)),
      makeParents: (path) => {
        const paths = makeFolders(dirname(path));
        if (paths.length > 0) this.journal.add({ event: "folders", n, paths });
      },
      inTurn: (key, work) => this.queueFor(key).add(work),
      once: (key, work) => {
        const done = this.begun.get(key) ?? work();
        this.begun.set(key, done);
        return done;
      },
    };
  }
}
