import type { Manifest } from "../manifest/model.js";
import { draftsIn } from "../resources/finding.js";
import { groupIds } from "../resources/ids.js";
import { uncommittedFiles } from "../resources/layer.js";
import type { Planned } from "./plan.js";

/** One space at a glance. */
export interface SpaceGlance {
  name: string;
  path: string;
  ontology: string;
  type: string;
  branch?: string;
  state: "in-sync" | "drift" | "blocked" | "missing" | "skipped";
  /** How many changes the plan has for it. */
  changes: number;
  ownCommits: number;
  uncommitted: number;
}

export function glanceAtSpaces({ spaces }: Manifest, { sections }: Planned): SpaceGlance[] {
  const byId = new Map(sections.map((section) => [section.group.id, section]));
  return spaces.map(({ name, path, ontology, type, skipped }): SpaceGlance => {
    const section = byId.get(groupIds.space(name));
    const actions = draftsIn(section?.findings ?? []).map(({ action }) => action);
    const layer = section?.space?.layer;
    const due = section?.space?.isNew ? "missing" : "drift";
    const state = actions.includes("blocked") ? "blocked" : actions.length > 0 ? due : "in-sync";
    return {
      ...{ name, path, ontology, type },
      branch: layer?.branch,
      state: skipped ? "skipped" : state,
      changes: actions.length,
      ownCommits: layer?.ownCommits.length ?? 0,
      uncommitted: layer ? uncommittedFiles(layer).length : 0,
    };
  });
}
