import { basename } from "node:path";
import type { SpaceConfig } from "../../generated/manifest.js";
import { displayPath } from "../../host/paths.js";
import type { Registry } from "../../host/registry.js";
import { nameLike } from "../../manifest/names.js";
import { portablePath } from "../../manifest/portable.js";
import { groupIds } from "../../resources/ids.js";
import type { Remark } from "./remark.js";
import { findRepos } from "./repos.js";
import { findSelection } from "./selection.js";
import type { Checkout } from "./worktrees.js";

interface FoundSpace {
  name: string;
  config: SpaceConfig;
  remark?: Remark;
}

function formerName({ root, branch, registered }: Checkout): string {
  return registered ?? /^space\/(.+)/.exec(branch)?.[1] ?? basename(root);
}

/** Names that a manifest can hold. Those that can stay are given out first, and the registry's before the others. */
function nameAll(checkouts: Checkout[]): Map<Checkout, string> {
  const names = new Map<Checkout, string>();
  const rank = (checkout: Checkout): number =>
    nameLike(formerName(checkout), "") !== formerName(checkout) ? 2 : checkout.registered ? 0 : 1;
  for (const checkout of checkouts.toSorted((a, b) => rank(a) - rank(b)))
    names.set(checkout, nameLike(formerName(checkout), "space", [...names.values()]));
  return names;
}

async function describe(checkout: Checkout, name: string, registry: Registry, folder: string): Promise<FoundSpace> {
  const { root, ontology, registered = name } = checkout;
  const repos = await findRepos(root, folder);
  const config: SpaceConfig = {
    path: portablePath(root, folder),
    ontology: ontology.name,
    ...(await findSelection(checkout, registry.spaces.get(registered)?.type)),
    ...(repos.length > 0 && { repos: Object.fromEntries(repos) }),
  };
  if (name === formerName(checkout)) return { name, config };
  const summary = `the space at ${displayPath(root)} is named ${name}: the manifest cannot hold "${formerName(checkout)}" for it`;
  return { name, config, remark: { id: groupIds.space(name), summary } };
}

/** The declarations of spaces, for a manifest in `folder`. */
export function describeSpaces(checkouts: Checkout[], registry: Registry, folder: string): Promise<FoundSpace[]> {
  return Promise.all([...nameAll(checkouts)].map(([checkout, name]) => describe(checkout, name, registry, folder)));
}
