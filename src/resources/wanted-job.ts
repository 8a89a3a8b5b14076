import { isAbsolute } from "node:path";
import { withoutCredentials } from "../common/text.js";
import type { SchedulerName } from "../generated/plan.js";
import type { JobRecord } from "../generated/state.js";
import { statOf } from "../host/files.js";
import { findProgram } from "../host/programs.js";
import { actualMinutes, chooseScheduler, type Job, programOf } from "../host/scheduler/index.js";
import { searchPathFor } from "../host/scheduler/search-path.js";
import { ownCommand } from "../host/self.js";
import { manifestId } from "../manifest/id.js";
import type { Drift, Manifest } from "../manifest/model.js";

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
