import { printable, shellWord } from "../common/text.js";
import { allowGitPrompts } from "../host/git.js";
import { loadManifest } from "../manifest/load.js";
import { makePlan } from "../reconcile/plan.js";
import { planText } from "../ui/plan.js";
import { planData } from "../ui/plan-data.js";
import { isInteractive, whileWorking } from "../ui/terminal.js";
import { command, reporting } from "./command.js";
import { type ScopeFlags, scoped, scopeOf } from "./scope-flags.js";

interface PlanFlags extends ScopeFlags {
  diff?: boolean;
  out?: string;
  detailedExitcode?: boolean;
}

export const planCommand = scoped(
  command(
    "plan",
    "Show how this machine differs from the manifest.",
    "wopal plan --diff",
    "wopal plan --out next.plan",
  ),
)
  .option("--diff", "show the full text of each change")
  .option("--out <file>", "save the plan, for `wopal apply FILE`")
  .option("--detailed-exitcode", "exit with 2 when there is any change")
  .action(
    reporting<PlanFlags>(async (flags) => {
      if (isInteractive()) allowGitPrompts();
      const manifest = await loadManifest(flags);
      const { plan } = await whileWorking("Planning", makePlan(manifest, { scope: scopeOf(flags), diffs: flags.diff }));
      if (flags.out !== undefined) (await import("../reconcile/saved-plan.js")).savePlan(flags.out, plan);
      const saved =
        flags.out === undefined ? "" : `\nSaved. To apply exactly this: wopal apply ${printable(shellWord(flags.out))}`;
      const exitCode = flags.detailedExitcode && plan.changes.length > 0 ? 2 : 0;
      return { data: planData(plan), text: flags.json ? undefined : planText(plan, flags) + saved, exitCode };
    }),
  );
