import { WopalError } from "../common/errors.js";
import { shellWord } from "../common/text.js";
import { engineAdvice } from "../engine/find.js";
import type { Plan } from "../generated/plan.js";
import { loadManifest } from "../manifest/load.js";
import type { Report } from "../ui/report.js";
import { command, reporting } from "./command.js";
import { asking, type ConsentFlags, converge, reconciling } from "./converge.js";
import { type ScopeFlags, scoped, scopeOf } from "./scope-flags.js";

interface ApplyFlags extends ConsentFlags, ScopeFlags {
  pull?: boolean;
}

/** What to type after spaces were made or changed. */
export function startAdvice({ groups, changes, home }: Plan): string | undefined {
  const changed = new Set(changes.filter(({ action }) => action !== "remove").map(({ group }) => group));
  const space = groups.find(({ kind, id }) => kind === "space" && changed.has(id));
  if (!space) return "wopal status";
  return [engineAdvice(home), `wopal start ${shellWord(space.name)}`].filter(Boolean).join(" && ");
}

async function applySaved(file: string, flags: ApplyFlags): Promise<Report> {
  if (flags.space || flags.prune) {
    throw new WopalError("USAGE", {
      cause: "a saved plan cannot be widened or narrowed",
      next: "Give those flags to `wopal plan --out`.",
    });
  }
  if (flags.pull) {
    throw new WopalError("USAGE", {
      cause: "a pull would put a saved plan out of date",
      next: "Pull first, then save a plan; or run `wopal apply --pull` with no file.",
    });
  }
  const { readSavedPlan, requireSamePlan } = await import("../reconcile/saved-plan.js");
  const saved = readSavedPlan(file);
  const manifest = await loadManifest({
    config: saved.manifest,
    home: saved.home,
    profile: saved.scope.profile ?? "",
    ...flags,
  });
  const scope = { ...saved.scope, frozen: flags.frozen ?? saved.scope.frozen };
  const operation = reconciling("apply", manifest, { scope }, ({ plan }) => {
    requireSamePlan(file, saved, plan);
    return plan;
  });
  return converge({ ...operation, next: startAdvice }, { ...flags, yes: true });
}

async function applyManifest(flags: ApplyFlags): Promise<Report> {
  const operation = reconciling("apply", await loadManifest(flags), { scope: scopeOf(flags) });
  return converge({ ...operation, next: startAdvice }, flags);
}

export const applyCommand = asking(
  scoped(
    command(
      "apply [file]",
      "Show the plan, ask, and make this machine equal to the manifest. FILE is a saved plan.",
      "wopal apply",
      "wopal apply --pull --yes --frozen",
    ),
  ),
)
  .option("--pull", "first fast-forward the manifest's repository")
  .action(
    reporting<ApplyFlags, [string | undefined]>(async (flags, file) => {
      if (file !== undefined) return applySaved(file, flags);
      if (!flags.pull) return applyManifest(flags);
      return (await import("./pull.js")).afterPull(flags, (config) => applyManifest({ ...flags, config }));
    }),
  );
