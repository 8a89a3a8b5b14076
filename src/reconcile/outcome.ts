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
