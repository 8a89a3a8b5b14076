import { basename, dirname, isAbsolute } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { hasCode, type WopalError } from "../../common/errors.js";
import { cadence, timeSpan, withoutCredentials } from "../../common/text.js";
import { fileDiff } from "../../core/diff.js";
import { blocked, change, notice, type PlanItem } from "../../core/plan.js";
import type { InstalledJob, JobStep, SchedulerName } from "../../generated/plan.js";
import type { JobRecord } from "../../generated/state.js";
import { statOf } from "../../host/files.js";
import { displayPath } from "../../host/paths.js";
import { findProgram, ownCommand } from "../../host/programs.js";
import { actualMinutes, chooseScheduler, type Job, programOf, readJob, renderJob } from "../../host/scheduler/index.js";
import { searchPathFor } from "../../host/scheduler/job.js";
import { type Drift, type Manifest, manifestId } from "../../manifest/model.js";
import { FOLDER_VARIABLES } from "../../targets/user/folders.js";
import type { PlanContext } from "../context.js";
import { groupIds, UNREADABLE_JOB } from "../ids.js";

/** What git, a credential helper or a notify script is likely to look for. */
const HELPERS = ["node", "ssh", "gh", "git-lfs"];

/** What the job may do besides the check. Each is a key of `drift`, and a flag of `run-job`. */
export const JOB_TASKS = ["heal", "sync", "report"] as const;
export type JobTasks = Partial<Record<(typeof JOB_TASKS)[number], boolean>>;

function canReach(scheduler: SchedulerName): boolean {
  return findProgram(programOf(scheduler)) !== undefined;
}

function deadPath({ wopal }: JobRecord): string | undefined {
  return wopal.find((path) => !statOf(path)?.isFile());
}

/**
 * The job that this machine should have, if it has a scheduler. Whatever is on record and still works is kept,
 * so that another terminal, another copy of wopal and the job's own bare environment all want the same.
 */
async function wantedJob(manifest: Manifest, drift: Drift, recorded?: JobRecord): Promise<JobRecord | undefined> {
  const id = manifestId(manifest);
  const scheduler = recorded && canReach(recorded.scheduler) ? recorded.scheduler : await chooseScheduler(id);
  if (!scheduler) return undefined;

  const notifier = drift.notify?.slice(0, 1).filter((program) => !isAbsolute(program)) ?? [];
  const needed = ["git", programOf(scheduler), ...notifier].filter((name) => findProgram(name));
  const keepsPath =
    recorded?.searchPath !== undefined && needed.every((name) => findProgram(name, recorded.searchPath));
  const holdsToken = drift.notify?.some((word) => withoutCredentials(word) !== word);
  return {
    id,
    scheduler,
    wopal: recorded && !deadPath(recorded) ? recorded.wopal : ownCommand(),
    searchPath: keepsPath && !deadPath(recorded) ? recorded.searchPath : searchPathFor([...needed, ...HELPERS]),
    everyMinutes: actualMinutes(scheduler, drift.everyMinutes),
    since: new Date().toISOString(),
    notify: holdsToken ? undefined : drift.notify,
  };
}

/** The profile is left out: apply remembers it. */
export function jobOf({ path, home, drift, base }: Manifest, { id, wopal, searchPath, everyMinutes }: JobRecord): Job {
  // Without these the job would look for the agents' user folders elsewhere.
  const folders = FOLDER_VARIABLES.flatMap((name) =>
    base?.targets.length && process.env[name] ? [[name, process.env[name]]] : [],
  );
  const tasks = JOB_TASKS.filter((task) => drift?.[task]);
  return {
    id,
    command: [...wopal, "run-job", "--config", path, "--home", home, ...tasks.map((task) => `--${task}`)],
    everyMinutes,
    environment: { ...(searchPath !== undefined && { PATH: searchPath }), ...Object.fromEntries(folders) },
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
  recorded?: JobRecord;
  canNotify: boolean;
}

/** `job` is for the state. */
interface JobPlan {
  items: PlanItem[];
  job?: JobRecord;
}

async function look(job: JobRecord): Promise<Observed> {
  return { job, installed: await readJob(job.scheduler, job.id) };
}

function isRunnable([program = ""]: string[], searchPath?: string): boolean {
  // On Windows, a path names the program with its extension, and nothing marks it as executable.
  if (isAbsolute(program)) return process.platform === "win32" || !!findProgram(basename(program), dirname(program));
  return findProgram(program, searchPath) !== undefined;
}

async function observe({ manifest, states, orphaned }: PlanContext, drift?: Drift): Promise<Actual> {
  const recorded = states.get(groupIds.drift)?.job;
  const job = drift && (await wantedJob(manifest, drift, recorded));
  const former = [recorded ?? [], orphaned.get(groupIds.drift)?.job ?? []]
    .flat()
    .filter(({ id, scheduler }) => (id !== job?.id || scheduler !== job.scheduler) && canReach(scheduler));
  return {
    wanted: job && (await look(job)),
    former: await Promise.all(former.map(look)),
    recorded,
    canNotify: !drift?.notify || isRunnable(drift.notify, job?.searchPath),
  };
}

function jobStep({ job: { scheduler, id }, installed }: Observed, after?: InstalledJob): JobStep {
  return { kind: "job", scheduler, id, before: installed, after };
}

function removal(former: Observed): PlanItem {
  const { scheduler, id } = former.job;
  const summary = `remove wopal-${id} from ${scheduler}`;
  return change({ key: `${JOB}:${id}`, target: JOB, action: "remove", summary, steps: [jobStep(former)] });
}

function describe({ job, installed }: Observed, drift: Drift, recorded?: JobRecord): string {
  const dead = installed && recorded && deadPath(recorded);
  const reason = dead ? `${displayPath(dead)} is gone; ` : installed?.enabled === false ? "it was turned off; " : "";
  const syncs = drift.sync ? "sync memory, " : "";
  const work = drift.heal ? "pull, apply without asking (runs code) and check" : "check";
  const reports = drift.report ? "; report the host's name and each result to the manifest's remote" : "";
  const rounded = job.everyMinutes === drift.everyMinutes ? "" : `, which cannot keep ${timeSpan(drift.everyMinutes)}`;
  return `${reason}${syncs}${work} ${cadence(job.everyMinutes)} with ${job.scheduler}${rounded}${reports}`;
}

function diffJob({ manifest }: PlanContext, drift: Drift, wanted: Observed, recorded?: JobRecord): JobPlan {
  const { job, installed } = wanted;
  const { parts, enabled } = renderJob(job.scheduler, jobOf(manifest, job));
  if (isDeepStrictEqual(installed, { parts, enabled }))
    return { items: [], job: { ...job, since: recorded?.since ?? job.since } };
  const diffs = Object.entries(parts)
    .filter(([kind, text]) => installed?.parts[kind] !== text)
    .map(([kind, text]) => fileDiff(kind, Buffer.from(installed?.parts[kind] ?? ""), Buffer.from(text)));
  const summary = describe(wanted, drift, recorded);
  const steps = [jobStep(wanted, { parts, enabled })];
  return { items: [change({ target: JOB, action: installed ? "update" : "create", summary, diffs, steps })], job };
}

function diff(
  context: PlanContext,
  drift: Drift | undefined,
  { wanted, former, recorded, canNotify }: Actual,
): JobPlan {
  const removals = former.filter(({ installed }) => installed).map(removal);
  if (!drift) return { items: removals };
  if (!wanted) {
    const next = "Install cron, or leave this machine out with `drift.when`.";
    return { items: [blocked(JOB, "this machine has neither a systemd user session nor cron", next)] };
  }
  const { items, job } = diffJob(context, drift, wanted, recorded);
  const silent = `the job cannot run ${displayPath(drift.notify?.[0] ?? "")}, so it notifies nobody`;
  const notices = canNotify ? [] : [notice("notify", silent, "Install that program, or make it executable.")];
  return { items: [...removals, ...items, ...notices], job };
}

/** `drift`: one scheduled job for the manifest. Trouble with the scheduler holds up nothing else. */
export async function driftJob(context: PlanContext): Promise<JobPlan> {
  const drift = context.manifest.drift?.skipped ? undefined : context.manifest.drift;
  try {
    return diff(context, drift, await observe(context, drift));
  } catch (error) {
    if (!hasCode(error, "JOB_INVALID", "SCHEDULER_FAILED", "PROGRAM_FAILED")) throw error;
    const { code, message, suggestion } = error as WopalError;
    const next = suggestion || "Make sure that the scheduler works, then run the command again.";
    return { items: [blocked(JOB, message, next, code === "JOB_INVALID" ? JOB : UNREADABLE_JOB)] };
  }
}
