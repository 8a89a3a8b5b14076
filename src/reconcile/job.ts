import { dirname } from "node:path";
import { API_VERSION, type Envelope } from "../common/envelope.js";
import { asWopalError, messageOf } from "../common/errors.js";
import { listed, printable, withoutCredentials } from "../common/text.js";
import type { CheckRecord } from "../generated/check.js";
import { digestOf, exists, readText, writeOwnFile } from "../host/files.js";
import { withLock } from "../host/lock.js";
import { runProgram } from "../host/programs.js";
import { askWopal } from "../host/self.js";
import type { ManifestPlace } from "../manifest/id.js";
import { loadManifest } from "../manifest/load.js";
import { failureSummary } from "./check.js";
import { checksPath, readRecord, recordedJob, writeRecord } from "./checks.js";
import { repositoryOf } from "./pull.js";

const DEADLINE_SECONDS = { apply: 30 * 60, check: 10 * 60, notify: 60 };
/** What a block or a busy home left undone is drift, and the check finds it. */
const NO_FAILURES = ["BLOCKED", "BUSY"];
const MOST_LOG_LINES = 1000;
const LONGEST_LOG_LINE = 500;

/** What the job reads of `apply --json` and `check --json`. */
type Answer = Envelope<{
  result?: CheckRecord["result"];
  summary?: string;
  changes?: { id: string; action: string; status?: string }[];
  pulled?: { to: string };
}>;

export interface JobRun {
  result: CheckRecord["result"] | "skipped";
  /** What it added to the log. */
  lines: string[];
  notifyFailure?: string;
}

function deadline(phase: keyof typeof DEADLINE_SECONDS): number {
  return (Number(process.env.WOPAL_JOB_TIMEOUT) || DEADLINE_SECONDS[phase]) * 1000;
}

async function ask({ path, home }: ManifestPlace, command: "apply" | "check", flags: string[] = []): Promise<Answer> {
  try {
    return await askWopal([command, ...flags, "--config", path, "--home", home], deadline(command));
  } catch (error) {
    const { code, problems } = asWopalError(error);
    const message = withoutCredentials(`wopal ${command}: ${problems[0]?.cause}`);
    return { ok: false, error: { code, message, suggestion: `Run \`wopal ${command}\` in a terminal to see why.` } };
  }
}

function heal(place: ManifestPlace): Promise<Answer> {
  return ask(place, "apply", [...(repositoryOf(place.path) ? ["--pull"] : []), "--yes", "--frozen"]);
}

function healingLines({ data, error }: Answer): string[] {
  const done = data?.changes?.filter(({ status }) => status === "done").map(({ id }) => id) ?? [];
  return [
    data?.pulled && `pulled ${data.pulled.to}`,
    done.length > 0 && `healed ${listed(done, 10)}`,
    error && `could not heal: ${error.message} ${error.suggestion}`,
  ].flatMap((line) => line || []);
}

/** The manifest's `notify`. One that cannot be loaded is worth telling most of all, so then it is the last applied. */
async function notifyCommand(place: ManifestPlace, checked: Answer): Promise<string[] | undefined> {
  // A manifest that hung or ended the check's process would do the same to this one.
  if (checked.error?.code === "PROGRAM_FAILED") return recordedJob(place)?.notify;
  return loadManifest({ config: place.path, home: place.home }).then(
    ({ drift }) => drift?.notify,
    () => recordedJob(place)?.notify,
  );
}

/** Gives whether anyone was told. */
async function notify(place: ManifestPlace, checked: Answer, document: object): Promise<boolean> {
  const [program, ...args] = (await notifyCommand(place, checked)) ?? [];
  if (!program) return false;
  const { exitCode, stderr } = await runProgram(program, args, {
    input: `${JSON.stringify(document, null, 2)}\n`,
    cwd: [dirname(place.path), place.home].find(exists),
    timeout: deadline("notify"),
  });
  if (exitCode !== 0) throw new Error(`${program} exited with ${exitCode}. ${stderr}`.trim());
  return true;
}

function lastNotified(place: ManifestPlace): string | undefined {
  try {
    return readRecord(place, "last-run.json")?.notified;
  } catch {
    // Better to tell twice than never; this run writes the record anew.
    return undefined;
  }
}

async function healCheckAndTell(place: ManifestPlace, heals: boolean): Promise<JobRun> {
  const healed = heals ? await heal(place) : undefined;
  const lines = healed ? healingLines(healed) : [];
  const checked = await ask(place, "check");
  if (checked.error?.code === "BUSY")
    return { result: "skipped", lines: [...lines, `skipped: ${checked.error.message}`] };

  const error = healed?.error && !NO_FAILURES.includes(healed.error.code) ? healed.error : checked.error;
  const result = error ? "failed" : (checked.data?.result ?? "failed");
  const summary = error ? failureSummary(error.message) : (checked.data?.summary ?? "");
  const changes = checked.data?.changes?.map(({ action, id }) => `${action} ${id}`) ?? [];
  const run: JobRun = {
    result,
    lines: [...lines, changes.length > 0 ? `${summary} (${listed(changes, 10)})` : summary],
  };

  // By codes and ids, since a message may name a time or a process and so differ on every run.
  const digest = digestOf(JSON.stringify([error?.code, checked.error?.code, changes]));
  let isTold = lastNotified(place) === digest;
  if (result !== "in-sync" && !isTold) {
    const data = { manifest: place.path, home: place.home, changes: [], notices: [], ...checked.data, result, summary };
    try {
      isTold = await notify(place, checked, { apiVersion: API_VERSION, capability: "check", ok: !error, data, error });
      if (isTold) run.lines.push("notified");
    } catch (failure) {
      run.notifyFailure = messageOf(failure);
      run.lines.push(`could not notify: ${run.notifyFailure}`);
    }
  }
  writeRecord(place, "last-run.json", { result, summary, notified: isTold ? digest : undefined });
  return run;
}

function addToLog(place: ManifestPlace, run: JobRun): JobRun {
  const path = checksPath(place, "job.log");
  const lines = run.lines.map((line) =>
    printable(withoutCredentials(line).replace(/\s*\n\s*/g, " ")).slice(0, LONGEST_LOG_LINE),
  );
  const earlier = readText(path)?.match(/.*\n/g) ?? [];
  const added = lines.map((line) => `${new Date().toISOString()} ${line}\n`);
  writeOwnFile(path, [...earlier, ...added].slice(-MOST_LOG_LINES).join(""));
  return { ...run, lines };
}

/** One run of the scheduled job. It loads no manifest before it has healed, and every part of it has a deadline. */
export async function runJob(place: ManifestPlace, heals: boolean): Promise<JobRun> {
  const running = checksPath(place, "running");
  return withLock(running, async () => addToLog(place, await healCheckAndTell(place, heals)));
}
