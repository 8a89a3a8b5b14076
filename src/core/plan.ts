import { WopalError } from "../common/errors.js";
import { ancestorsOf } from "../common/paths.js";
import type { Claim, GroupUpdate } from "../generated/journal.js";
import type { Change, Group, Notice, Plan, Step } from "../generated/plan.js";
import type { DesiredFile } from "./files/desired.js";
import type { TreeMove } from "./simulated-fs.js";

/** A change before `assemble` files it under its group. Its id is `<group>:<key>`; the key defaults to the target. */
export type ChangeDraft = Omit<Change, "id" | "group" | "dependsOn" | "steps"> & {
  key?: string;
  /** The key is a path that the user chose. Where another change has the same key, this one's is `./<path>`. */
  isPath?: boolean;
  /** `first`: the rest of the plan follows from it, and waits for it. `last`: it waits for its group's earlier changes. */
  order?: "first" | "last";
  dependsOn?: string[];
  steps?: Step[];
};

/** Why something cannot be done, and the way out. */
export interface Blocked {
  summary: string;
  next: string;
}

/** What a resource gives a plan. */
export type PlanItem =
  | { files: FileSet }
  | { change: ChangeDraft }
  | { notice: Omit<Notice, "id" | "group"> & { key: string } }
  /** A change before it checks a tree out in a folder. */
  | { checkout: TreeMove & { folder: string } }
  | { claim: Claim };

/** One group of a plan, before it is assembled. */
export interface GroupDraft {
  group: Group;
  items: PlanItem[];
  /** What the state says of the group once the plan has been applied. */
  update?: Omit<GroupUpdate, "claims">;
}

export interface AssembledPlan {
  plan: Plan;
  updates: GroupUpdate[];
}

export function changeId(group: string, key: string): string {
  return `${group}:${key}`;
}

export function change(draft: ChangeDraft): PlanItem {
  return { change: draft };
}

export function blocked(target: string, summary: string, next: string, key?: string): PlanItem {
  return change({ key, target, action: "blocked", summary, next });
}

export function notice(key: string, summary: string, next?: string): PlanItem {
  return { notice: { key, summary, next } };
}

export function draftsIn(items: PlanItem[]): ChangeDraft[] {
  return items.flatMap((item) => ("change" in item ? item.change : []));
}

export function keyOf({ key, target }: ChangeDraft): string {
  return key ?? target;
}

/** The ids that the changes among these items get in a group. */
export function idsIn(group: string, items: PlanItem[]): string[] {
  const drafts = draftsIn(items);
  const taken = new Set(drafts.filter(({ isPath }) => !isPath).map(keyOf));
  return drafts.map((draft) =>
    changeId(group, `${draft.isPath && taken.has(keyOf(draft)) ? "./" : ""}${keyOf(draft)}`),
  );
}

/** Two sets may want the same folder. Nothing else is shared, and nothing lies below a file. */
function requireOneOwner({ group, items }: GroupDraft): void {
  const wanted = items.flatMap((item) =>
    "files" in item ? (item.files.files ?? []).map((file) => ({ file, owner: item.files.owner })) : [],
  );
  const byPath = new Map<string, (typeof wanted)[number]>();
  const refuse = (path: string, owner: string, rival: string): never => {
    throw new WopalError("PATH_CONFLICT", {
      place: `${group.kind} ${group.name}`,
      cause: `${path} has two owners: ${owner}, and ${rival}`,
      next: "Give one of them another path.",
    });
  };
  const byKey = new Map<string, FileSet>();
  for (const set of items.flatMap((item) => ("files" in item && item.files.files ? item.files : []))) {
    const other = byKey.get(set.key);
    if (other) refuse(set.key, other.owner, set.owner);
    byKey.set(set.key, set);
  }
  for (const next of wanted) {
    const { file, owner } = byPath.get(next.file.path) ?? next;
    if (file !== next.file && !("folder" in file && "folder" in next.file)) refuse(file.path, owner, next.owner);
    byPath.set(file.path, next);
  }
  for (const next of wanted) {
    for (const above of ancestorsOf(next.file.path).flatMap((path) => byPath.get(path) ?? [])) {
      if (!("folder" in above.file || "link" in above.file)) refuse(above.file.path, above.owner, next.owner);
    }
  }
}

/** A run would skip the second change with an id, and wait for ever on a circle. */
function requireRunnable(changes: Change[]): void {
  const malformed = (cause: string): WopalError =>
    new WopalError("PLAN_MALFORMED", {
      cause,
      next: "This is a fault in wopal, and nothing was changed. Please report it.",
    });
  const byId = new Map<string, Change>();
  for (const next of changes) {
    const other = byId.get(next.id);
    if (other) throw malformed(`two changes have the id ${next.id}: "${other.summary}" and "${next.summary}"`);
    byId.set(next.id, next);
  }
  const visited = new Set<string>();
  const visit = (id: string, waiting: string[]): void => {
    if (waiting.includes(id)) throw malformed(`changes wait for each other: ${[...waiting, id].join(" → ")}`);
    if (visited.has(id)) return;
    for (const earlier of byId.get(id)?.dependsOn ?? []) visit(earlier, [...waiting, id]);
    visited.add(id);
  };
  for (const id of byId.keys()) visit(id, []);
}

function changesOf(drafts: GroupDraft[]): Change[] {
  const named = drafts.map(({ group, items }) => ({
    group: group.id,
    ids: idsIn(group.id, items),
    own: draftsIn(items),
  }));
  const firsts = named.flatMap(({ ids, own }) => ids.filter((_, at) => own[at]?.order === "first"));
  return named.flatMap(({ group, ids, own }) =>
    own.map(({ key: _key, isPath: _isPath, order, dependsOn = [], steps = [], ...rest }, at): Change => {
      const id = ids[at] as string;
      const earlier = order === "first" ? firsts.slice(0, firsts.indexOf(id)) : firsts;
      const ofGroup = order === "last" ? ids.slice(0, at) : [];
      return Object.freeze({ id, group, ...rest, dependsOn: [...earlier, ...ofGroup, ...dependsOn], steps });
    }),
  );
}

/** The only way to make a plan. It refuses a malformed one, and its result is frozen. */
export function assemble(
  about: Pick<Plan, "manifest" | "home" | "undoes" | "scope">,
  drafts: GroupDraft[],
): AssembledPlan {
  drafts.forEach(requireOneOwner);
  const changes = changesOf(drafts);
  requireRunnable(changes);
  const notices = drafts.flatMap(({ group, items }) =>
    items.flatMap((item): Notice[] => {
      if (!("notice" in item)) return [];
      const { key, ...rest } = item.notice;
      return [{ id: changeId(group.id, key), group: group.id, ...rest }];
    }),
  );
  const updates = drafts.flatMap(({ update, items }) =>
    update ? { ...update, claims: items.flatMap((item) => ("claim" in item ? item.claim : [])) } : [],
  );
  const { manifest, home, undoes, scope } = about;
  const groups = drafts.map(({ group }) => group);
  return { plan: Object.freeze({ version: 1, manifest, home, undoes, scope, groups, changes, notices }), updates };
}

/**
 * Files that make one change of a plan. A file that leaves its set is removed at once. When a whole set is no longer
 * desired, a plan gives a notice, and `--prune` removes what is unedited.
 */
export interface FileSet
  extends Partial<Pick<ChangeDraft, "target" | "action" | "summary" | "details" | "dependsOn" | "order">> {
  /** Names the change, and the set in the state. */
  key: string;
  /** What asks for these files. It is named when another wants the same path. */
  owner: string;
  /** Absent while they cannot be worked out: what is there then stays. */
  files?: DesiredFile[];
  /** Steps that clear the way, at the start of the same change. */
  prepare?: Step[];
  noDiffs?: boolean;
  /** The folder from which a diff names an absolute path. By default it gives only the last name. */
  diffsFrom?: string;
  /** Below its own `summary`, the change says how many files it writes and removes. */
  countsEdits?: boolean;
  /**
   * A digest of all that the files are generated from, apart from the user's own edits to their sources. While it stays
   * the same, a change to files that nobody has touched is a refresh.
   */
  inputs?: string;
}

export function fileSet(files: FileSet): PlanItem {
  return { files };
}

/** A set of one file, named by its path. */
export function desire(owner: string, file: DesiredFile, change?: Partial<FileSet>): PlanItem {
  return fileSet({ key: file.path, owner, files: [file], ...change });
}

/** Leaves the files of a set as they are. */
export function keep(key: string): PlanItem {
  return fileSet({ key, owner: key });
}
