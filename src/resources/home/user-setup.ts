// Compares a space with what the agents' user folders give.

import { isDeepStrictEqual } from "node:util";
import { type Capability, filesThroughLinks } from "../../capabilities/load.js";
import { referenceOf } from "../../capabilities/references.js";
import type { Server } from "../../capabilities/server.js";
import { isAtOrBelow } from "../../common/paths.js";
import { readText } from "../../host/files.js";
import { parseSettings } from "../../host/jsonc.js";
import { ownRulesText } from "../../targets/agents.js";
import { accessOf, readAgent } from "../../targets/read/agent.js";
import { rulesFor } from "../../targets/read/rule.js";
import type { Item } from "../../targets/target.js";
import { USER_FOLDERS } from "../../targets/user/folders.js";
import type { UserItem, UserSetup } from "../../targets/user/space.js";
import type { SpaceSubject } from "../space/subject.js";
import { userPlans } from "./user-plans.js";

/** What is known of the user folders without a manifest. */
export const OWN_INSTRUCTIONS: UserSetup = {
  items: {},
  instructionsOf: (name) => readText(USER_FOLDERS[name]().instructions),
  openCodePermission() {
    const { path } = USER_FOLDERS.opencode().settings;
    return parseSettings(path, readText(path) ?? "").permission;
  },
};

/** What goes into a sub-agent's file besides its own text. */
function agentInputs(agent: Capability, all: Capability[], servers: Map<string, Server>): unknown {
  const read = agent.kind === "agent" && readAgent(agent);
  if (typeof read !== "object") return undefined;
  const access = accessOf(read, [...servers.keys()]);
  return [ownRulesText(all, agent), access.isClosed ? access.servers : access.deniedServers];
}

export async function userSetup(
  { context, space, ontology, layer }: SpaceSubject,
  capabilities: Capability[],
  servers: Map<string, Server>,
): Promise<UserSetup> {
  const planned = await userPlans(context);
  if (!planned) return OWN_INSTRUCTIONS;
  const { base, plans } = planned;
  const [inBase, inSpace] = await Promise.all([
    filesThroughLinks(planned.ontology.store, planned.ontology.main.tree),
    filesThroughLinks(ontology.store, layer.tree),
  ]);
  const edited = [...(layer.checkout?.edited ?? []), ...(layer.checkout?.untracked ?? [])];
  const isSame = (own: Capability, given: Capability): boolean =>
    isDeepStrictEqual(own.files, given.files) &&
    own.files.every((file) => isDeepStrictEqual(inSpace.get(file), inBase.get(file))) &&
    !edited.some((path) => isAtOrBelow(own.path, path)) &&
    isDeepStrictEqual(agentInputs(own, capabilities, servers), agentInputs(given, base.capabilities, base.servers));

  const byKey = (list: Capability[]): Map<string, Capability> => new Map(list.map((one) => [referenceOf(one), one]));
  const [ofSpace, ofBase] = [byKey(capabilities), byKey(base.capabilities)];
  const sharedRules = rulesFor(base.capabilities);
  const compared = (item: Item): UserItem["inSpace"] | undefined => {
    if (item.kind === "mcp") {
      if (!servers.has(item.name)) return "excluded";
      return isDeepStrictEqual(servers.get(item.name), base.servers.get(item.name)) ? "same" : "changed";
    }
    const [own, given] = [ofSpace.get(referenceOf(item)), ofBase.get(referenceOf(item))];
    // An agent's own rules go with the agent.
    if (!given || (given.kind === "rule" && !sharedRules.includes(given))) return undefined;
    if (own) return isSame(own, given) ? "same" : "changed";
    return space.ontology === planned.ontology.ontology.name ? "excluded" : undefined;
  };
  const items = plans.map(({ name, arrived, losses }) => [
    name,
    [...arrived.values()].flat().flatMap((item) => {
      const found = compared(item);
      const lacks = losses.filter((loss) => referenceOf(loss) === referenceOf(item));
      return found ? { ...item, inSpace: found, losses: lacks } : [];
    }),
  ]);
  return { ...OWN_INSTRUCTIONS, items: Object.fromEntries(items) };
}
