import { homedir } from "node:os";
import type { Command } from "commander";
import { asWopalError, hasCode, WopalError } from "../../common/errors.js";
import { printable, shellWord } from "../../common/text.js";
import { changeId } from "../../core/plan.js";
import { engineAdvice } from "../../engine/find.js";
import type { Plan, PlanScope } from "../../generated/plan.js";
import { findProgram } from "../../host/programs.js";
import { loadManifest, requireManifest } from "../../manifest/load.js";
import { appliedTargets } from "../../operations/targets.js";
import { makePlan } from "../../planner/plan.js";
import { targetKey } from "../../resources/space/target-files.js";
import { planData } from "../../ui/plan.js";
import type { Report } from "../../ui/report.js";
import { shownPlan, whileWorking } from "../../ui/terminal.js";
import { command, repeated, reporting } from "../command.js";
import { type ConsentFlags, converge, reconciling, withConsentFlags } from "../converge.js";
import { recoverHome } from "../recovery.js";

interface ScopeFlags {
  space?: string[];
  prune?: boolean;
  frozen?: boolean;
}

/** Adds the flags that say how much of the manifest a plan covers. */
function withScopeFlags(subject: Command): Command {
  return subject
    .option("--space <name>", "only this space, with its type and ontology (may be repeated)", repeated)
    .option("--prune", "also remove the spaces, ontologies, files and targets that are no longer declared")
    .option("--frozen", "refuse any change to wopal.lock");
}

function scopeOf({ space, prune, frozen }: ScopeFlags): PlanScope {
  return { spaces: space, prune, frozen };
}

interface PlanFlags extends ScopeFlags {
  diff?: boolean;
  out?: string;
  detailedExitcode?: boolean;
  failOnBlocked?: boolean;
}

function blockedError({ changes }: Plan): WopalError | undefined {
  const problems = changes
    .filter(({ action }) => action === "blocked")
    .map(({ id, summary, next }) => ({ place: id, cause: summary, next }));
  return problems.length > 0 ? new WopalError("BLOCKED", problems) : undefined;
}

export const planCommand = withScopeFlags(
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
  .option("--fail-on-blocked", "exit with 1 when a change is blocked")
  .action(
    reporting<PlanFlags>(async (flags) => {
      const manifest = await loadManifest(flags);
      const { plan, error } = await whileWorking(
        "Planning",
        makePlan(manifest, { scope: scopeOf(flags), diffs: flags.diff }),
      );
      if (flags.out !== undefined) (await import("../../core/saved-plan.js")).savePlan(flags.out, plan);
      const saved =
        flags.out === undefined ? "" : `\nSaved. To apply exactly this: wopal apply ${printable(shellWord(flags.out))}`;
      const exitCode = flags.detailedExitcode && plan.changes.length > 0 ? 2 : 0;
      return {
        data: planData(plan),
        text: flags.json ? undefined : (await shownPlan(plan, flags)) + saved,
        error: error ?? (flags.failOnBlocked ? blockedError(plan) : undefined),
        errorIsInText: true,
        exitCode,
      };
    }),
  );

interface ApplyFlags extends ConsentFlags, ScopeFlags {
  pull?: boolean;
  dismissTemplates?: boolean;
}

/** What to type after spaces were made or changed. */
export function startAdvice({ groups, changes, home }: Plan): string | undefined {
  const changed = new Set(changes.filter(({ action }) => action !== "remove").map(({ group }) => group));
  const space = groups.find(({ kind, id }) => kind === "space" && changed.has(id));
  if (!space) return "wopal status";
  // A target that is off stays applied until a prune, so those that this plan wrote come first.
  const applied = appliedTargets(home, space.detail.replace(/^~/, homedir));
  const written = applied.filter((name) => changes.some(({ id }) => id === changeId(space.id, targetKey(name))));
  const targets = written.length > 0 ? written : applied;
  const agent = targets.find((name) => findProgram(name)) ?? targets[0];
  // A quoted `~` is not expanded.
  if (agent)
    return `cd ${space.detail.replace(/^(~\/)?(.*)$/s, (_, tilde = "", rest) => tilde + shellWord(rest))} && ${agent}`;
  return [engineAdvice(home), `wopal start ${shellWord(space.name)}`].filter(Boolean).join(" && ");
}

async function applySaved(file: string, flags: ApplyFlags): Promise<Report> {
  if (flags.space || flags.prune || flags.dismissTemplates) {
    throw new WopalError("USAGE", {
      cause: "--space, --prune and --dismiss-templates cannot change a saved plan",
      next: "Give those flags to `wopal plan --out`.",
    });
  }
  if (flags.pull) {
    throw new WopalError("USAGE", {
      cause: "a pull would put a saved plan out of date",
      next: "Pull first, then save a plan; or run `wopal apply --pull` with no file.",
    });
  }
  const { readSavedPlan, requireSamePlan } = await import("../../core/saved-plan.js");
  const saved = readSavedPlan(file);
  const manifest = await loadManifest({
    config: saved.manifest,
    home: saved.home,
    profile: saved.scope.profile ?? "",
    ...flags,
  });
  const scope = { ...saved.scope, frozen: flags.frozen ?? saved.scope.frozen };
  const operation = reconciling(
    "apply",
    manifest,
    { scope },
    {
      check: (plan) => {
        requireSamePlan(file, saved, plan);
      },
    },
  );
  return converge({ ...operation, next: startAdvice }, { ...flags, yes: true });
}

async function applyManifest(flags: ApplyFlags): Promise<Report> {
  const operation = reconciling("apply", await loadManifest(flags), {
    scope: scopeOf(flags),
    dismissTemplates: flags.dismissTemplates,
  });
  return converge({ ...operation, next: startAdvice }, flags);
}

/** The pull is a plan of its own, with its own question: what the new manifest asks for is known only once it has run. */
async function pullAndApply(flags: ApplyFlags): Promise<Report> {
  const { findPull, homeBeforePull, pullPlan } = await import("../../operations/pull.js");
  const path = await requireManifest(flags);
  const pull = await whileWorking("Fetching", findPull(path)).catch(async (error: unknown) => {
    // Else a job whose pull is refused would leave a space half updated for as long as the refusal lasts.
    await recoverHome(await homeBeforePull(path, flags), flags);
    throw error;
  });
  if (!pull) return applyManifest({ ...flags, config: path });

  const home = await homeBeforePull(path, flags);
  const pulled = await converge({ command: "apply --pull", home, plan: () => pullPlan({ path, home }, pull) }, flags);
  if (pulled.error) return pulled;
  if (!flags.json) process.stdout.write(`${pulled.text}\n\n`);
  const applied = await applyManifest({ ...flags, config: path }).catch(
    (error): Report => ({ data: {}, error: asWopalError(error) }),
  );
  const error = hasCode(applied.error, "DECLINED")
    ? new WopalError("DECLINED", { cause: "The pull stays, and nothing else was changed." })
    : applied.error;
  const { before: from, after: to } = pull.step;
  return { ...applied, error, data: { ...(applied.data as object), pulled: { from, to } } };
}

export const applyCommand = withConsentFlags(
  withScopeFlags(
    command(
      "apply [file]",
      "Show the plan, ask, and make this machine equal to the manifest. FILE is a saved plan.",
      "wopal apply",
      "wopal apply --pull --yes --frozen",
    ),
  ),
)
  .option("--pull", "first fast-forward the manifest's repository")
  .option("--dismiss-templates", "end the notices about changed templates of files that you have edited")
  .action(
    reporting<ApplyFlags, [string | undefined]>(async (flags, file) => {
      if (file !== undefined) return applySaved(file, flags);
      return flags.pull ? pullAndApply(flags) : applyManifest(flags);
    }),
  );
