import type { RunOutcome } from "../core/execute.js";
import type { Change, Plan } from "../generated/plan.js";

/** A plan in JSON, with what became of each change once it has been applied. Steps are wopal's own business. */
export function planData({ manifest, home, groups, changes, notices }: Plan, outcome?: RunOutcome): object {
  const results = new Map(outcome?.changes.map((result) => [result.id, result]));
  const count = (action: Change["action"]): number => changes.filter((change) => change.action === action).length;
  return {
    manifest,
    home,
    changes: changes.map(({ steps: _steps, dependsOn: _dependsOn, ...change }) => {
      const { status, reason, next = change.next } = results.get(change.id) ?? {};
      return { ...change, status, reason, next };
    }),
    notices,
    skipped: groups.filter(({ skipped }) => skipped).map(({ id }) => id),
    counts: { create: count("create"), update: count("update"), remove: count("remove"), blocked: count("blocked") },
    applied: outcome?.run !== undefined,
    run: outcome?.run,
    backup: outcome?.backup,
  };
}
