import { sep } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { isAtOrBelow } from "../common/paths.js";
import type { Step } from "../generated/plan.js";
import type { Cache } from "../git/cache.js";
import { ABSENT, FOLDER } from "../host/files.js";
import type { RecordedChange, RecordedRun } from "./history.js";
import { SimulatedFs } from "./simulated-fs.js";
import { put } from "./steps/files.js";
import { kindOf } from "./steps/index.js";
import type { Irreversible, Refusal, Reversed } from "./steps/step.js";

/** A change is undone completely or not at all. */
export type ChangeReversal = Refusal | { parts: Reversed[]; irreversible: Irreversible[] };

/** Reverses the changes of one run, which must be passed in reverse order. */
export class Reverser {
  private readonly fs = new SimulatedFs();
  /** The run's first copy of each path. */
  private readonly firstCopies: Map<string, string>;
  /** Parent folders that the run created, innermost first. */
  private readonly folders: string[];

  constructor(
    run: RecordedRun,
    private readonly cache: Cache,
    /** Earlier undos of the run, which may have stopped in the middle of a change. */
    private readonly attempts: RecordedRun[],
  ) {
    const steps = run.changes.flatMap((change) => change.steps);
    const backups = steps.flatMap((step) => step.backups).sort((a, b) => a.n - b.n);
    this.firstCopies = new Map(backups.reverse().map(({ path, copy }) => [path, copy]));
    this.folders = steps.flatMap(({ folders }) => folders).sort((a, b) => b.length - a.length);
  }

  async reverse(change: RecordedChange): Promise<ChangeReversal> {
    const { fs, cache } = this;
    const rollBack = fs.mark();
    const parts: Reversed[] = [];
    const irreversible: Irreversible[] = [];
    const madeEarlier = this.stepsMadeFor(change);
    for (const { step, result, backups } of change.steps.toReversed()) {
      if (result === "failed") continue;
      const match = madeEarlier.findIndex((made) => actOnSamePaths(made, step));
      const wasReversed = match >= 0;
      if (wasReversed) madeEarlier.splice(match, 1);
      const rollBackStep = fs.mark();
      const reversal = await kindOf(step).reverse(step, {
        ...{ fs, cache, isFinished: result === "done" },
        backupOf: (path) => backups.find((backup) => backup.path === path)?.copy,
        firstBackupOf: (path) => this.firstCopies.get(path),
      });
      if ("steps" in reversal) parts.push(reversal, this.removeEmptyFolders(step));
      else if ("irreversible" in reversal) irreversible.push(reversal);
      // A killed step whose result is not there never took effect, so there is nothing to undo.
      // Nor is there for one that was reversed, and whose result the next reversal then renamed or moved.
      else if (result !== "done" || wasReversed) rollBackStep();
      else {
        rollBack();
        return reversal;
      }
    }
    return { parts: parts.filter(({ steps }) => steps.length > 0), irreversible };
  }

  /** The steps that earlier undos completed for a change. */
  private stepsMadeFor({ id }: RecordedChange): Step[] {
    const begun = this.attempts.flatMap(({ changes }) => changes.filter((change) => change.id === id));
    return begun.flatMap(({ steps }) => steps.filter(({ result }) => result === "done").map(({ step }) => step));
  }

  /** Removes the folders that the run made above a step's paths, once they are empty. */
  private removeEmptyFolders(step: Step): Reversed {
    const { fs } = this;
    const paths = kindOf(step).paths(step);
    const steps: Step[] = [];
    for (const folder of this.folders.filter((made) => paths.some((path) => isAtOrBelow(made, path, sep)))) {
      if (fs.entry(folder).kind !== "folder" || fs.list(folder).length > 0) continue;
      fs.set(folder, ABSENT);
      steps.push(put(folder, FOLDER, ABSENT));
    }
    return { steps };
  }
}

function actOnSamePaths(a: Step, b: Step): boolean {
  return a.kind === b.kind && isDeepStrictEqual(kindOf(a).paths(a).toSorted(), kindOf(b).paths(b).toSorted());
}
