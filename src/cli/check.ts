import { printable, shellWord } from "../common/text.js";
import type { Plan } from "../generated/plan.js";
import { loadManifest } from "../manifest/load.js";
import { type Checked, type CheckOptions, check } from "../reconcile/check.js";
import { LOCK_CHANGE } from "../resources/ids.js";
import { planText } from "../ui/plan.js";
import { planData } from "../ui/plan-data.js";
import { paint } from "../ui/style.js";
import { whileWorking } from "../ui/terminal.js";
import { command, type GlobalFlags, reporting } from "./command.js";

interface CheckFlags extends CheckOptions, GlobalFlags {
  quiet?: boolean;
}

/** A command that works on the same manifest, home and profile as this check. */
function sameAs(flags: CheckFlags, words: string): string {
  const given = (["config", "home", "profile"] as const).flatMap((name) => {
    const value = flags[name];
    return value === undefined ? [] : `--${name} ${printable(shellWord(value))}`;
  });
  return `\`${["wopal", words, ...given].join(" ")}\``;
}

/** No command clears a block or a notice: each has its own way out in the plan. */
function remedy({ changes, notices }: Plan, flags: CheckFlags): string {
  const due = changes.filter(({ action }) => action !== "blocked");
  const movesPins = flags.remote && due.some(({ id }) => id === LOCK_CHANGE);
  const commands = movesPins
    ? ["ontology update", ...(due.some(({ scan }) => scan) ? ["skills update"] : [])]
    : ["apply"];
  return [
    due.length < changes.length && "clear what is blocked, as shown above",
    changes.length > 0 && `run ${commands.map((words) => sameAs(flags, words)).join(" and ")}`,
    flags.strict && notices.length > 0 && "--strict counts notices, which are yours to settle",
  ]
    .filter(Boolean)
    .join("; ");
}

function checkText({ result, plan }: Checked, flags: CheckFlags): string | undefined {
  if (!plan || (flags.quiet && result === "in-sync")) return undefined;
  if (result === "failed") return planText(plan);
  const verdict =
    result === "drift" ? `${paint("yellow", "Drift:")} ${remedy(plan, flags)}.` : paint("green", "In sync.");
  return plan.changes.length + plan.notices.length > 0
    ? `${planText(plan, { idle: "no change is due" })}\n${verdict}`
    : verdict;
}

export const checkCommand = command(
  "check",
  "Report drift, and never ask. Exits with 0 in sync, 2 on drift, and 1 when it could not tell.",
  "wopal check --quiet",
  "wopal check --remote --json",
)
  .option("--remote", "also count upstream updates")
  .option("--strict", "also count notices")
  .option("--quiet", "print nothing when in sync")
  .action(
    reporting<CheckFlags>(async (flags) => {
      const checked = await whileWorking("Checking", check(await loadManifest(flags), flags));
      const { result, summary, plan, error } = checked;
      return {
        data: plan && { result, summary, ...planData(plan) },
        text: flags.json ? undefined : checkText(checked, flags),
        error,
        exitCode: result === "drift" ? 2 : 0,
      };
    }),
  );
