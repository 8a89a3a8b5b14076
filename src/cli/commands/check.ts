import { Option } from "commander";
import { WopalError } from "../../common/errors.js";
import { printable, shellWord } from "../../common/text.js";
import { engineAdvice } from "../../engine/find.js";
import type { Plan } from "../../generated/plan.js";
import { statOf } from "../../host/files.js";
import { givenHome, givenManifest } from "../../manifest/flags.js";
import { loadManifest } from "../../manifest/load.js";
import type { Manifest, ManifestPlace } from "../../manifest/model.js";
import { manifestRemote } from "../../operations/drift/behind.js";
import { type CheckOptions, type CheckResult, check } from "../../operations/drift/check.js";
import { checkStatus } from "../../operations/drift/records.js";
import { dueChanges, spaceStatuses } from "../../operations/status.js";
import { memoryStatuses } from "../../operations/sync/repositories.js";
import { userFolderStatus } from "../../operations/targets.js";
import { makePlan } from "../../planner/plan.js";
import { JOB_TASKS, type JobTasks } from "../../resources/home/drift.js";
import { LOCK_CHANGE } from "../../resources/ids.js";
import { planData, planText } from "../../ui/plan.js";
import { list, type Report } from "../../ui/report.js";
import { checkLines, manifestRemoteLines, memoryLines, refreshNote, statusText } from "../../ui/status.js";
import { paint } from "../../ui/style.js";
import { targetNotes } from "../../ui/targets.js";
import { whileWorking } from "../../ui/terminal.js";
import { command, type GlobalFlags, reporting } from "../command.js";

interface CheckFlags extends CheckOptions, GlobalFlags {
  quiet?: boolean;
}

/** A command that works on the same manifest, home and profile as this check. */
function commandLine(flags: CheckFlags, words: string): string {
  const given = (["config", "home", "profile"] as const).flatMap((name) => {
    const value = flags[name];
    return value === undefined ? [] : `--${name} ${printable(shellWord(value))}`;
  });
  return `\`${["wopal", words, ...given].join(" ")}\``;
}

/** What to do about drift. No command clears a block or a notice: the plan gives the next step for each. */
function driftAdvice({ changes, notices }: Plan, isBehind: boolean, flags: CheckFlags): string {
  // The remote may have the very pins that are due, and a lock that is edited here would stop the next pull.
  if (isBehind) return `run ${commandLine(flags, "apply --pull")}`;
  const due = changes.filter(({ action }) => action !== "blocked");
  const movesPins = flags.remote && due.some(({ id }) => id === LOCK_CHANGE);
  const commands = movesPins
    ? ["ontology update", ...(due.some(({ scan }) => scan) ? ["skills update"] : [])]
    : ["apply"];
  return [
    due.length < changes.length && "clear what is blocked, as shown above",
    changes.length > 0 && `run ${commands.map((words) => commandLine(flags, words)).join(" and ")}`,
    flags.strict && notices.length > 0 && "--strict counts notices too, and no command clears those for you",
  ]
    .filter(Boolean)
    .join("; ");
}

function checkText({ result, plan, manifestRemote: remote }: CheckResult, flags: CheckFlags): string | undefined {
  if (!plan || (flags.quiet && result === "in-sync" && !remote?.error)) return undefined;
  const remoteLines = manifestRemoteLines(remote);
  if (result === "failed") return [planText(plan), ...remoteLines].join("\n");
  const advice = driftAdvice(plan, Boolean(remote?.behind), flags);
  const conclusion =
    result === "drift" ? `${paint("yellow", "Drift:")} ${advice}.` : paint("green", "In sync.") + refreshNote(plan);
  const shown = plan.changes.length + plan.notices.length > 0 ? [planText(plan, { idle: "no change is due" })] : [];
  return [...shown, ...remoteLines, conclusion].join("\n");
}

export const checkCommand = command(
  "check",
  "Report drift, and never ask. Exits with 0 in sync, 2 on drift, and 1 when it could not tell.",
  "wopal check --quiet",
  "wopal check --remote --json",
)
  .option("--remote", "also count upstream updates, and new commits on the manifest's remote")
  .option("--strict", "also count notices")
  .option("--quiet", "print nothing when in sync")
  .action(
    reporting<CheckFlags>(async (flags) => {
      const checked = await whileWorking("Checking", check(await loadManifest(flags), flags));
      const { result, summary, plan, error, ownChanges, manifestRemote } = checked;
      return {
        data: plan && { result, summary, ...planData(plan), ownChanges, manifestRemote },
        text: flags.json ? undefined : checkText(checked, flags),
        error,
        exitCode: result === "drift" ? 2 : 0,
      };
    }),
  );

/**
 * The scheduler gives both paths, so its run does not depend on a manifest that loads, or even exists. Such a run does
 * only what the installed job does: a `heal` that was pulled in has not been agreed to until it is applied.
 */
async function jobOf(flags: GlobalFlags & JobTasks): Promise<[place: ManifestPlace, tasks: JobTasks]> {
  const withFlags = (tasks: JobTasks = {}): JobTasks =>
    Object.fromEntries(JOB_TASKS.map((task) => [task, flags[task] ?? tasks[task]]));
  const [path, home] = [givenManifest(flags), givenHome(flags)];
  if (path && home && !statOf(path)?.isDirectory()) {
    const { installedTasks } = await import("../../operations/drift/job.js");
    return [{ path, home }, withFlags(await installedTasks({ path, home }))];
  }
  const manifest = await loadManifest(flags);
  return [manifest, withFlags(manifest.drift?.skipped ? {} : manifest.drift)];
}

export const runJobCommand = command(
  "run-job",
  "Do what the scheduled job does: sync, heal, check, notify, report and log.",
  "wopal run-job",
)
  .option("--heal", "first pull and apply without asking, also without `heal: true`")
  .option("--sync", "first sync memory with the confirmed remotes, also without `sync: true`")
  .option("--report", "publish the result on the manifest's remote, also without `report: true`")
  .action(
    reporting<JobTasks>(async (flags) => {
      if (flags.profile !== undefined) {
        const next = "Choose it with `wopal apply --profile NAME`.";
        throw new WopalError("USAGE", { cause: "the job uses the profile of the last apply", next });
      }
      const { runJob } = await import("../../operations/drift/job.js");
      const { result, lines, notifyFailure } = await runJob(...(await jobOf(flags)));
      const next = "Fix `drift.notify`: the next run tries again.";
      const error = notifyFailure ? new WopalError("NOTIFY_FAILED", { cause: notifyFailure, next }) : undefined;
      return { data: { result, log: lines }, text: lines.join("\n"), error };
    }),
  );

async function machinesReport(manifest: Manifest): Promise<Report> {
  const [{ reportingMachines }, { machinesText }] = await Promise.all([
    import("../../operations/drift/machines.js"),
    import("../../ui/machines.js"),
  ]);
  const now = new Date();
  const found = await whileWorking("Fetching", reportingMachines(manifest, now));
  const { branch, commit, machines } = found;
  return { data: { branch, commit, ...list(machines) }, text: machinesText(found, now) };
}

async function spacesReport(manifest: Manifest, flags: GlobalFlags & { offline?: boolean }): Promise<Report> {
  const [planned, remote, memory] = await whileWorking(
    "Looking",
    Promise.all([
      makePlan(manifest, { scope: {} }),
      manifestRemote(manifest, { offline: flags.offline, quick: true }),
      memoryStatuses(manifest),
    ]),
  );
  const { plan } = planned;
  const due = dueChanges(plan).length;
  const spaces = spaceStatuses(manifest, planned);
  const checks = checkStatus(manifest, new Date());
  const installEngine = engineAdvice(manifest.home);
  const hasAgent = manifest.spaces.some(({ targets }) => targets.length > 0);
  const engineLines = installEngine && !hasAgent ? [`No engine is installed. To get one: ${installEngine}`] : [];
  const userFolders = await userFolderStatus(planned.context);
  const notes = targetNotes(userFolders);
  return {
    data: {
      manifest: plan.manifest,
      home: plan.home,
      inSync: due === 0,
      ...list(spaces),
      ...checks,
      manifestRemote: remote,
      memory,
      installEngine,
      userFolders,
    },
    error: planned.error,
    text: statusText(plan, spaces, [
      ...manifestRemoteLines(remote, `: run ${commandLine(flags, "apply --pull")}`),
      ...memory.flatMap((status) => memoryLines(status, commandLine(flags, "sync"))),
      ...checkLines(checks, new Date(), due),
      ...engineLines,
      ...(notes.length > 0 ? ["", "In your user folders:", ...notes] : []),
    ]),
  };
}

export const statusCommand = command(
  "status",
  "Show each space at a glance: its layer, own changes and drift; and the last check.",
  "wopal status",
  "wopal status --machines",
)
  .addOption(new Option("--machines", "show every machine that reports, instead of the spaces").conflicts("offline"))
  .option("--offline", "do not ask the manifest's remote")
  .action(
    reporting<{ machines?: boolean; offline?: boolean }>(async (flags) => {
      const manifest = await loadManifest(flags);
      return flags.machines ? machinesReport(manifest) : spacesReport(manifest, flags);
    }),
  );
