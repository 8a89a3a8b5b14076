import { loadManifest } from "../manifest/load.js";
import { type Checked, type CheckOptions, check } from "../reconcile/check.js";
import { planText } from "../ui/plan.js";
import { planData } from "../ui/plan-data.js";
import { paint } from "../ui/style.js";
import { whileWorking } from "../ui/terminal.js";
import { command, reporting } from "./command.js";

interface CheckFlags extends CheckOptions {
  quiet?: boolean;
}

function checkText({ result, plan }: Checked, { quiet, remote }: CheckFlags): string | undefined {
  if (!plan || (quiet && result === "in-sync")) return undefined;
  if (result === "failed") return planText(plan);
  const updates = `\`wopal ontology update\`${plan.changes.some(({ scan }) => scan) ? " and `wopal skills update`" : ""}`;
  const mend = plan.changes.length === 0 ? "--strict counts notices" : `run ${remote ? updates : "`wopal apply`"}`;
  const verdict = result === "drift" ? `${paint("yellow", "Drift:")} ${mend}.` : paint("green", "In sync.");
  return plan.changes.length + plan.notices.length > 0 ? `${planText(plan)}\n${verdict}` : verdict;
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
