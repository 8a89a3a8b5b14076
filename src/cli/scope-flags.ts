import type { Command } from "commander";
import type { PlanScope } from "../generated/plan.js";
import { repeated } from "./command.js";

export interface ScopeFlags {
  space?: string[];
  prune?: boolean;
  frozen?: boolean;
}

/** Gives a command the flags that say how much of the manifest a plan covers. */
export function scoped(subject: Command): Command {
  return subject
    .option("--space <name>", "only this space and what it stands on (may be repeated)", repeated)
    .option("--prune", "also remove spaces and ontologies that are no longer declared")
    .option("--frozen", "refuse any change to wopal.lock");
}

export function scopeOf({ space, prune, frozen }: ScopeFlags): PlanScope {
  return { spaces: space, prune, frozen };
}
