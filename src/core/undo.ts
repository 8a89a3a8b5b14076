import { sep } from "node:path";
import { isAtOrBelow } from "../common/paths.js";
import type { Step } from "../generated/plan.js";
import type { Cache } from "../git/cache.js";
import { ABSENT, FOLDER } from "../host/files.js";
import type { Backup, PastChange, PastRun } from "./history.js";
import { SimulatedFs } from "./simulated-fs.js";
import { put } from "./steps/files.js";
import { kindOf } from "./steps/index.js";
import type { Lasting, Left, Reversed } from "./steps/step.js";

/** A change is taken back whole or not at all. */
export type ChangeReversal = Left | { parts: Reversed[]; lasting: Lasting[] };

/** Reverses the changes of one run, which must come last first. */
export class Reverser {
  private readonly fs = new SimulatedFs();
  private readonly backups: Backup[];
  /** Those that the run made on the way to something, innermost first. */
  private readonly folders: string[];

  constructor(
    run: PastRun,
    private readonly cache: Cache,
  ) {
    const steps = run.changes.flatMap((change) => change.steps);
    this.backups = steps.flatMap(({ backups }) => backups).sort((a, b) => a.n - b.n);
    this.folders = steps.flatMap(({ folders }) => folders).sort((a, b) => b.length - a.length);
  }

  async reverse(change: PastChange): Promise<ChangeReversal> {
    const { fs, cache } = this;
    const forget = fs.mark();
    const parts: Reversed[] = [];
    const lasting: Lasting[] = [];
    for (const { step, result, backups } of change.steps.toReversed()) {
      if (result === "failed") continue;
      const forgetStep = fs.mark();
      const verdict = await kindOf(step).reverse(step, {
        ...{ fs, cache, isCertain: result === "done" },
        backupOf: (path) => copyOf(path, backups),
        firstBackupOf: (path) => copyOf(path, this.backups),
      });
      if ("steps" in verdict) parts.push(verdict, this.clearFolders(step));
      else if ("lasting" in verdict) lasting.push(verdict);
      // A step that was killed and did not leave what it meant to has not happened.
      else if (result !== "done") forgetStep();
      else {
        forget();
        return verdict;
      }
    }
    return { parts: parts.filter(({ steps }) => steps.length > 0), lasting };
  }

  /** Removes the folders that the run made above a step's paths, once they are empty. */
  private clearFolders(step: Step): Reversed {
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

function copyOf(path: string, backups: Backup[]): string | undefined {
  return backups.find((backup) => backup.path === path)?.copy;
}
