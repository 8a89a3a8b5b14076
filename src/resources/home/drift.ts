import { basename, dirname, isAbsolute } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { hasCode, type WopalError } from "../../common/errors.js";
import { cadence, timeSpan, withoutCredentials } from "../../common/text.js";
import { fileDiff } from "../../core/diff.js";
import { blocked, change, type Finding, notice } from "../../core/plan.js";
import type { InstalledJob, JobStep, SchedulerName } from "../../generated/plan.js";
import type { JobRecord } from "../../generated/state.js";
import { statOf } from "../../host/files.js";
import { displayPath } from "../../host/paths.js";
import { findProgram, ownCommand } from "../../host/programs.js";
import { actualMinutes, chooseScheduler, type Job, programOf, readJob, renderJob } from "../../host/scheduler/index.js";
import { searchPathFor } from "../../host/scheduler/job.js";
import { type Drift, type Manifest, manifestId } from "../../manifest/model.js";
import type { PlanContext } from "../context.js";
import { groupIds, UNREADABLE_JOB } from "../ids.js";

/** What git, a credential helper or a notify script is likely to look for. */
const HELPERS = ["node", "ssh", "gh", "git-lfs"];

export function canReach(scheduler: SchedulerName): boolean {
  return findProgram(programOf(scheduler)) !== undefined;
}

export function deadPath({ wopal }: JobRecord): string | undefined {
  return wopal.find((path) => !statOf(path)?.isFile());
}

/**
 * The job that this machine should have, if it has a scheduler. Whatever is on record and still works is kept,
 * so that another terminal, another copy of wopal and the job's own bare environment all want the same.
 */
export async function wantedJob(manifest: Manifest, drift: Drift, held?: JobRecord): Promise<JobRecord | undefined> {
  const id = manifestId(manifest);
  const scheduler = held && canReach(held.scheduler) ? held.scheduler : await chooseScheduler(id);
  if (!scheduler) return undefined;

  const notifier = drift.notify?.slice(0, 1).filter((program) => !isAbsolute(program)) ?? [];
  const needed = ["git", programOf(scheduler), ...notifier].filter((name) => findProgram(name));
  const keepsPath = held?.searchPath !== undefined && needed.every((name) => findProgram(name, held.searchPath));
  const holdsToken = drift.notify?.some((word) => withoutCredentials(word) !== word);
  return {
    id,
    scheduler,
    wopal: held && !deadPath(held) ? held.wopal : ownCommand(),
    searchPath: keepsPath && !deadPath(held) ? held.searchPath : searchPathFor([...needed, ...HELPERS]),
    everyMinutes: actualMinutes(scheduler, drift.everyMinutes),
    since: new Date().toISOString(),
    notify: holdsToken ? undefined : drift.notify,
  };
}

/** The profile is left out: apply remembers it. */
export function jobOf({ path, home, drift }: Manifest, { id, wopal, searchPath, everyMinutes }: JobRecord): Job {
  return {
    id,
    command: [...wopal, "run-job", "--config", path, "--home", home, ...(drift?.heal ? ["--heal"] : [])],
    everyMinutes,
    environment: searchPath === undefined ? {} : { PATH: searchPath },
  };
}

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

async function observe({ manifest, states: holdings, orphaned }: PlanContext, drift?: Drift): Promise<Actual> {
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

function diffJob({ manifest }: PlanContext, drift: Drift, wanted: Observed, held?: JobRecord): Verdict {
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

function diff(context: PlanContext, drift: Drift | undefined, { wanted, former, held, canNotify }: Actual): Verdict {
  const removals = former.filter(({ installed }) => installed).map(removal);
  if (!drift) return { findings: removals };
  if (!wanted) {
    const next = "Install cron, or leave this machine out with `drift.when`.";
    return { findings: [blocked(JOB, "this machine has neither a systemd user session nor cron", next)] };
  }
  const { findings, job } = diffJob(context, drift, wanted, held);
  const silent = `the job cannot run ${displayPath(drift.notify?.[0] ?? "")}, so it notifies nobody`;
  const notices = canNotify ? [] : [notice("notify", silent, "Install that program, or make it executable.")];
  return { findings: [...removals, ...findings, ...notices], job };
}

/** `drift`: one scheduled job for the manifest. Trouble with the scheduler holds up nothing else. */
export async function driftJob(context: PlanContext): Promise<Verdict> {
  const drift = context.manifest.drift?.skipped ? undefined : context.manifest.drift;
  try {
    return diff(context, drift, await observe(context, drift));
  } catch (error) {
    if (!hasCode(error, "JOB_INVALID", "SCHEDULER_FAILED", "PROGRAM_FAILED")) throw error;
    const { code, message, suggestion } = error as WopalError;
    const next = suggestion || "Make sure that the scheduler works, then run the command again.";
    return { findings: [blocked(JOB, message, next, code === "JOB_INVALID" ? JOB : UNREADABLE_JOB)] };
  }
}
