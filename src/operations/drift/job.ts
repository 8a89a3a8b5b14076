import { WopalError } from "../../common/errors.js";
import { listed, printable, withoutCredentials } from "../../common/text.js";
import { readText, writeOwnFile } from "../../host/files.js";
import { withLock } from "../../host/lock.js";
import { repositoryOf } from "../../host/paths.js";
import { readJob } from "../../host/scheduler/index.js";
import type { ManifestPlace } from "../../manifest/model.js";
import { JOB_TASKS, type JobTasks } from "../../resources/home/drift.js";
import { failureSummary } from "./check.js";
import { type JobResult, notifyOnce } from "./notify.js";
import { checksPath, recordedJob, writeRecord } from "./records.js";
import { reportOnce } from "./report.js";
import { type CommandResult, runCommand } from "./run-command.js";

/** These errors of a sync or a heal are not failures of the job. The check reports what is left of them. */
const EXPECTED_ERRORS = ["BLOCKED", "BUSY", "MANIFEST_INVALID", "NO_MEMORY"];
/** Jobs on several machines start in the same minute, so one push often comes between another's fetch and push. */
const RETRIED_SYNC_ERRORS = ["APPLY_FAILED", "CHANGED_SINCE_PLAN"];
const SYNC_ATTEMPTS = 3;
const MOST_LOG_LINES = 1000;
const LONGEST_LOG_LINE = 500;

interface JobRun {
  result: JobResult["result"] | "skipped";
  /** What it added to the log. */
  lines: string[];
  notifyFailure?: string;
}

/** Without `heal`, nobody has agreed to a pull of the manifest, which the check would then run. */
async function sync(place: ManifestPlace, { heal }: JobTasks): Promise<CommandResult> {
  const flags = ["--yes", "--confirmed-only", ...(heal ? [] : ["--memory-only"])];
  for (let attempt = 1; ; attempt++) {
    const synced = await runCommand(place, "sync", flags);
    if (attempt === SYNC_ATTEMPTS || !RETRIED_SYNC_ERRORS.includes(synced.error?.code ?? "")) return synced;
  }
}

function failureLine(task: string, error: CommandResult["error"]): string | undefined {
  return error && `could not ${task}: ${[error.message, error.suggestion].filter(Boolean).join(" → ")}`;
}

function syncLines({ data, error }: CommandResult): string[] {
  return [
    ...(data?.changes ?? []).map(({ status, summary }) => status === "done" && `synced: ${summary}`),
    ...(data?.notices ?? []).map(({ summary, next }) => [summary, next].filter(Boolean).join(" → ")),
    failureLine("sync", error),
  ].flatMap((line) => line || []);
}

function heal(place: ManifestPlace): Promise<CommandResult> {
  return runCommand(place, "apply", [...(repositoryOf(place.path) ? ["--pull"] : []), "--yes", "--frozen"]);
}

function healingLines({ data, error }: CommandResult): string[] {
  const done = data?.changes?.filter(({ status }) => status === "done").map(({ id }) => id) ?? [];
  return [
    data?.pulled && `pulled ${data.pulled.to}`,
    done.length > 0 && `healed ${listed(done, 10)}`,
    failureLine("heal", error),
  ].flatMap((line) => line || []);
}

function jobResult(checked: CommandResult, synced?: CommandResult, healed?: CommandResult): JobResult {
  // Memory that could not be synced stops the pull, and then the sync's error is the one to act on.
  const earlier = healed?.error?.code.startsWith("PULL_") ? [synced, healed] : [healed, synced];
  const errors = earlier.flatMap((result) => result?.error ?? []);
  const error = errors.find(({ code }) => !EXPECTED_ERRORS.includes(code)) ?? checked.error;
  const changes = checked.data?.changes?.map(({ action, id }) => `${action} ${id}`) ?? [];
  if (error) return { result: "failed", summary: failureSummary(error.message), checked, error, changes };
  return { result: checked.data?.result ?? "failed", summary: checked.data?.summary ?? "", checked, changes };
}

function log(place: ManifestPlace, texts: string[]): string[] {
  const path = checksPath(place, "job.log");
  const lines = texts.map((text) =>
    printable(withoutCredentials(text).replace(/\s*\n\s*/g, " ")).slice(0, LONGEST_LOG_LINE),
  );
  const earlier = readText(path)?.match(/.*\n/g) ?? [];
  const added = lines.map((line) => `${new Date().toISOString()} ${line}\n`);
  writeOwnFile(path, [...earlier, ...added].slice(-MOST_LOG_LINES).join(""));
  return lines;
}

async function runTasks(place: ManifestPlace, tasks: JobTasks): Promise<JobRun> {
  // First, since memory that both sides have changed would stop the pull.
  const synced = tasks.sync ? await sync(place, tasks) : undefined;
  const healed = tasks.heal ? await heal(place) : undefined;
  const healing = [...(synced ? syncLines(synced) : []), ...(healed ? healingLines(healed) : [])];
  const checked = await runCommand(place, "check");
  if (checked.error?.code === "BUSY")
    return { result: "skipped", lines: log(place, [...healing, `skipped: ${checked.error.message}`]) };

  const outcome = jobResult(checked, synced, healed);
  const { result, summary, changes } = outcome;
  const { notified, wasSent, failure } = await notifyOnce(place, outcome);
  writeRecord(place, "last-run.json", { result, summary, notified });
  const summaryLine = changes.length > 0 ? `${summary} (${listed(changes, 10)})` : summary;
  const notifyLines = failure ? [`could not notify: ${failure}`] : wasSent ? ["notified"] : [];
  const reportLine = tasks.report ? await reportOnce(place, outcome) : undefined;
  const lines = [...healing, summaryLine, ...notifyLines, ...(reportLine ? [reportLine] : [])];
  return { result, lines: log(place, lines), notifyFailure: failure };
}

/** The flags with which the scheduler holds this manifest's job. None where that cannot be told. */
export async function installedTasks(place: ManifestPlace): Promise<JobTasks> {
  try {
    const job = recordedJob(place);
    const installed = job && (await readJob(job.scheduler, job.id));
    const text = Object.values(installed?.parts ?? {}).join("\n");
    const flags = [...text.matchAll(/[ ">']--(\w+)(?![\w./-])/g)].map(([, name]) => name);
    return Object.fromEntries(JOB_TASKS.map((task) => [task, flags.includes(task)]));
  } catch (error) {
    if (error instanceof WopalError) return {};
    throw error;
  }
}

/** One run of the scheduled job. It loads no manifest before it has healed, and every part of it has a deadline. */
export function runJob(place: ManifestPlace, tasks: JobTasks): Promise<JobRun> {
  return withLock(checksPath(place, "running"), () => runTasks(place, tasks));
}
