import { type Server, variablesOf } from "../capabilities/server.js";
import { groupBy } from "../common/text.js";
import type { TargetName } from "../generated/manifest.js";
import type { ResourceState, State } from "../generated/state.js";
import { readState } from "../home/state.js";
import type { PlanContext } from "../resources/context.js";
import { userPlans } from "../resources/home/user-plans.js";
import type { SpaceSubject } from "../resources/space/subject.js";
import type { TargetPlan } from "../resources/space/target-files.js";
import { targetOf } from "../resources/space/target-files.js";
import { lossLines, observeTargets } from "../resources/space/targets.js";
import { TARGET_NAMES } from "../targets/index.js";
import type { Item } from "../targets/target.js";

/** What one agent gets of a space. `folder` is "" for the root, else a repository's path. */
export interface TargetStatus {
  name: TargetName;
  capabilities: (Item & { state: "arrives" | "partly" | "lost" })[];
  losses: TargetPlan["losses"];
  /** The losses, as a plan words them. */
  details: string[];
  prompts: string[];
}

export interface TargetsStatus {
  targets: TargetStatus[];
  /** Those that a server needs, and that this environment lacks. */
  unsetVariables: string[];
}

function statusOf(plan: TargetPlan): TargetStatus {
  const { name, losses, prompts } = plan;
  const arrived = [...plan.arrived.values()].flat();
  const capabilities = groupBy([...arrived, ...losses], (item) => `${item.kind} ${item.name}`).map((alike) => {
    const [{ kind, name: itemName }] = alike;
    const lost = alike.filter((item) => "reason" in item).length;
    return { kind, name: itemName, state: lost === 0 ? "arrives" : lost < alike.length ? "partly" : "lost" } as const;
  });
  return { name, capabilities, losses, details: lossLines(plan), prompts };
}

export async function targetStatus(subject: SpaceSubject | undefined): Promise<TargetsStatus> {
  if (!subject || subject.space.targets.length === 0) return { targets: [], unsetVariables: [] };
  const { plans, servers } = await observeTargets(subject);
  return statusOfAll(plans, servers);
}

/** What the agents of `base.targets` get in their user folders. */
export async function userFolderStatus(context: PlanContext): Promise<TargetsStatus> {
  // The plan has had this same result, and reports a failure as a blocked change.
  const planned = await userPlans(context).catch(() => undefined);
  return statusOfAll(planned?.plans ?? [], planned?.base.servers ?? new Map());
}

function statusOfAll(plans: TargetPlan[], servers: ReadonlyMap<string, Server>): TargetsStatus {
  const needed = new Set([...servers.values()].flatMap((server) => variablesOf(server, { required: true })));
  return { targets: plans.map(statusOf), unsetVariables: [...needed].filter((name) => !process.env[name]) };
}

/** The record of the space at a root, in a state that the caller may change. */
export function recordedAt(state: State, root: string): ResourceState | undefined {
  return Object.values(state.manifests)
    .flatMap(({ holdings }) => Object.values(holdings))
    .find(({ path }) => path === root);
}

/** The targets whose files the last apply wrote in a space. */
export function appliedTargets(home: string, root: string): TargetName[] {
  const sets = Object.values(recordedAt(readState(home), root)?.ownership ?? {}).map(({ set }) => targetOf(set));
  return TARGET_NAMES.filter((name) => sets.includes(name));
}
