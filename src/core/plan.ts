import type { Change, Entry, Notice, Step } from "../generated/plan.js";

export function changeId(group: string, key: string): string {
  return `${group}:${key}`;
}

/** A change before the planner files it under its group. Its id is `<group>:<key>`; the key defaults to the target. */
export type ChangeDraft = Omit<Change, "id" | "group" | "dependsOn" | "steps"> & {
  key?: string;
  dependsOn?: string[];
  steps?: Step[];
};

type NoticeDraft = Omit<Notice, "id" | "group"> & { key: string };

/** Says that what is at a path is wopal's if, after the run, it equals `entry`. The state remembers that. */
interface Claim {
  path: string;
  entry: Entry;
}

export type Finding = { change: ChangeDraft } | { notice: NoticeDraft } | { claim: Claim };

export function change(draft: ChangeDraft): Finding {
  return { change: draft };
}

export function blocked(target: string, summary: string, next: string, key?: string): Finding {
  return change({ key, target, action: "blocked", summary, next });
}

export function notice(key: string, summary: string, next?: string): Finding {
  return { notice: { key, summary, next } };
}

export function claim(path: string, entry: Entry): Finding {
  return { claim: { path, entry } };
}

export function draftsIn(findings: Finding[]): ChangeDraft[] {
  return findings.flatMap((found) => ("change" in found ? found.change : []));
}

/** The ids that these changes get in a group. */
export function idsIn(group: string, drafts: ChangeDraft[]): string[] {
  return drafts.map(({ key, target }) => changeId(group, key ?? target));
}
