import { listed } from "../common/text.js";
import type { Group } from "../generated/plan.js";
import type { Holding } from "../generated/state.js";
import { realPath } from "../host/paths.js";
import { draftsIn, type Finding, idsIn, notice } from "../resources/finding.js";
import { groupIds, nameIn } from "../resources/ids.js";
import { pruneOntology, pruneSpace } from "../resources/prune/index.js";
import type { Survey } from "../resources/survey.js";
import { type Section, spaceGroup } from "./sections.js";

/** What this manifest declared at an earlier apply, and no longer does. What `when` skips is still declared. */
function undeclared({ manifest, holdings }: Survey, kind: "space" | "ontology"): [string, Holding][] {
  const declared = new Set((kind === "space" ? manifest.spaces : manifest.ontologies).map(({ name }) => name));
  return [...holdings].flatMap(([id, held]): [string, Holding][] => {
    const name = nameIn(id, kind);
    return name === undefined || declared.has(name) ? [] : [[name, held]];
  });
}

function changeIds({ group, findings }: Section): string[] {
  return idsIn(group.id, draftsIn(findings));
}

function isRemoved({ findings }: Section): boolean {
  return draftsIn(findings).some(({ action }) => action === "remove");
}

/** The manifest lets go of it, once all these changes have been made. */
function released({ manifest }: Survey, group: Group, findings: Finding[], after: string[] = []): Section {
  const requires = [...after, ...changeIds({ group, findings })];
  return { group, findings, ledger: { id: group.id, root: manifest.home, requires } };
}

function kept(group: Group, summary = "it is no longer declared", next = "wopal apply --prune"): Section {
  return { group, findings: [notice("undeclared", summary, next)] };
}

async function spaceSections(survey: Survey): Promise<Section[]> {
  const { manifest, foreign, request } = survey;
  const paths = new Set(manifest.spaces.map(({ path }) => path));
  const sections = undeclared(survey, "space").map(async ([name, held]): Promise<Section[]> => {
    const root = held.path && realPath(held.path);
    // At a declared path, it is being renamed.
    if (!root || paths.has(root)) return [];
    const group = spaceGroup({ name, path: root });
    if (foreign.has(group.id)) return [released(survey, group, [])];
    return [request.scope.prune ? released(survey, group, await pruneSpace(survey, name, held, root)) : kept(group)];
  });
  return (await Promise.all(sections)).flat();
}

function ontologySections(survey: Survey, spaces: Section[]): Section[] {
  const { registry, foreign, request } = survey;
  return undeclared(survey, "ontology").map(([name, { source = "" }]) => {
    const group: Group = { id: groupIds.ontology(name), kind: "ontology", name, detail: source };
    if (foreign.has(group.id)) return released(survey, group, []);
    if (!request.scope.prune) return kept(group);

    const users = [...registry.spaces].flatMap(([space, { ontology }]) => (ontology === name ? space : []));
    const leaving = spaces.filter((section) => users.includes(section.group.name) && isRemoved(section));
    const staying = users.filter((user) => !leaving.some((section) => section.group.name === user));
    if (staying.length > 0) {
      const summary = `it is no longer declared, and stays for the space ${listed(staying)}`;
      return kept(group, summary, "Prune again once no space stands on it.");
    }
    const after = leaving.flatMap(changeIds);
    return released(survey, group, pruneOntology(survey, name, after), after);
  });
}

/** The spaces and ontologies that are no longer declared: a notice, or with `--prune` their removal. */
export async function undeclaredSections(survey: Survey): Promise<Section[]> {
  if (survey.request.scope.spaces) return [];
  const spaces = await spaceSections(survey);
  return [...spaces, ...ontologySections(survey, spaces)];
}
