import type { RunSummary } from "../core/history.js";
import { displayPath } from "../host/paths.js";
import { table } from "./table.js";

/** `2026-03-01 14:05`, in local time. */
function localTime(time: string): string {
  const date = new Date(time);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16).replace("T", " ");
}

function tally({ changes }: RunSummary): string {
  const counts = Object.entries({ create: "+", update: "~", remove: "-" }).map(([action, mark]) => {
    const count = changes.filter((change) => change.action === action).length;
    return count > 0 ? `${mark}${count}` : "";
  });
  return counts.filter(Boolean).join(" ");
}

function row(run: RunSummary): string[] {
  const { id, time, command, undoes, status, undoneBy, backup } = run;
  return [
    id,
    localTime(time),
    undoes ? `${command} ${undoes}` : command,
    tally(run),
    status.replace("-", " ") + (undoneBy ? ` by ${undoneBy}` : ""),
    backup ? displayPath(backup) : "",
  ];
}

export function historyText(runs: RunSummary[]): string {
  if (runs.length === 0) return "No run has changed anything in this home yet.";
  return table(runs.map(row), ["run", "when", "command", "changes", "status", "backup"]);
}
