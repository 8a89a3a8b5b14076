import { dirname, isAbsolute, resolve } from "node:path";
import { ancestorsOf } from "../../common/paths.js";
import { compareText, plural } from "../../common/text.js";
import { FOLDER } from "../../host/files.js";
import { pathIn } from "../../host/paths.js";
import { fileDiff } from "../diff.js";
import { type ChangeDraft, change, changeId, type FileSet, notice, type PlanItem } from "../plan.js";
import { simulate } from "../steps/index.js";
import type { DesiredFile } from "./desired.js";
import { diffFile, diffUndesired, type FileDecision, type FileEdit, forgotten } from "./diff.js";
import type { PathState } from "./inspect.js";
import { type FileScope, inspectPath, loadedPath, loadPaths } from "./inspect.js";

/** The decision about one path of a set. */
type Decided = FileDecision & { name: string };
type NamedEdit = FileEdit & { name: string };

/** A change to a path. It waits for the group's prerequisites and for the changes to the folders above it. */
export function changeAt(
  scope: FileScope,
  name: string,
  draft: Omit<ChangeDraft, "key" | "target"> & { target?: string },
): PlanItem {
  const { prerequisites = [] } = scope;
  const place = prerequisites.indexOf(name);
  const earlier = [...(place < 0 ? prerequisites : prerequisites.slice(0, place)), ...ancestorsOf(name)];
  const dependsOn = [...earlier.map((key) => changeId(scope.group, key)), ...(draft.dependsOn ?? [])];
  return change({ ...draft, target: draft.target ?? name, key: name, isPath: true, dependsOn });
}

function withoutFolders(edits: NamedEdit[]): NamedEdit[] {
  return edits.filter(({ step }) => (step.after.kind === "absent" ? step.before : step.after).kind !== "folder");
}

function summaryOf(edits: NamedEdit[]): string {
  return edits.length === 1 || withoutFolders(edits).length === 0 ? (edits[0]?.reason ?? "") : countsOf(edits);
}

function countsOf(edits: NamedEdit[]): string {
  const files = withoutFolders(edits);
  const count = (test: (edit: FileEdit) => boolean | undefined): number => files.filter(test).length;
  const [removed, overridden] = [count(({ action }) => action === "remove"), count((edit) => edit.overridesUser)];
  const parts = [
    files.length > removed && `writes ${plural(files.length - removed, "file")}`,
    removed > 0 && `removes ${plural(removed, "file")}`,
    overridden > 0 && `${overridden} of them over your edits, which are backed up`,
  ];
  return parts.filter(Boolean).join(", ");
}

/**
 * Reconciles the files of one group: the only place that decides whether a file is created, updated, removed or
 * blocked. Each decision is recorded in the group's `SimulatedFs`, so the next one sees the disk as it will be.
 */
export class FileReconciler {
  /** The keys of the sets that are desired so far, their paths, and the folders above those. */
  private readonly sets = new Set<string>();
  private readonly paths = new Set<string>();
  private readonly folders = new Set<string>();
  /** By path, the keys of the changes that remove something at or below it. */
  private readonly removals = new Map<string, Set<string>>();
  /** By real path, the managed file that is there. */
  private readonly managed = new Map<string, string>();
  private readonly recorded = new Map<string, string[]>();

  constructor(private readonly scope: FileScope) {
    for (const [name, { ownership }] of scope.records) {
      if (!ownership) continue;
      const names = this.recorded.get(ownership.set) ?? [];
      names.push(name);
      this.recorded.set(ownership.set, names);
    }
  }

  /** Makes the disk hold a set's files, and no others of that set. */
  async reconcile(set: FileSet): Promise<PlanItem[]> {
    const { key, files, prepare = [] } = set;
    const { fs, records } = this.scope;
    this.sets.add(key);
    if (!files) return [];

    const forget = fs.mark();
    simulate(prepare, fs);
    for (const { path } of files) {
      this.paths.add(path);
      for (const folder of ancestorsOf(path)) this.folders.add(folder);
    }
    const decisions = await this.remove(this.recorded.get(key) ?? [], true);
    await loadPaths(
      this.scope,
      files.map(({ path }) => path),
    );
    for (const file of files) {
      const link = "link" in file ? ({ kind: "link", target: file.link } as const) : undefined;
      const actual = loadedPath(this.scope, file.path, !file.noFollow && !link, "folder" in file ? FOLDER : link);
      const decision = this.decided(
        file.path,
        this.unlessManagedElsewhere(file, actual, diffFile(file, actual, records.get(file.path))),
      );
      if (decision.blocked && file.optional) continue;
      // The folders that are made for a file go with it again.
      const folders = decision.edit && decision.claim?.owned ? actual.newFolders : [];
      decisions.push(...folders.map((name) => ({ name, claim: { entry: FOLDER, owned: {} } })), decision);
    }
    if (decisions.some(({ blocked }) => blocked)) forget();
    return this.itemsOf(set, decisions);
  }

  /** A notice for each set on record that no resource has desired; with `--prune`, its removal. */
  async undesired(): Promise<PlanItem[]> {
    const items: PlanItem[] = [];
    for (const [key, names] of this.recorded) {
      if (this.sets.has(key)) continue;
      if (this.scope.prune) items.push(...(await this.prune(key, names)));
      else items.push(...this.undesiredNotice(key, names));
    }
    return items;
  }

  /** Removes what is unedited of these paths, as one change. */
  async prune(key: string, names: string[]): Promise<PlanItem[]> {
    return this.itemsOf({ key, owner: key, target: this.scope.nameOfSet?.(key) }, await this.remove(names, false));
  }

  private isDesired(name: string): boolean {
    return this.paths.has(name) || (this.folders.has(name) && this.scope.records.get(name)?.entry?.kind === "folder");
  }

  private undesiredNotice(key: string, names: string[]): PlanItem[] {
    const { records, fs, root } = this.scope;
    const isLeft = (name: string): boolean =>
      !this.isDesired(name) && records.get(name)?.entry?.kind !== "folder" && fs.has(resolve(root, name));
    if (!names.some(isLeft)) return [];
    return [
      notice(
        key,
        `${this.scope.nameOfSet?.(key) ?? key} is no longer declared; a prune removes what you have not edited`,
        "wopal apply --prune",
      ),
    ];
  }

  /** Through a link, two desired paths can be one file. They would overwrite each other on every apply. */
  private unlessManagedElsewhere(file: DesiredFile, { path }: PathState, decision: FileDecision): FileDecision {
    const other = this.managed.get(path) ?? file.path;
    if (file.policy === "managed" && "content" in file) this.managed.set(path, other);
    if (other === file.path || !decision.edit) return decision;
    return {
      blocked: {
        summary: `a link makes it the same file as ${other}`,
        next: "Remove the link, or declare only one of the two.",
      },
    };
  }

  private decided(name: string, decision: FileDecision): Decided {
    if (decision.edit) simulate([decision.edit.step], this.scope.fs);
    return { name, ...decision };
  }

  /** Innermost first, and with the folders that wopal made above them, whichever set those belong to. */
  private async remove(names: string[], evenIfEdited: boolean): Promise<Decided[]> {
    const { records } = this.scope;
    const isMadeFolder = (name: string): boolean =>
      records.get(name)?.entry?.kind === "folder" && !!records.get(name)?.ownership;
    const stale = names.filter((name) => !this.isDesired(name));
    const folders = stale.flatMap(ancestorsOf).filter((name) => isMadeFolder(name) && !this.isDesired(name));
    const decisions: Decided[] = [];
    const files = stale.filter((name) => !isMadeFolder(name));
    const tracked = new Set(files.length > 0 ? await this.scope.tracked?.(this.scope, files) : []);
    for (const name of [...new Set([...stale, ...folders])].sort(compareText).reverse()) {
      const record = records.get(name) ?? {};
      const isShared = record.ownership?.keys !== undefined || record.ownership?.marker !== undefined;
      const actual = await inspectPath(this.scope, name, isShared && !record.entry);
      decisions.push(
        this.decided(name, tracked.has(name) ? forgotten(actual) : diffUndesired(actual, record, evenIfEdited)),
      );
    }
    return decisions;
  }

  /** A change waits for the earlier ones that remove something at, above or below its paths. */
  private awaitedRemovals(key: string, edits: NamedEdit[]): string[] {
    const near = edits.flatMap(({ name }) => [name, ...ancestorsOf(name).map((folder) => `${folder}/`)]);
    const keys = new Set(this.removals.size > 0 ? near.flatMap((name) => [...(this.removals.get(name) ?? [])]) : []);
    for (const { name } of edits.filter(({ action }) => action === "remove")) {
      for (const path of [...ancestorsOf(name), name, `${name}/`])
        this.removals.set(path, (this.removals.get(path) ?? new Set()).add(key));
    }
    return [...keys].map((earlier) => changeId(this.scope.group, earlier));
  }

  private isRefresh({ key, inputs }: FileSet, edits: NamedEdit[]): boolean {
    const { records } = this.scope;
    const files = (this.recorded.get(key) ?? []).filter((name) => records.get(name)?.entry?.kind !== "folder");
    if (inputs === undefined || files.length === 0) return false;
    const isTouched = ({ name, step, overridesUser }: NamedEdit): boolean =>
      overridesUser === true || (step.before.kind === "absent" && records.get(name)?.ownership !== undefined);
    return files.every((name) => records.get(name)?.ownership?.inputs === inputs) && !edits.some(isTouched);
  }

  private itemsOf(set: FileSet, decisions: Decided[]): PlanItem[] {
    const { key, target = key, prepare = [], inputs, order } = set;
    const notices = decisions.flatMap(({ name, notice: found }) => (found ? { notice: { key: name, ...found } } : []));
    const stopped = decisions.find(({ blocked }) => blocked);
    if (stopped?.blocked) {
      const { summary, next } = stopped.blocked;
      const cause = stopped.name === key || isAbsolute(stopped.name) ? summary : `${stopped.name}: ${summary}`;
      return [change({ key, target, isPath: true, order, action: "blocked", summary: cause, next }), ...notices];
    }

    const claims = decisions.flatMap(({ name, claim: found }): PlanItem[] => {
      if (!found) return [];
      const { owned, shared, ...rest } = found;
      return [
        {
          claim: {
            path: name,
            ...rest,
            ...(shared && { shared }),
            ownership: owned && { set: key, ...owned, ...(inputs && rest.entry.kind !== "folder" && { inputs }) },
          },
        },
      ];
    });
    const edits = decisions.flatMap(({ name, edit }) => (edit ? { name, ...edit } : []));
    if (edits.length + prepare.length === 0) return [...notices, ...claims];

    const label = (name: string): string => (isAbsolute(name) ? pathIn(set.diffsFrom ?? dirname(name), name) : name);
    const diffs = (set.noDiffs ? [] : edits).flatMap(({ name, shown }) =>
      shown ? fileDiff(label(name), shown.before, shown.after, shown.secret) : [],
    );
    const actions = new Set(edits.map(({ action }) => action));
    // The set's own summary does not say which of its files lose an edit.
    const overridden =
      set.summary === undefined
        ? []
        : edits.filter(({ name, overridesUser }) => overridesUser && name !== key && !isAbsolute(name));
    const counts = set.countsEdits ? [countsOf(edits)].filter(Boolean) : [];
    const details = [...overridden.map(({ name, reason }) => `${name} ${reason}`), ...counts, ...(set.details ?? [])];
    const made = changeAt(this.scope, key, {
      ...{ target, order },
      details: details.length > 0 ? details : undefined,
      refresh: this.isRefresh(set, edits) || undefined,
      action: set.action ?? (actions.size === 1 ? ([...actions][0] as FileEdit["action"]) : "update"),
      summary: set.summary ?? summaryOf(edits),
      diffs: diffs.length > 0 ? diffs : undefined,
      dependsOn: [...(set.dependsOn ?? []), ...this.awaitedRemovals(key, edits)],
      steps: [...prepare, ...edits.map(({ step }) => step)],
    });
    return [made, ...notices, ...claims];
  }
}
