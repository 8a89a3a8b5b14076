import { hostname } from "node:os";
import { dirname } from "node:path";
import { version } from "../../../package.json";
import { hasCode, messageOf, WopalError } from "../../common/errors.js";
import { serializeStored } from "../../common/stored.js";
import { groupBy } from "../../common/text.js";
import type { CheckRecord } from "../../generated/check.js";
import type { MachineReport } from "../../generated/report.js";
import { type Upstream, upstreamOf } from "../../git/remotes.js";
import { pushReport } from "../../git/reports.js";
import { worktreeStatus } from "../../git/status.js";
import { followedBranch, pushAddress } from "../../git/upstream.js";
import { homeLayout } from "../../home/layout.js";
import { digestOf } from "../../host/files.js";
import { displayPath, pathIn, repositoryOf } from "../../host/paths.js";
import { loadManifest } from "../../manifest/load.js";
import { findLocal } from "../../manifest/local.js";
import { lockPathOf, readLock } from "../../manifest/lock.js";
import type { Manifest, ManifestPlace } from "../../manifest/model.js";
import { nameIn } from "../../resources/ids.js";
import { failureSummary } from "./check.js";
import type { JobResult } from "./notify.js";
import { DAY_MINUTES, minutesSince, readRecord, recordedJob, writeRecord } from "./records.js";

/** A machine is a host and a home. The digest keeps the home's path off the remote. */
export function machineId(home: string): string {
  return digestOf(`${hostname()}\0${home}`).slice(0, 16);
}

/**
 * The manifest's repository, and the remote branch whose remote has the reports. A checkout that follows none, on a new
 * branch or in a rebase, cannot be healed, which is worth a report: it goes by the main branch.
 */
export async function reportPlace(manifest: string): Promise<{ root: string; upstream: Upstream }> {
  const root = repositoryOf(manifest);
  const upstream =
    root && ((await followedBranch(root)) ?? (await upstreamOf(root, "main")) ?? (await upstreamOf(root, "master")));
  if (root && upstream) return { root, upstream };
  throw new WopalError("NO_REMOTE", {
    place: displayPath(root ?? dirname(manifest)),
    cause: `reports are kept on the manifest's remote, and ${root ? "this checkout follows no remote branch" : "this folder is in no git repository"}`,
    next: "Keep the manifest in a git repository, on a branch that is pushed with `git push --set-upstream`.",
  });
}

function pinsOf(manifest: string): MachineReport["ontologies"] {
  try {
    const pins = Object.entries(readLock(lockPathOf(manifest)).ontologies);
    return Object.fromEntries(pins.map(([name, { tag, commit }]) => [name, tag ?? commit]));
  } catch (error) {
    // The check has failed on this lock too, and that is what the report says.
    if (hasCode(error, "LOCK_INVALID")) return {};
    throw error;
  }
}

/** What the manifest's readers may know of a group. The names that only `wopal.local` has are personal. */
function sharedGroup({ local }: Manifest, group: string): string {
  const isOwn = (kind: "space" | "ontology", shared: { name: string }[]): boolean =>
    nameIn(group, kind) !== undefined && !shared.some(({ name }) => name === nameIn(group, kind));
  return local && (isOwn("space", local.shared.spaces) || isOwn("ontology", local.shared.ontologies)) ? "local" : group;
}

async function reportOf(place: ManifestPlace, root: string, outcome: JobResult): Promise<Omit<MachineReport, "time">> {
  const { commit = "", edited } = await worktreeStatus(root);
  const { changes = [], ownChanges } = outcome.checked.data ?? {};
  const due = changes.filter(({ refresh }) => !refresh);
  // The manifest is known to load only if the check could plan.
  const hasLocal = outcome.checked.data && findLocal(place.path);
  const manifest = hasLocal ? await loadManifest({ config: place.path, home: place.home }) : undefined;
  const groups = due.map(({ group }) => (manifest ? sharedGroup(manifest, group) : group));
  return {
    version: 1,
    host: hostname(),
    wopal: version,
    everyMinutes: recordedJob(place)?.everyMinutes ?? 60,
    result: outcome.result,
    error: outcome.error?.code,
    commit,
    edited: [place.path, lockPathOf(place.path)].some((path) => edited.includes(pathIn(root, path))),
    ontologies: pinsOf(place.path),
    changes: Object.fromEntries(groupBy(groups, (group) => group).map((own) => [own[0], own.length])),
    ownChanges,
    local: manifest && true,
  };
}

function lastReport(place: ManifestPlace): CheckRecord | undefined {
  try {
    return readRecord(place, "last-report.json");
  } catch (error) {
    // Reporting again does no harm, and rewrites the record.
    if (hasCode(error, "CHECK_INVALID")) return undefined;
    throw error;
  }
}

/** Publishes the result if it has changed or a day has passed, and gives the line for the log. */
export async function reportOnce(place: ManifestPlace, outcome: JobResult): Promise<string | undefined> {
  try {
    const { root, upstream } = await reportPlace(place.path);
    const [report, address] = await Promise.all([reportOf(place, root, outcome), pushAddress(root, upstream.remote)]);
    const notified = digestOf(JSON.stringify([address, report]));
    const last = lastReport(place);
    const now = new Date();
    if (last?.notified === notified && Math.abs(minutesSince(last.time, now)) < DAY_MINUTES) return undefined;
    const text = serializeStored({ ...report, time: now.toISOString() });
    await pushReport(root, upstream.remote, homeLayout.cache(place.home), machineId(place.home), text);
    writeRecord(place, "last-report.json", { result: "in-sync", summary: `sent to ${address}`, notified });
    return `reported to ${address}`;
  } catch (error) {
    if (!(error instanceof WopalError)) throw error;
    const cause = error.problems[0]?.cause ?? messageOf(error);
    writeRecord(place, "last-report.json", { result: "failed", summary: failureSummary(cause) });
    return `could not report: ${cause}`;
  }
}
