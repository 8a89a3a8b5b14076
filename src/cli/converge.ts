import { type Command, Option } from "commander";
import { WopalError } from "../common/errors.js";
import { plural } from "../common/text.js";
import { canRun, execute, type RunOutcome } from "../core/execute.js";
import { removePullNotes, writePullNotes } from "../core/pull-note.js";
import { unfinishedRun } from "../core/recover.js";
import { stateUpdateOf } from "../core/state-update.js";
import type { StateUpdate } from "../generated/journal.js";
import type { Plan, PlanScope } from "../generated/plan.js";
import type { ManifestFlags } from "../manifest/flags.js";
import type { Manifest } from "../manifest/model.js";
import type { Declaration, Draft } from "../operations/declare/draft.js";
import type { Revise } from "../planner/plan.js";
import { makePlan, type Planned } from "../planner/plan.js";
import type { PlanRequest } from "../resources/context.js";
import { outcomeText } from "../ui/outcome.js";
import { planData } from "../ui/plan.js";
import type { Report } from "../ui/report.js";
import { confirmPlan, shownPlan, showProgress, whileWorking } from "../ui/terminal.js";
import type { GlobalFlags } from "./command.js";
import { declaredWorktrees, recoverHome, willAsk, writing } from "./recovery.js";

export interface ConsentFlags extends GlobalFlags {
  yes?: boolean;
  diff?: boolean;
}

/** Adds the flags of a command that shows a plan and asks. */
export function withConsentFlags(subject: Command): Command {
  return subject
    .option("-y, --yes", "apply without asking")
    .addOption(new Option("--confirm", "the same as --yes").implies({ yes: true }))
    .option("--diff", "show the full text of each change");
}

/** How a command that changes something gets its plan, and what follows the run. */
export interface Operation {
  /** For the history, such as `ontology update`. */
  command: string;
  home: string;
  /** The declared worktrees, among which recovery looks for one that has moved. */
  worktrees?: string[];
  /** `diffs` says that someone may want to read the changed text. */
  plan(options: { diffs: boolean }): Promise<Plan>;
  /** What the state should say once the last plan is applied. */
  stateUpdate?(): StateUpdate;
  /** What the command ends with, whatever comes of the last plan. */
  error?(): WopalError | undefined;
  /** Wraps the run of the plan, such as in a further lock. */
  around?(plan: Plan, apply: () => Promise<RunOutcome>): Promise<RunOutcome>;
  /** Runs after the plan, while the home's lock is still held. */
  settle?(outcome: RunOutcome): void;
  /** The command to type next, after a run that changed something. */
  next?(plan: Plan): string | undefined;
  /** With no terminal and no `--yes`, showing the plan is a success. */
  previews?: boolean;
  /** Why an empty plan is empty, for a command that does not compare the machine with the manifest. */
  idle?: string;
}

/** The operation that makes the machine equal to a manifest. `check` may refuse the plan. */
export function reconciling(
  command: string,
  manifest: Manifest,
  request: PlanRequest,
  { revise, check }: { revise?: Revise; check?(plan: Plan): void | Promise<void> } = {},
): Operation {
  let planned: Planned | undefined;
  return {
    command,
    home: manifest.home,
    worktrees: declaredWorktrees(manifest),
    plan: async ({ diffs }) => {
      planned = await makePlan(manifest, { ...request, diffs }, revise);
      await check?.(planned.plan);
      return planned.plan;
    },
    stateUpdate: () => stateUpdateOf(manifest, planned?.updates),
    error: () => planned?.error,
  };
}

function runError({ undoes }: Plan, { changes, interrupted }: RunOutcome): WopalError | undefined {
  const count = (status: string): number => changes.filter((change) => change.status === status).length;
  const [failed, blocked, skipped] = [count("failed"), count("blocked"), count("skipped")];
  if (interrupted && skipped > 0)
    return new WopalError("INTERRUPTED", {
      cause: `interrupted, with ${plural(skipped, "change")} left`,
      next: `Run \`wopal ${undoes ? `undo ${undoes}` : "apply"}\` to finish.`,
    });
  const first = changes.find(({ status }) => status === (failed > 0 ? "failed" : "blocked"));
  if (!first) return undefined;
  const cause = `${failed > 0 ? `${plural(failed, "change")} failed` : `${plural(blocked, "change is", "changes are")} blocked`}: ${first.id}: ${first.reason}`;
  return new WopalError(failed > 0 ? "APPLY_FAILED" : "BLOCKED", { cause, next: first.next });
}

async function applyPlan(operation: Operation, plan: Plan, flags: ConsentFlags): Promise<Report> {
  const runs = plan.changes.some(canRun);
  const display = runs && !flags.json ? await showProgress(plan) : undefined;
  const stop = new AbortController();
  const interrupt = (): void => {
    stop.abort();
    display?.update({ event: "interrupted" });
  };
  // Once only: a second Ctrl-C ends the process, and the next run clears what that leaves.
  process.once("SIGINT", interrupt).once("SIGTERM", interrupt);
  try {
    const steps = plan.changes.flatMap((change) => change.steps);
    const apply = (): Promise<RunOutcome> => {
      writePullNotes(steps, plan.home);
      return execute(plan, {
        command: operation.command,
        signal: stop.signal,
        stateUpdate: operation.stateUpdate?.(),
        onProgress: (progress) => display?.update(progress),
      });
    };
    const outcome = await (operation.around?.(plan, apply) ?? apply());
    if (!unfinishedRun(plan.home)) removePullNotes(steps);
    operation.settle?.(outcome);
    const error = runError(plan, outcome);
    const text = runs ? outcomeText(plan, outcome, error ? undefined : operation.next?.(plan)) : undefined;
    return { data: planData(plan, outcome), text, error, errorIsInText: true };
  } finally {
    process.off("SIGINT", interrupt).off("SIGTERM", interrupt);
    await display?.close();
  }
}

async function showAndApply(operation: Operation, flags: ConsentFlags): Promise<Report> {
  const asks = willAsk(flags);
  const write = <T>(work: () => Promise<T>): Promise<T> => writing(operation.home, work, operation.worktrees);
  const show = async (): Promise<Plan> => {
    const plan = await whileWorking("Planning", operation.plan({ diffs: asks || flags.diff === true }));
    if (!flags.json) process.stdout.write(`${await shownPlan(plan, { diff: flags.diff, idle: operation.idle })}\n`);
    return plan;
  };

  // With --yes, planning under the lock lets a second apply see what the first one did.
  if (flags.yes) return write(async () => applyPlan(operation, await show(), flags));

  await recoverHome(operation.home, flags, operation.worktrees);
  const plan = await show();
  if (!plan.changes.some(canRun) || (asks && (await confirmPlan(plan)))) {
    const report = await write(() => applyPlan(operation, plan, flags));
    return operation.previews && !asks ? { ...report, error: undefined } : report;
  }
  const data = planData(plan);
  if (asks) return { data, error: new WopalError("DECLINED", { cause: "Nothing was changed." }) };
  const next = "Run it again with --yes to apply this plan.";
  if (operation.previews) return { data, text: `This was a preview. ${next}` };
  return {
    data,
    error: new WopalError("NOT_CONFIRMED", { cause: "Nothing was changed: there is no terminal to ask on.", next }),
  };
}

/** Shows a plan, asks, and applies it. Every command that changes something goes through here. */
export async function converge(operation: Operation, flags: ConsentFlags): Promise<Report> {
  const report = await showAndApply(operation, flags);
  return { ...report, error: operation.error?.() ?? report.error };
}

/** A command that adds something to the manifest, and applies just that. */
interface DeclareOperation {
  command: string;
  declare(draft: Draft): Promise<Declaration>;
  request(manifest: Manifest, name: string): PlanRequest;
  next(manifest: Manifest, name: string): Operation["next"];
}

export async function declareAndApply(
  { command, declare, request, next }: DeclareOperation,
  flags: ConsentFlags & ManifestFlags,
): Promise<Report> {
  const [{ locateAtFlags, openDraft }, { reviseManifest }] = await Promise.all([
    import("../operations/declare/draft.js"),
    import("../manifest/revise.js"),
  ]);
  const found = await openDraft(flags);
  const draft = (await recoverHome(found.home, flags)) ? await openDraft(flags) : found;
  const { name, summary, origins } = await declare(draft);
  try {
    const { manifest, manifestEdit } = await reviseManifest(draft.path, summary, draft.edits, flags);
    const operation = reconciling(command, manifest, { ...request(manifest, name), manifestEdit });
    return await converge({ ...operation, next: next(manifest, name) }, flags);
  } catch (error) {
    throw draft.edits.length > 0 ? locateAtFlags(error, origins) : error;
  }
}

/** Starts the merges that block these groups of the plan, and says how to finish them. */
export async function resolveConflicts(
  command: string,
  manifest: Manifest,
  scope: PlanScope,
  groups: string[],
  flags: ConsentFlags,
): Promise<Report> {
  const [{ planResolving }, { mergeGuide }] = await Promise.all([
    import("../operations/resolve.js"),
    import("../ui/resolve.js"),
  ]);
  const { plan, merges } = await planResolving(await makePlan(manifest, { scope }), groups);
  if (plan.changes.length === 0) return { data: { changes: [], merges }, text: mergeGuide(merges) };
  const report = await converge({ command, home: manifest.home, plan: async () => plan }, flags);
  if (report.error) return report;
  return { data: { ...(report.data as object), merges }, text: `${report.text}\n\n${mergeGuide(merges)}` };
}
