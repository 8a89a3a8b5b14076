import { hasCode, WopalError } from "../../common/errors.js";
import { compareText } from "../../common/text.js";
import { findProgram } from "../programs.js";
import { cron } from "./cron.js";
import type { Definition, Installed, Job, Scheduler, SchedulerName } from "./job.js";
import { launchd } from "./launchd.js";
import { schtasks } from "./schtasks.js";
import { hasUnits, systemd, userManagerRuns } from "./systemd.js";

export type { Job };

const SCHEDULERS: Record<SchedulerName, Scheduler> = { systemd, launchd, schtasks, cron };

/** An id becomes part of a file's name, and may come from a stored plan or journal. */
function nameOf(id: string): string {
  if (/^[a-z0-9-]+$/i.test(id)) return `wopal-${id}`;
  throw new WopalError("JOB_INVALID", { cause: `"${id}" is not the id of a scheduled job` });
}

/** Someone who may not use cron can still have a timer. */
async function isInCrontab(name: string): Promise<boolean> {
  try {
    return (await cron.read(name)) !== undefined;
  } catch (error) {
    if (hasCode(error, "SCHEDULER_FAILED")) return false;
    throw error;
  }
}

/**
 * The scheduler for a job on this machine, if there is any. A job stays with the one that has it:
 * a user manager answers in some sessions and not in others, and that must not lead to a second job.
 */
export async function chooseScheduler(
  id: string,
  platform: NodeJS.Platform = process.platform,
): Promise<SchedulerName | undefined> {
  if (platform === "darwin") return "launchd";
  if (platform === "win32") return "schtasks";
  const name = nameOf(id);
  if (hasUnits(name)) return "systemd";
  const hasCron = findProgram("crontab") !== undefined;
  if (!(await userManagerRuns())) return hasCron ? "cron" : undefined;
  return hasCron && (await isInCrontab(name)) ? "cron" : "systemd";
}

export function programOf(scheduler: SchedulerName): string {
  return SCHEDULERS[scheduler].program;
}

/** How often the job really runs. Where a scheduler cannot keep the interval, it runs more often, never less. */
export function actualMinutes(scheduler: SchedulerName, everyMinutes: number): number {
  return SCHEDULERS[scheduler].interval(Math.max(1, Math.floor(everyMinutes)));
}

export function renderJob(scheduler: SchedulerName, job: Job): Definition {
  const variables = Object.entries(job.environment).sort(([a], [b]) => compareText(a, b));
  const unwritable =
    [...job.command, ...Object.values(job.environment)].find((text) => /\p{Cc}/u.test(text)) ??
    Object.keys(job.environment).find((key) => !/^[a-z_]\w*$/i.test(key));
  if (unwritable !== undefined) {
    throw new WopalError("JOB_INVALID", {
      cause: `${JSON.stringify(unwritable)} has a character that a scheduled job cannot hold`,
      next: "Rename that path or variable.",
    });
  }
  const parts = SCHEDULERS[scheduler].render(nameOf(job.id), {
    ...job,
    environment: Object.fromEntries(variables),
    everyMinutes: actualMinutes(scheduler, job.everyMinutes),
  });
  return { scheduler, id: job.id, parts, enabled: true };
}

/** What is installed. It throws when the scheduler cannot tell. */
export async function readJob(scheduler: SchedulerName, id: string): Promise<Installed | undefined> {
  return SCHEDULERS[scheduler].read(nameOf(id));
}

/** Installs a rendered definition, or puts back one that was read. */
export async function installJob(definition: Definition): Promise<void> {
  await SCHEDULERS[definition.scheduler].install(nameOf(definition.id), definition);
}

export async function removeJob(scheduler: SchedulerName, id: string): Promise<void> {
  await SCHEDULERS[scheduler].remove(nameOf(id));
}
