import { basename, dirname, isAbsolute } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { hasCode, type WopalError } from "../common/errors.js";
import { cadence, timeSpan } from "../common/text.js";
import type { InstalledJob, JobStep } from "../generated/plan.js";
import type { JobRecord } from "../generated/state.js";
import { displayPath } from "../host/paths.js";
import { findProgram } from "../host/programs.js";
import { readJob, renderJob } from "../host/scheduler/index.js";
import type { Drift } from "../manifest/model.js";
import { fileDiff } from "./file-diff.js";
import { blocked, change, type Finding, notice } from "./finding.js";
import { groupIds, UNREADABLE_JOB } from "./ids.js";
import type { Survey } from "./survey.js";
import { canReach, deadPath, jobOf, wantedJob } from "./wanted-job.js";

const JOB = "job";

interface Observed {
  job: JobRecord;
  installed?: InstalledJob;
}

interface Actual {
  /** Absent when no job is declared here, or this machine has no scheduler. */
  wanted?: Observed;
  /** Jobs on record that are not the wanted one: no longer declared, or of a manifest or home that moved. */
  former: Observed[];
  held?: JobRecord;
  canNotify: boolean;
}

/** `job` is for the state. */
interface Verdict {
  findings: Finding[];
  job?: JobRecord;
}

async function look(job: JobRecord): Promise<Observed> {
  return { job, installed: await readJob(job.scheduler, job.id) };
}

function canRun([program = ""]: string[], searchPath?: string): boolean {
  // On Windows, a path names the program with its extension, and nothing marks it as executable.
  if (isAbsolute(program)) return process.platform === "win32" || !!findProgram(basename(program), dirname(program));
  return findProgram(program, searchPath) !== undefined;
}

async function observe({ manifest, holdings, orphaned }: Survey, drift?: Drift): Promise<Actual> {
  const held = holdings.get(groupIds.drift)?.job;
  const job = drift && (await wantedJob(manifest, drift, held));
  const former = [held ?? [], orphaned.get(groupIds.drift)?.job ?? []]
    .flat()
    .filter(({ id, scheduler }) => (id !== job?.id || scheduler !== job.scheduler) && canReach(scheduler));
  return {
    wanted: job && (await look(job)),
    former: await Promise.all(former.map(look)),
    held,
    canNotify: !drift?.notify || canRun(drift.notify, job?.searchPath),
  };
}

function jobStep({ job: { scheduler, id }, installed }: Observed, after?: InstalledJob): JobStep {
  return { kind: "job", scheduler, id, before: installed, after };
}

function removal(former: Observed): Finding {
  const { scheduler, id } = former.job;
  const summary = `remove wopal-${id} from ${scheduler}`;
  return change({ key: `${JOB}:${id}`, target: JOB, action: "remove", summary, steps: [jobStep(former)] });
}

function describe({ job, installed }: Observed, drift: Drift, held?: JobRecord): string {
  const dead = installed && held && deadPath(held);
  const reason = dead ? `${displayPath(dead)} is gone; ` : installed?.enabled === false ? "it was turned off; " : "";
  const work = drift.heal ? "pull, apply without asking (runs code) and check" : "check";
  const rounded = job.everyMinutes === drift.everyMinutes ? "" : `, which cannot keep ${timeSpan(drift.everyMinutes)}`;
  return `${reason}${work} ${cadence(job.everyMinutes)} with ${job.scheduler}${rounded}`;
}

function diffJob({ manifest }: Survey, drift: Drift, wanted: Observed, held?: JobRecord): Verdict {
  const { job, installed } = wanted;
  const { parts, enabled } = renderJob(job.scheduler, jobOf(manifest, job));
  if (isDeepStrictEqual(installed, { parts, enabled }))
    return { findings: [], job: { ...job, since: held?.since ?? job.since } };
  const diffs = Object.entries(parts)
    .filter(([kind, text]) => installed?.parts[kind] !== text)
    .map(([kind, text]) => fileDiff(kind, Buffer.from(installed?.parts[kind] ?? ""), Buffer.from(text)));
  const summary = describe(wanted, drift, held);
  const steps = [jobStep(wanted, { parts, enabled })];
  return { findings: [change({ target: JOB, action: installed ? "update" : "create", summary, diffs, steps })], job };
}

function diff(survey: Survey, drift: Drift | undefined, { wanted, former, held, canNotify }: Actual): Verdict {
  const removals = former.filter(({ installed }) => installed).map(removal);
  if (!drift) return { findings: removals };
  if (!wanted) {
    const next = "Install cron, or leave this machine out with `drift.when`.";
    return { findings: [blocked(JOB, "this machine has neither a systemd user session nor cron", next)] };
  }
  const { findings, job } = diffJob(survey, drift, wanted, held);
  const silent = `the job cannot run ${displayPath(drift.notify?.[0] ?? "")}, so it notifies nobody`;
  const notices = canNotify ? [] : [notice("notify", silent, "Install that program, or make it executable.")];
  return { findings: [...removals, ...findings, ...notices], job };
}

/** `drift`: one scheduled job for the manifest. Trouble with the scheduler holds up nothing else. */
export async function driftJob(survey: Survey): Promise<Verdict> {
  const drift = survey.manifest.drift?.skipped ? undefined : survey.manifest.drift;
  try {
    return diff(survey, drift, await observe(survey, drift));
  } catch (error) {
    if (!hasCode(error, "JOB_INVALID", "SCHEDULER_FAILED", "PROGRAM_FAILED")) throw error;
    const { code, message, suggestion } = error as WopalError;
    const next = suggestion || "Make sure that the scheduler works, then run the command again.";
    return { findings: [blocked(JOB, message, next, code === "JOB_INVALID" ? JOB : UNREADABLE_JOB)] };
  }
}
