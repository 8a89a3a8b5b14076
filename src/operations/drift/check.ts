import { setTimeout as sleep } from "node:timers/promises";
import { asWopalError, isUnwritable, WopalError } from "../../common/errors.js";
import { plural, withoutCredentials } from "../../common/text.js";
import { runIds } from "../../core/journal.js";
import { changeId } from "../../core/plan.js";
import { activeWriter } from "../../core/recover.js";
import type { CheckRecord } from "../../generated/check.js";
import type { Plan } from "../../generated/plan.js";
import type { MachineReport } from "../../generated/report.js";
import { declaredSkills, type Manifest } from "../../manifest/model.js";
import { chosenOntologies } from "../../manifest/select.js";
import { makePlan, type Planned } from "../../planner/plan.js";
import { groupIds, UNREADABLE_JOB } from "../../resources/ids.js";
import { uncommittedFiles } from "../../resources/layer.js";
import { dueChanges } from "../status.js";
import { type ManifestRemote, manifestRemote } from "./behind.js";
import { writeRecord } from "./records.js";

const WAIT_MILLISECONDS = 30_000;
const POLL_MILLISECONDS = 200;

export interface CheckOptions {
  remote?: boolean;
  strict?: boolean;
}

export interface CheckResult extends Pick<CheckRecord, "result" | "summary"> {
  /** Absent when planning failed. */
  plan?: Plan;
  error?: WopalError;
  ownChanges?: MachineReport["ownChanges"];
  /** Only with `remote`. */
  manifestRemote?: ManifestRemote;
}

/** A run that is half done looks like drift, so only a plan that no run overlapped counts. */
async function planWhileIdle(home: string, plan: () => Promise<Planned>): Promise<Planned> {
  const deadline = Date.now() + WAIT_MILLISECONDS;
  do {
    const lastRun = runIds(home).at(-1);
    const made = (await activeWriter(home)) ? undefined : await plan();
    if (made && !(await activeWriter(home)) && runIds(home).at(-1) === lastRun) return made;
    await sleep(POLL_MILLISECONDS);
  } while (Date.now() < deadline);
  const cause = `${(await activeWriter(home)) ?? "another wopal"} is changing this home`;
  throw new WopalError("BUSY", { place: home, cause, next: "Check again when it has ended." });
}

export function failureSummary(message: string): string {
  return `failed: ${withoutCredentials(message).split("\n")[0]}`;
}

function failed(error: WopalError, plan?: Plan): CheckResult {
  return { result: "failed", summary: failureSummary(error.message), plan, error };
}

function resultOf({ plan, sections, error }: Planned, { strict }: CheckOptions): CheckResult {
  const failure = error ?? sections.find((section) => section.failure)?.failure;
  if (failure) return failed(failure, plan);
  const { notices } = plan;
  const changes = strict ? plan.changes : dueChanges(plan);
  const unknown = changes.find(({ id }) => id === changeId(groupIds.drift, UNREADABLE_JOB));
  if (unknown) return failed(new WopalError("SCHEDULER_FAILED", { cause: unknown.summary, next: unknown.next }), plan);
  if (changes.length > 0) return { result: "drift", summary: `drift: ${plural(changes.length, "change")}`, plan };
  if (strict && notices.length > 0)
    return { result: "drift", summary: `drift: ${plural(notices.length, "notice")}`, plan };
  return { result: "in-sync", summary: "in sync", plan };
}

/** Main and the types count too, since a change there overrides a rule as one in a space does. */
function ownChangesOf({ sections }: Planned): CheckResult["ownChanges"] {
  const layers = new Set(
    sections.flatMap(({ ontology, space }) => space?.layer ?? [...(ontology?.layers.values() ?? [])]),
  );
  return {
    commits: [...layers].flatMap(({ ownCommits }) => ownCommits).length,
    uncommitted: [...layers].flatMap(uncommittedFiles).length,
  };
}

/** Commits that the manifest's remote has gained are an upstream update too. */
async function withManifestRemote(manifest: Manifest, checked: CheckResult): Promise<CheckResult> {
  const remote = await manifestRemote(manifest);
  if (!remote?.behind || checked.result !== "in-sync") return { ...checked, manifestRemote: remote };
  const summary = `drift: the manifest is ${plural(remote.behind, "commit")} behind`;
  return { ...checked, result: "drift", summary, manifestRemote: remote };
}

/** Tells whether the machine is as declared, and records the result for `status`. */
export async function check(manifest: Manifest, options: CheckOptions): Promise<CheckResult> {
  const updates = options.remote && {
    update: chosenOntologies(manifest).map(({ name }) => name),
    updateSkills: declaredSkills(manifest).map(({ lockKey }) => lockKey),
  };
  const local = await planWhileIdle(manifest.home, () => makePlan(manifest, { scope: {}, ...updates })).then(
    (planned) => ({ ...resultOf(planned, options), ownChanges: ownChangesOf(planned) }),
    (error) => failed(asWopalError(error)),
  );
  const checked = options.remote ? await withManifestRemote(manifest, local) : local;
  // `status` shows the record beside its own result, which counts nothing that these flags add.
  const flags = (["remote", "strict"] as const).filter((flag) => options[flag]).map((flag) => `--${flag}`);
  const summary =
    checked.summary + (checked.result === "drift" && flags.length > 0 ? ` (with ${flags.join(" ")})` : "");
  try {
    writeRecord(manifest, "last-check.json", { result: checked.result, summary });
  } catch (error) {
    // A read-only or full home must not make the check fail.
    if (!isUnwritable(error)) throw error;
  }
  return checked;
}
