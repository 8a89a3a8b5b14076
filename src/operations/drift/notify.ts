import { dirname } from "node:path";
import { API_VERSION, asWopalError, type Envelope, messageOf } from "../../common/errors.js";
import { withoutCredentials } from "../../common/text.js";
import type { CheckRecord } from "../../generated/check.js";
import { digestOf, exists } from "../../host/files.js";
import { askWopal, runProgram } from "../../host/programs.js";
import { loadManifest } from "../../manifest/load.js";
import type { ManifestPlace } from "../../manifest/model.js";
import { readRecord, recordedJob } from "./records.js";

const DEADLINE_SECONDS = { apply: 30 * 60, check: 10 * 60, notify: 60 };

/** What the job reads of `apply --json` and `check --json`. */
export type Answer = Envelope<{
  result?: CheckRecord["result"];
  summary?: string;
  changes?: { id: string; action: string; status?: string }[];
  pulled?: { to: string };
}>;

export function deadline(phase: keyof typeof DEADLINE_SECONDS): number {
  return (Number(process.env.WOPAL_JOB_TIMEOUT) || DEADLINE_SECONDS[phase]) * 1000;
}

/** A command that hangs or dies gives an answer too. */
export async function ask(
  { path, home }: ManifestPlace,
  command: "apply" | "check",
  flags: string[] = [],
): Promise<Answer> {
  try {
    return await askWopal([command, ...flags, "--config", path, "--home", home], deadline(command));
  } catch (error) {
    const { code, problems } = asWopalError(error);
    const message = withoutCredentials(`wopal ${command}: ${problems[0]?.cause}`);
    return { ok: false, error: { code, message, suggestion: `Run \`wopal ${command}\` in a terminal to see why.` } };
  }
}

/** What a run of the job found. */
export interface Found extends Pick<CheckRecord, "result" | "summary"> {
  checked: Answer;
  /** Of healing, else of the check. */
  error?: Answer["error"];
  /** Each as its action and id. */
  changes: string[];
}

interface Telling {
  /** The digest of the result, if it has been told by now. */
  notified?: string;
  /** It was told in this run. */
  isNews?: boolean;
  failure?: string;
}

function lastNotified(place: ManifestPlace): string | undefined {
  try {
    return readRecord(place, "last-run.json")?.notified;
  } catch {
    // Better to tell twice than never; this run writes the record anew.
    return undefined;
  }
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

function documentOf({ path, home }: ManifestPlace, { result, summary, checked, error }: Found): string {
  const data = { manifest: path, home, changes: [], notices: [], ...checked.data, result, summary };
  return `${JSON.stringify({ apiVersion: API_VERSION, capability: "check", ok: !error, data, error }, null, 2)}\n`;
}

/** Runs `notify` for drift or a failure that it has not been told yet. */
export async function notifyOnce(place: ManifestPlace, found: Found): Promise<Telling> {
  if (found.result === "in-sync") return {};
  // By codes and ids, since a message may name a time or a process and so differ on every run.
  const notified = digestOf(JSON.stringify([found.error?.code, found.checked.error?.code, found.changes]));
  if (lastNotified(place) === notified) return { notified };
  try {
    const [program, ...args] = (await notifyCommand(place, found.checked)) ?? [];
    if (!program) return {};
    const cwd = [dirname(place.path), place.home].find(exists);
    const input = documentOf(place, found);
    const { exitCode, stderr } = await runProgram(program, args, { input, cwd, timeout: deadline("notify") });
    return exitCode === 0
      ? { notified, isNews: true }
      : { failure: `${program} exited with ${exitCode}. ${stderr}`.trim() };
  } catch (error) {
    return { failure: messageOf(error) };
  }
}
