import { cadence, listed, plural, printable, timeSpan } from "../common/text.js";
import type { RunSummary } from "../core/history.js";
import type { CheckRecord } from "../generated/check.js";
import type { Plan } from "../generated/plan.js";
import { displayPath } from "../host/paths.js";
import type { ManifestRemote } from "../operations/drift/behind.js";
import { type CheckStatus, DAY_MINUTES, minutesSince } from "../operations/drift/records.js";
import { dueChanges, type SpaceStatus } from "../operations/status.js";
import type { MemoryStatus } from "../operations/sync/repositories.js";
import { safeLine } from "./layout.js";
import { paint } from "./style.js";
import { type Cell, table } from "./table.js";

const RESULT_STYLES = { "in-sync": "green", drift: "yellow", failed: "red" } as const;

function stateCell({ state, changes }: SpaceStatus): Cell {
  const cells: Record<SpaceStatus["state"], Cell> = {
    "in-sync": { text: "in sync", style: "green" },
    drift: { text: `${plural(changes, "change")} due`, style: "yellow" },
    missing: { text: "not made yet", style: "yellow" },
    blocked: { text: "blocked", style: "red" },
    skipped: { text: "skipped here", style: "dim" },
  };
  return cells[state];
}

export function ownChangesCell(ownCommits: number, uncommitted: number): Cell {
  const parts = [ownCommits > 0 && plural(ownCommits, "commit"), uncommitted > 0 && `${uncommitted} uncommitted`];
  return parts.filter(Boolean).join(", ") || { text: "none", style: "dim" };
}

export function timeAgo(time: string, now: Date): string {
  const minutes = Math.floor(minutesSince(time, now));
  if (minutes < -DAY_MINUTES) return "in the future";
  const unit = [DAY_MINUTES, 60].find((size) => minutes >= 2 * size) ?? 1;
  return minutes < 1 ? "just now" : `${timeSpan(minutes - (minutes % unit))} ago`;
}

function resultText({ time, result, summary }: CheckRecord, now: Date): string {
  return `${timeAgo(time, now)}, ${paint(RESULT_STYLES[result], safeLine(summary))}`;
}

/** An earlier check's result, and how the machine stands now if that is otherwise. */
function checkText(record: CheckRecord, now: Date, due: number): string {
  const isOutdated = record.result === (due > 0 ? "in-sync" : "drift");
  const present = due > 0 ? plural(due, "change is", "changes are") : "no change is";
  return resultText(record, now) + (isOutdated ? `; ${present} due now` : "");
}

/** What a plan without drift still does. It starts with a space, to follow a sentence. */
export function refreshNote({ changes }: Plan): string {
  return changes.length > 0 ? " The next apply refreshes the agents' files after your edits." : "";
}

/** The last word of every status on the machine as a whole. */
export function driftLine(plan: Plan): string {
  const due = dueChanges(plan).length;
  return due > 0
    ? `${plural(due, "change")} due in all: see \`wopal plan\`.`
    : `Everything is as declared.${refreshNote(plan)}`;
}

/** Says that the manifest is behind its remote, or that the remote could not be asked. */
export function manifestRemoteLines(remote: ManifestRemote | undefined, advice = ""): string[] {
  if (!remote) return [];
  const { branch, behind, error } = remote;
  return [
    behind > 0 && paint("yellow", `The manifest is ${plural(behind, "commit")} behind ${safeLine(branch)}${advice}.`),
    error && `Could not compare the manifest with ${safeLine(`${branch}: ${error}`)}`,
  ].flatMap((line) => line || []);
}

export function memoryLines(status: MemoryStatus, syncCommand: string): string[] {
  const { repository, remote = "", unshared, needsConfirmation, error } = status;
  const place = safeLine(displayPath(repository));
  const advice = remote ? `Run ${syncCommand}.` : "That repository follows no remote branch.";
  return [
    error && `Could not look at the memory in ${place}: ${safeLine(error)}`,
    unshared.length > 0 && `Memory not yet shared, in ${place}: ${safeLine(listed(unshared))}. ${advice}`,
    needsConfirmation && `The job syncs no memory with ${safeLine(remote)} until you confirm it: run ${syncCommand}.`,
  ].flatMap((line) => line || []);
}

/** `due` is the number of changes that are due now. */
export function checkLines({ lastCheck, lastReport, schedule }: CheckStatus, now: Date, due: number): string[] {
  const lines = lastCheck ? [`Last check: ${checkText(lastCheck, now, due)}`] : [];
  if (!schedule) return lines;
  const { scheduler, everyMinutes, lastRun, overdue, log } = schedule;
  const heading = `Scheduled check (${scheduler}, ${cadence(everyMinutes)})`;
  const warning = `It is overdue: the machine was asleep, or ${scheduler} is not running it.`;
  return [
    ...(lastCheck && lastRun && lastCheck.time <= lastRun.time ? [] : lines),
    `${heading}: ${lastRun ? checkText(lastRun, now, due) : "not run yet"}`,
    ...(overdue ? [`  ${paint("yellow", warning)}`] : []),
    ...(lastRun && (overdue || lastRun.result !== "in-sync") ? [`  Log: ${safeLine(displayPath(log))}`] : []),
    ...(lastReport ? [`Last report: ${resultText(lastReport, now)}`] : []),
  ];
}

/** `footer` is further lines, already safe to print. */
export function statusText(plan: Plan, spaces: SpaceStatus[], footer: string[]): string {
  const { manifest, home } = plan;
  const rows = spaces.map((space) => [
    space.name,
    `${space.ontology}/${space.type}`,
    stateCell(space),
    ownChangesCell(space.ownCommits, space.uncommitted),
    displayPath(space.path),
  ]);
  return [
    paint("dim", printable(`manifest ${displayPath(manifest ?? "")}   home ${displayPath(home)}`)),
    rows.length > 0
      ? table(rows, ["space", "layer", "state", "own changes", "path"])
      : "The manifest declares no space.",
    [driftLine(plan), ...footer].join("\n"),
  ].join("\n\n");
}

/** `2026-03-01 14:05`, in local time. */
function localTime(time: string): string {
  const date = new Date(time);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16).replace("T", " ");
}

function changeCounts({ changes }: RunSummary): string {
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
    changeCounts(run),
    status.replace("-", " ") + (undoneBy ? ` by ${undoneBy}` : ""),
    backup ? displayPath(backup) : "",
  ];
}

export function historyText(runs: RunSummary[]): string {
  if (runs.length === 0) return "No run has changed anything in this home yet.";
  return table(runs.map(row), ["run", "when", "command", "changes", "status", "backup"]);
}
