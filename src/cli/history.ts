import { findHome } from "../manifest/find.js";
import { list } from "../ui/report.js";
import { command, reporting } from "./command.js";

export const historyCommand = command(
  "history",
  "List the runs that changed something, newest first, with their backups.",
  "wopal history",
  "wopal history --json",
).action(
  reporting(async (flags) => {
    const { summarizeHistory } = await import("../reconcile/history.js");
    const { historyText } = await import("../ui/history.js");
    const runs = summarizeHistory(await findHome(flags));
    return { data: list(runs), text: historyText(runs) };
  }),
);
