import { join } from "node:path";
import { parseStored, type StoredFormat, serializeStored } from "../../common/stored.js";
import type { CheckRecord } from "../../generated/check.js";
import type { SchedulerName } from "../../generated/plan.js";
import type { JobRecord } from "../../generated/state.js";
import validate from "../../generated/validators/check.cjs";
import { homeLayout } from "../../home/layout.js";
import { readState } from "../../home/state.js";
import { readText, writeOwnFile } from "../../host/files.js";
import { type Manifest, type ManifestPlace, manifestId } from "../../manifest/model.js";
import { groupIds } from "../../resources/ids.js";

const RECORD: StoredFormat<CheckRecord> = {
  code: "CHECK_INVALID",
  version: 1,
  validate,
  wayOut: "Delete the file: the next check writes it again.",
};
const LEAST_GRACE_MINUTES = 10;
export const DAY_MINUTES = 24 * 60;

/** The job keeps its own result, so that a check by hand neither hides an overdue job nor silences it. */
type RecordName = "last-check.json" | "last-run.json" | "last-report.json";

export function checksPath(place: ManifestPlace, name: RecordName | "job.log" | "running"): string {
  return join(homeLayout.checks(place.home), manifestId(place), name);
}

export function readRecord(place: ManifestPlace, name: RecordName): CheckRecord | undefined {
  const path = checksPath(place, name);
  const text = readText(path);
  return text === undefined ? undefined : parseStored(RECORD, path, text);
}

export function writeRecord(
  place: ManifestPlace,
  name: RecordName,
  record: Omit<CheckRecord, "version" | "time">,
): void {
  writeOwnFile(checksPath(place, name), serializeStored({ version: 1, time: new Date().toISOString(), ...record }));
}

export function recordedJob({ path, home }: ManifestPlace): JobRecord | undefined {
  return readState(home).manifests[path]?.holdings[groupIds.drift]?.job;
}

export interface CheckStatus {
  lastCheck?: CheckRecord;
  lastReport?: CheckRecord;
  schedule?: { scheduler: SchedulerName; everyMinutes: number; lastRun?: CheckRecord; overdue: boolean; log: string };
}

export function minutesSince(time: string, now: Date): number {
  return (now.getTime() - Date.parse(time)) / 60_000;
}

/** How late a job's run may be. */
export function graceMinutes(everyMinutes: number): number {
  return Math.max(LEAST_GRACE_MINUTES, everyMinutes / 2);
}

function isOverdue({ since, everyMinutes }: JobRecord, lastRun: CheckRecord | undefined, now: Date): boolean {
  const silentMinutes = Math.min(minutesSince(since, now), minutesSince(lastRun?.time ?? since, now));
  return silentMinutes > everyMinutes + graceMinutes(everyMinutes);
}

export function checkStatus(place: Manifest, now: Date): CheckStatus {
  const lastCheck = readRecord(place, "last-check.json");
  const job = recordedJob(place);
  if (!job) return { lastCheck };
  const { scheduler, everyMinutes } = job;
  const lastRun = readRecord(place, "last-run.json");
  const overdue = isOverdue(job, lastRun, now);
  const lastReport = place.drift?.report ? readRecord(place, "last-report.json") : undefined;
  return {
    lastCheck,
    lastReport,
    schedule: { scheduler, everyMinutes, lastRun, overdue, log: checksPath(place, "job.log") },
  };
}
