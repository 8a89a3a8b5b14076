import { changeId } from "../core/plan.js";

export const groupIds = {
  manifest: "manifest",
  home: "home",
  drift: "drift",
  ontology: (name: string): string => `ontology:${name}`,
  space: (name: string): string => `space:${name}`,
};

/** The key of the blocked change that stands for a scheduler which did not answer: not drift, and not in sync. */
export const UNREADABLE_JOB = "unreadable";

/** The name in a group's id, if the group is of this kind. */
export function nameIn(id: string, kind: "space" | "ontology"): string | undefined {
  const prefix = groupIds[kind]("");
  return id.startsWith(prefix) ? id.slice(prefix.length) : undefined;
}

export function layerChangeId(ontology: string, branch: string): string {
  return changeId(groupIds.ontology(ontology), branch);
}

export const LOCAL_LOCK_CHANGE = changeId(groupIds.manifest, "local-lock");
export const LOCK_CHANGE = changeId(groupIds.manifest, "lock");
