import { findHome } from "../manifest/find.js";
import type { RunOutcome } from "../reconcile/outcome.js";
import { command, reporting } from "./command.js";
import { asking, type ConsentFlags, converge } from "./converge.js";

export const undoCommand = asking(
  command(
    "undo [run]",
    "Reverse a run: by default the last one that has not been undone. What has changed since is left.",
    "wopal undo",
    "wopal undo 7 --diff",
  ),
).action(
  reporting<ConsentFlags, [string | undefined]>(async (flags, id) => {
    const home = await findHome(flags);
    const { readHistory } = await import("../reconcile/history.js");
    const { chooseRun, planUndo, settleUndo } = await import("../reconcile/undo/index.js");
    let settle: ((outcome: RunOutcome) => void) | undefined;
    let undoes: string | undefined;
    const report = await converge(
      {
        command: "undo",
        home,
        plan: async () => {
          const history = readHistory(home);
          const run = chooseRun(home, history, id);
          const { plan, kept } = await planUndo(home, run, history);
          undoes = run.id;
          settle = (outcome) => settleUndo(home, run, history, kept, outcome);
          return plan;
        },
        settle: (outcome) => settle?.(outcome),
      },
      flags,
    );
    return { ...report, data: { ...(report.data as object), undoes } };
  }),
);
