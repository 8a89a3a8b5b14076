import { type Command, Option } from "commander";
import { WopalError } from "../common/errors.js";
import { plural } from "../common/text.js";
import { canRun, execute, type RunOutcome } from "../core/execute.js";
import { asWriter, unfinishedRun } from "../core/recover.js";
import { stateUpdateOf } from "../core/state-update.js";
import type { StateUpdate } from "../generated/journal.js";
import type { Plan } from "../generated/plan.js";
import { allowGitPrompts } from "../git/run.js";
import type { Manifest } from "../manifest/model.js";
import { makePlan, type Planned } from "../planner/plan.js";
import type { PlanRequest } from "../resources/context.js";
import { outcomeText } from "../ui/outcome.js";
import { planText } from "../ui/plan.js";
import { planData } from "../ui/plan-data.js";
import type { Report } from "../ui/report.js";
import { confirmPlan, isInteractive, showProgress, whileWorking } from "../ui/terminal.js";
import type { GlobalFlags } from "./command.js";

export interface ConsentFlags extends GlobalFlags {
  yes?: boolean;
  diff?: boolean;
}

/** Gives a command the flags of one that shows a plan and asks. */
export function withConsentFlags(subject: Command): Command {
  return subject
    .option("-y, --yes", "apply without asking")
    .addOption(new Option("--confirm", "the same as --yes").implies({ yes: true }))
    .option("--diff", "show the full text of each change");
}

/** A command's way to a changed machine. */
export interface Operation {
  /** For the history, such as `ontology update`. */
  command: string;
  home: string;
  /** `diffs` says that someone may want to read the changed text. */
  plan(options: { diffs: boolean }): Promise<Plan>;
  /** What the state should say once the last plan is applied. */
  ledger?(): StateUpdate;
  /** Runs after the plan, while the home's lock is still held. */
  settle?(outcome: RunOutcome): void;
  /** The command to type next, after a run that changed something. */
  next?(plan: Plan): string | undefined;
  /** With no terminal and no `--yes`, showing the plan is a success. */
  previews?: boolean;
  /** Why an empty plan is empty, for a command that does not compare the machine with the manifest. */
  idle?: string;
}

/** The operation that makes the machine equal to a manifest. `amend` may add to the plan, or refuse it. */
export function reconciling(
  command: string,
  manifest: Manifest,
  request: PlanRequest,
  amend?: (planned: Planned) => Plan | Promise<Plan>,
): Operation {
  let planned: Planned | undefined;
  return {
    command,
    home: manifest.home,
    plan: async ({ diffs }) => {
      planned = await makePlan(manifest, { ...request, diffs });
      return amend ? amend(planned) : planned.plan;
    },
    ledger: () => stateUpdateOf(manifest, planned?.ledger),
  };
}

function shortfall({ undoes }: Plan, { changes, interrupted }: RunOutcome): WopalError | undefined {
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

async function carryOut(operation: Operation, plan: Plan, flags: ConsentFlags): Promise<Report> {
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
    const outcome = await execute(plan, {
      command: operation.command,
      signal: stop.signal,
      ledger: operation.ledger?.(),
      onProgress: (progress) => display?.update(progress),
    });
    operation.settle?.(outcome);
    const error = shortfall(plan, outcome);
    const text = runs ? outcomeText(plan, outcome, error ? undefined : operation.next?.(plan)) : undefined;
    return { data: planData(plan, outcome), text, error, errorIsInText: true };
  } finally {
    process.off("SIGINT", interrupt).off("SIGTERM", interrupt);
    await display?.close();
  }
}

/** Shows a plan, asks, and makes it so. Every command that changes something goes through here. */
export async function converge(operation: Operation, flags: ConsentFlags): Promise<Report> {
  const asks = !flags.yes && !flags.json && isInteractive();
  if (isInteractive()) allowGitPrompts();
  const write = <T>(work: () => Promise<T>): Promise<T> =>
    asWriter(operation.home, work, (holder) =>
      process.stderr.write(`Waiting for ${holder}, which is changing this home.\n`),
    );
  const show = async (): Promise<Plan> => {
    const plan = await whileWorking("Planning", operation.plan({ diffs: asks || flags.diff === true }));
    if (!flags.json) process.stdout.write(`${planText(plan, { diff: flags.diff, idle: operation.idle })}\n`);
    return plan;
  };

  // With consent given beforehand, planning under the lock lets a second apply see what the first one did.
  if (flags.yes) return write(async () => carryOut(operation, await show(), flags));

  if (asks && unfinishedRun(operation.home)) await write(async () => {});
  const plan = await show();
  if (!plan.changes.some(canRun) || (asks && (await confirmPlan(plan)))) {
    const report = await write(() => carryOut(operation, plan, flags));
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
