import { dirname } from "node:path";
import { API_VERSION, messageOf } from "../../common/errors.js";
import type { CheckRecord } from "../../generated/check.js";
import { digestOf, exists } from "../../host/files.js";
import { runProgram } from "../../host/programs.js";
import { loadManifest } from "../../manifest/load.js";
import type { ManifestPlace } from "../../manifest/model.js";
import { readRecord, recordedJob } from "./records.js";
import { type CommandResult, deadline } from "./run-command.js";

/** What a run of the job found. */
export interface JobResult extends Pick<CheckRecord, "result" | "summary"> {
  checked: CommandResult;
  /** Of healing, else of the sync, else of the check. */
  error?: CommandResult["error"];
  /** Each as its action and id. */
  changes: string[];
}

interface NotifyResult {
  /** The digest of the result, if it has been sent, in this run or an earlier one. */
  notified?: string;
  /** It was sent in this run. */
  wasSent?: boolean;
  failure?: string;
}

function lastNotified(place: ManifestPlace): string | undefined {
  try {
    return readRecord(place, "last-run.json")?.notified;
  } catch {
    // A second notification is better than none. This run rewrites the record.
    return undefined;
  }
}

/** The manifest's `notify`. If the manifest does not load, the last applied `notify` reports that. */
async function notifyCommand(place: ManifestPlace, checked: CommandResult): Promise<string[] | undefined> {
  // A manifest that hung or ended the check's process would do the same to this one.
  if (checked.error?.code === "PROGRAM_FAILED") return recordedJob(place)?.notify;
  return loadManifest({ config: place.path, home: place.home }).then(
    ({ drift }) => drift?.notify,
    () => recordedJob(place)?.notify,
  );
}

function documentOf({ path, home }: ManifestPlace, { result, summary, checked, error }: JobResult): string {
  const data = { manifest: path, home, changes: [], notices: [], ...checked.data, result, summary };
  return `${JSON.stringify({ apiVersion: API_VERSION, capability: "check", ok: !error, data, error }, null, 2)}\n`;
}

/** Runs `notify` for drift or a failure that it has not reported yet. */
export async function notifyOnce(place: ManifestPlace, outcome: JobResult): Promise<NotifyResult> {
  if (outcome.result === "in-sync") return {};
  // By codes and ids, since a message may name a time or a process and so differ on every run.
  const notified = digestOf(JSON.stringify([outcome.error?.code, outcome.checked.error?.code, outcome.changes]));
  if (lastNotified(place) === notified) return { notified };
  try {
    const [program, ...args] = (await notifyCommand(place, outcome.checked)) ?? [];
    if (!program) return {};
    const cwd = [dirname(place.path), place.home].find(exists);
    const input = documentOf(place, outcome);
    const { exitCode, stderr } = await runProgram(program, args, { input, cwd, timeout: deadline("notify") });
    return exitCode === 0
      ? { notified, wasSent: true }
      : { failure: `${program} exited with ${exitCode}. ${stderr}`.trim() };
  } catch (error) {
    return { failure: messageOf(error) };
  }
}
