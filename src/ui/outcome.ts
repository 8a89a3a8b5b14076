import { groupBy, listed, plural } from "../common/text.js";
import type { ChangeOutcome, RunOutcome } from "../core/execute.js";
import type { Plan } from "../generated/plan.js";
import { displayPath } from "../host/paths.js";
import { advice, changeLabels, hangingIndent, paragraphs, safeLine, screenWidth } from "./layout.js";
import { type Row, rowLayout, rowLines } from "./rows.js";
import { paint, paintAs } from "./style.js";

const DONE_WORDS = { create: "created", update: "updated", remove: "removed" } as const;

function duration(milliseconds: number): string {
  const seconds = Math.round(milliseconds / 1000);
  if (seconds >= 60) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  return `${Math.max(0.1, milliseconds / 1000).toFixed(1)} s`;
}

function withStatus({ changes }: RunOutcome, status: ChangeOutcome["status"]): ChangeOutcome[] {
  return changes.filter((change) => change.status === status);
}

/** Every failed and blocked change, then the skipped ones by their reason. */
function unfinishedRows(plan: Plan, outcome: RunOutcome): Row[] {
  const label = changeLabels(plan);
  const planned = new Map(plan.changes.map((change) => [change.id, change]));
  const failed = withStatus(outcome, "failed").map(
    ({ id, reason = "failed", next }): Row => ({ mark: "failed", target: label(id), summary: reason, next }),
  );
  const blocked = withStatus(outcome, "blocked").map(
    ({ id, reason = planned.get(id)?.summary ?? "blocked", next = planned.get(id)?.next }): Row => ({
      mark: "blocked",
      target: label(id),
      summary: reason,
      next,
    }),
  );
  const skipped = groupBy(withStatus(outcome, "skipped"), ({ reason }) => reason).map((same): Row => {
    const [{ id, reason, next }] = same;
    const summary = reason ? `skipped: ${reason}` : "skipped";
    if (same.length === 1) return { mark: "skipped", target: label(id), summary, next };
    const details = [listed(same.map((change) => label(change.id)))];
    return { mark: "skipped", target: plural(same.length, "change"), summary, details, next };
  });
  return [...failed, ...blocked, ...skipped];
}

function summaryLine(plan: Plan, outcome: RunOutcome): string {
  const done = new Set(withStatus(outcome, "done").map(({ id }) => id));
  const time = duration(outcome.milliseconds);
  const counts = Object.entries(DONE_WORDS).flatMap(([action, word]) => {
    const count = plan.changes.filter((change) => change.action === action && done.has(change.id)).length;
    return count > 0 ? [`${count} ${word}`] : [];
  });
  const unfinished = (["failed", "skipped", "blocked"] as const).flatMap((status) => {
    const count = withStatus(outcome, status).length;
    return count > 0 ? [paintAs(status, `${count} ${status}`)] : [];
  });
  const totals = [...counts, ...unfinished].join(", ") || "nothing changed";
  if (outcome.interrupted) return `${paint("yellow", "Interrupted")} after ${time}: ${totals}.`;
  if (unfinished.length === 0) return `${paint("green", "Applied")} in ${time}: ${totals}.`;
  if (done.size === 0) return `${paint("red", "Not applied")}: ${totals}.`;
  return `${paint("yellow", "Partly applied")} in ${time}: ${totals}.`;
}

/** How a run ended, set off from the plan above it by a line. `next` is the command to type now. */
export function outcomeText(plan: Plan, outcome: RunOutcome, next?: string): string {
  const width = screenWidth();
  const rows = unfinishedRows(plan, outcome);
  const layout = rowLayout(rows, width);
  const closing = hangingIndent("", summaryLine(plan, outcome), width);
  const due = plan.changes.filter(({ action }) => action !== "blocked");
  const left = due.length - withStatus(outcome, "done").length;
  if (outcome.interrupted && left > 0) {
    closing.push(
      ...hangingIndent(
        "",
        `${plural(left, "change is", "changes are")} left for the next ${plan.undoes ? "undo" : "apply"}.`,
        width,
      ),
    );
  }
  // The terminal wraps the path, so that it can be pasted.
  if (outcome.backup) closing.push(`${paint("dim", "Backup:")} ${safeLine(displayPath(outcome.backup))}`);
  if (next) closing.push(...advice(`${paint("bold", "Next:")} `, safeLine(next), width));
  return `\n${paragraphs([rows.flatMap((row) => rowLines(row, layout)), closing])}`;
}
