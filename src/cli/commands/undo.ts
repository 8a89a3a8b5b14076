import type { RunOutcome } from "../../core/execute.js";
import { findHome } from "../../manifest/find.js";
import { list } from "../../ui/report.js";
import { historyText } from "../../ui/status.js";
import { command, reporting } from "../command.js";
import { type ConsentFlags, converge, withConsentFlags } from "../converge.js";

export const historyCommand = command(
  "history",
  "List the runs that changed something, newest first, with their backups.",
  "wopal history",
  "wopal history --json",
).action(
  reporting(async (flags) => {
    const { summarizeHistory } = await import("../../core/history.js");
    const runs = summarizeHistory(await findHome(flags));
    return { data: list(runs), text: historyText(runs) };
  }),
);

export const undoCommand = withConsentFlags(
  command(
    "undo [run]",
    "Reverse a run: by default the last one that has not been undone. What has changed since is left.",
    "wopal undo",
    "wopal undo 7 --diff",
  ),
).action(
  reporting<ConsentFlags, [string | undefined]>(async (flags, id) => {
    const home = await findHome(flags);
    const { readHistory } = await import("../../core/history.js");
    const { chooseRun, planUndo } = await import("../../operations/undo.js");
    const { settleUndo } = await import("../../operations/undo-state.js");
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
