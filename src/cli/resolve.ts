import type { PlanScope } from "../generated/plan.js";
import type { Manifest } from "../manifest/model.js";
import { planResolving } from "../operations/resolve.js";
import { makePlan } from "../planner/plan.js";
import type { Report } from "../ui/report.js";
import { mergeGuide } from "../ui/resolve.js";
import { type ConsentFlags, converge } from "./converge.js";

/** Starts the merges that block these groups of the plan, and says how to finish them. */
export async function resolveConflicts(
  command: string,
  manifest: Manifest,
  scope: PlanScope,
  groups: string[],
  flags: ConsentFlags,
): Promise<Report> {
  const { plan, merges } = await planResolving(await makePlan(manifest, { scope }), groups);
  if (plan.changes.length === 0) return { data: { changes: [], merges }, text: mergeGuide(merges) };
  const report = await converge({ command, home: manifest.home, plan: async () => plan }, flags);
  if (report.error) return report;
  return { data: { ...(report.data as object), merges }, text: `${report.text}\n\n${mergeGuide(merges)}` };
}
