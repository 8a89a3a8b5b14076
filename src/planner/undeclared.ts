import { listed } from "../common/text.js";
import { draftsIn, idsIn, notice, type PlanItem } from "../core/plan.js";
import type { Group } from "../generated/plan.js";
import type { ResourceState } from "../generated/state.js";
import { realPath } from "../host/paths.js";
import type { PlanContext } from "../resources/context.js";
import { groupIds, nameIn } from "../resources/ids.js";
import { pruneOntology, pruneSpace } from "../resources/space/prune.js";
import { orBlocked } from "./failures.js";
import { type Section, spaceGroup } from "./sections.js";

/** What this manifest declared at an earlier apply, and no longer does. What `when` skips is still declared. */
function undeclared({ manifest, states }: PlanContext, kind: "space" | "ontology"): [string, ResourceState][] {
  const declared = new Set((kind === "space" ? manifest.spaces : manifest.ontologies).map(({ name }) => name));
  return [...states].flatMap(([id, state]): [string, ResourceState][] => {
    const name = nameIn(id, kind);
    return name === undefined || declared.has(name) ? [] : [[name, state]];
  });
}

function changeIds({ group, items }: Section): string[] {
  return idsIn(group.id, items);
}

function isRemoved({ items }: Section): boolean {
  return draftsIn(items).some(({ action }) => action === "remove");
}

/** It is dropped from the state, once all these changes have been made. */
function dropped({ manifest }: PlanContext, group: Group, items: PlanItem[], after: string[] = []): Section {
  const requires = [...after, ...changeIds({ group, items })];
  return { group, items, update: { id: group.id, root: manifest.home, requires } };
}

function kept(group: Group, summary = "it is no longer declared", next = "wopal apply --prune"): Section {
  return { group, items: [notice("undeclared", summary, next)] };
}

async function spaceSections(context: PlanContext): Promise<Section[]> {
  const { manifest, foreign, request } = context;
  const paths = new Set(manifest.spaces.map(({ path }) => path));
  const covered = undeclared(context, "space").filter(([name]) => !request.scope.spaces || name === request.removed);
  const sections = covered.map(async ([name, state]): Promise<Section[]> => {
    const root = state.path && realPath(state.path);
    // At a declared path, it is being renamed.
    if (!root || paths.has(root)) return [];
    const group = spaceGroup({ name, path: root });
    if (foreign.has(group.id)) return [dropped(context, group, [])];
    if (!request.scope.prune && name !== request.removed) return [kept(group)];
    return [await orBlocked(group, async () => dropped(context, group, await pruneSpace(context, name, state, root)))];
  });
  return (await Promise.all(sections)).flat();
}

function ontologySections(context: PlanContext, spaces: Section[]): Section[] {
  const { registry, foreign, request } = context;
  return undeclared(context, "ontology").map(([name, { source = "" }]) => {
    const group: Group = { id: groupIds.ontology(name), kind: "ontology", name, detail: source };
    if (foreign.has(group.id)) return dropped(context, group, []);
    if (!request.scope.prune) return kept(group);

    const users = [...registry.spaces].flatMap(([space, { ontology }]) => (ontology === name ? space : []));
    const leaving = spaces.filter((section) => users.includes(section.group.name) && isRemoved(section));
    const staying = users.filter((user) => !leaving.some((section) => section.group.name === user));
    if (staying.length > 0) {
      const summary = `it is no longer declared, but stays because the space ${listed(staying)} still uses it`;
      return kept(group, summary, "Prune again once no space uses it.");
    }
    const after = leaving.flatMap(changeIds);
    return dropped(context, group, pruneOntology(context, name, after), after);
  });
}

/** The spaces and ontologies that are no longer declared: a notice, or with `--prune` their removal. */
export async function undeclaredSections(context: PlanContext): Promise<Section[]> {
  const spaces = await spaceSections(context);
  return context.request.scope.spaces ? spaces : [...spaces, ...ontologySections(context, spaces)];
}
