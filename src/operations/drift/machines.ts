import { WopalError } from "../../common/errors.js";
import { memoized } from "../../common/memo.js";
import { parseStored, type StoredFormat } from "../../common/stored.js";
import { compareText } from "../../common/text.js";
import type { MachineReport } from "../../generated/report.js";
import validate from "../../generated/validators/report.cjs";
import { fetchUpstream } from "../../git/remotes.js";
import { fetchReports } from "../../git/reports.js";
import { gitFailure } from "../../git/run.js";
import { commitGraph, commitsOutside } from "../../git/upstream.js";
import { homeLayout } from "../../home/layout.js";
import { displayPath } from "../../host/paths.js";
import type { Manifest } from "../../manifest/model.js";
import { memoryFoldersIn } from "./behind.js";
import { DAY_MINUTES, graceMinutes, minutesSince } from "./records.js";
import { machineId, reportPlace } from "./report.js";

const REPORT: StoredFormat<MachineReport> = { code: "REPORT_INVALID", version: 1, validate, wayOut: "" };

/** In the order in which machines are listed. A machine has the first that applies. */
export const MACHINE_STATES = ["silent", "failed", "drift", "behind", "diverged", "unreadable", "in-sync"] as const;

export interface MachineStatus extends Partial<MachineReport> {
  id: string;
  state: (typeof MACHINE_STATES)[number];
  isThisMachine: boolean;
  /** How many commits of the remote branch it lacks. Absent if that branch does not have its commit. */
  behind?: number;
  /** Why its report cannot be read. */
  problem?: string;
}

/** What the reports are compared with. */
interface Reference {
  now: Date;
  ownId: string;
  behind(commit: string): number | undefined;
}

/** A job reports at its first run after a day. A date as far ahead is a wrong clock, and must not hide a silence. */
function isSilent({ time, everyMinutes }: MachineReport, now: Date): boolean {
  return Math.abs(minutesSince(time, now)) > DAY_MINUTES + everyMinutes + graceMinutes(everyMinutes);
}

/** Anyone who can push wrote the text, so one that is no report spoils only its own row. */
function machineStatus(id: string, text: string | undefined, reference: Reference): MachineStatus {
  const machine = { id, isThisMachine: id === reference.ownId };
  const unreadable = (problem: string): MachineStatus => ({ ...machine, state: "unreadable", problem });
  let report: MachineReport;
  try {
    report = parseStored(REPORT, id, text ?? "");
  } catch (error) {
    if (!(error instanceof WopalError)) throw error;
    return unreadable(error.suggestion ? "a later wopal wrote it" : "it is not a report");
  }
  if (Number.isNaN(Date.parse(report.time))) return unreadable("it is not a report");
  const behind = reference.behind(report.commit);
  const position = behind ? "behind" : behind === undefined || report.edited ? "diverged" : "in-sync";
  const state = isSilent(report, reference.now) ? "silent" : report.result === "in-sync" ? position : report.result;
  return { ...machine, state, behind, ...report };
}

export function machineStatuses(reports: Map<string, string | undefined>, reference: Reference): MachineStatus[] {
  return [...reports]
    .map(([id, text]) => machineStatus(id, text, reference))
    .sort(
      (a, b) =>
        MACHINE_STATES.indexOf(a.state) - MACHINE_STATES.indexOf(b.state) ||
        compareText(a.host ?? "", b.host ?? "") ||
        compareText(a.id, b.id),
    );
}

/** Two git processes, however many different commits the machines have. */
async function behindCounter(root: string, tip: string, memory: string[]): Promise<Reference["behind"]> {
  const [parents, counted] = await Promise.all([commitGraph(root, tip), commitsOutside(root, tip, memory)]);
  return memoized((commit: string) => {
    if (!parents.has(commit)) return undefined;
    const reached = new Set([commit]);
    for (const next of reached) for (const parent of parents.get(next) ?? []) reached.add(parent);
    return counted.filter((id) => !reached.has(id)).length;
  });
}

export interface Machines {
  /** The remote branch, such as `origin/main`, and its commit. */
  branch: string;
  commit?: string;
  machines: MachineStatus[];
}

/** Every machine that reports to the manifest's remote. */
export async function reportingMachines(manifest: Manifest, now: Date): Promise<Machines> {
  const { root, upstream } = await reportPlace(manifest.path);
  const [reports, commit] = await Promise.all([
    fetchReports(root, upstream.remote, homeLayout.cache(manifest.home)),
    fetchUpstream(root, upstream),
  ]).catch((error: unknown) => {
    throw new WopalError("SOURCE_UNREACHABLE", {
      place: displayPath(root),
      cause: `cannot read the reports on ${upstream.remote}: ${gitFailure(error)}`,
      next: "Check your network and your access: `git fetch` must work there.",
    });
  });
  const behind = commit ? await behindCounter(root, commit, memoryFoldersIn(root, manifest)) : () => undefined;
  const machines = machineStatuses(reports, { now, ownId: machineId(manifest.home), behind });
  return { branch: upstream.tracking.replace("refs/remotes/", ""), commit, machines };
}
