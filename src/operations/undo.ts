import { basename, sep } from "node:path";
import { capabilityChanges } from "../capabilities/changes.js";
import { WopalError } from "../common/errors.js";
import { memoized } from "../common/memo.js";
import { ancestorsOf } from "../common/paths.js";
import { activeUndo, type RecordedChange, type RecordedRun } from "../core/history.js";
import { assemble, type ChangeDraft, change, notice, type PlanItem } from "../core/plan.js";
import { AS_BEFORE, REMOVED } from "../core/steps/files.js";
import { kindOf } from "../core/steps/index.js";
import type { Refusal, Reversed } from "../core/steps/step.js";
import { type ChangeReversal, Reverser } from "../core/undo.js";
import type { Group, Plan, Step } from "../generated/plan.js";
import { Cache } from "../git/cache.js";
import { isInGitFolder } from "../git/repositories.js";
import { isPointerToWorktree } from "../git/worktrees.js";
import { homeLayout } from "../home/layout.js";
import { readStateFile } from "../home/state.js";
import { displayPath } from "../host/paths.js";
import { BASE } from "../resources/home/base.js";
import { groupIds, nameIn } from "../resources/ids.js";

interface UndoPlan {
  plan: Plan;
  /** The spaces and ontologies that stay as the run left them. */
  kept: Set<string>;
}

const OPPOSITE = { create: "remove", update: "update", remove: "create" } as const;
const LOCATION_STEPS: Step["kind"][] = ["move", "rename-branch", "attach", "detach", "install", "job"];

/** Whether a change settles where a space, clone or job is, or what it is called. The rest of its group follows from that. */
function setsLocation({ group, steps }: RecordedChange): boolean {
  const isLocationStep = (step: Step): boolean =>
    LOCATION_STEPS.includes(step.kind) ||
    (step.kind === "put" && isPointerToWorktree(step.path)) ||
    (step.kind === "restore" && isInGitFolder(step.path)) ||
    (step.kind === "retire" && nameIn(group, "ontology") !== undefined);
  return steps.some(({ step }) => isLocationStep(step));
}

/** The changes of a run, last first, less those that an earlier undo took back. */
function changesToReverse(run: RecordedRun, attempts: RecordedRun[]): RecordedChange[] {
  const reversed = new Set(
    attempts.flatMap(({ changes }) => changes.filter(({ isDone }) => isDone).map(({ id }) => id)),
  );
  return run.changes.filter(({ id }) => !reversed.has(id)).reverse();
}

/** The group of the ontology whose base the run left. That base stays with it. */
function baseProvider({ journal, manifest = "" }: RecordedRun): string | undefined {
  const ontology = readStateFile(journal.stateFile("after"))?.manifests[manifest]?.holdings[BASE]?.ontology;
  return ontology && groupIds.ontology(ontology);
}

/** Judges every change. When one that sets its group's location stays, so does the group, and the others are judged again. */
async function reverseAll(
  run: RecordedRun,
  changes: RecordedChange[],
  cache: Cache,
  attempts: RecordedRun[],
): Promise<{ reversals: Map<RecordedChange, ChangeReversal>; kept: Set<string> }> {
  const reverser = new Reverser(run, cache, attempts);
  const reversals = new Map<RecordedChange, ChangeReversal>();
  for (const past of changes) {
    const reversal = await reverser.reverse(past);
    if ("refused" in reversal && setsLocation(past)) {
      const staying = [past.group, ...(past.group === baseProvider(run) ? [groupIds.home, BASE] : [])];
      const others = changes.filter(({ group }) => !staying.includes(group));
      const rest = await reverseAll(run, others, cache, attempts);
      return { reversals: rest.reversals.set(past, reversal), kept: new Set([...rest.kept, ...staying]) };
    }
    reversals.set(past, reversal);
  }
  return { reversals, kept: new Set() };
}

function keyOf({ id, group }: RecordedChange): string {
  return id.slice(group.length + 1);
}

function refusalItem(run: string, past: RecordedChange, { refused, remedy, isInUse, ...advice }: Refusal): PlanItem {
  const next = remedy ? `${remedy}, then run \`wopal undo ${run}\`.` : advice.next;
  const [key, { target }] = [keyOf(past), past];
  if (isInUse) return notice(key, `${target} stays: ${refused}`, next);
  return change({ key, target, action: "blocked", summary: `stays: ${refused}`, next });
}

const FILE_GOES = [REMOVED, "removed"];
const FILE_RETURNS = [AS_BEFORE, "restored from the backup", "created again"];

/** One summary for the steps of a change. Which of its files go and which return on the way to an earlier state is no news. */
export function reversalSummary(ofSteps: string[]): string {
  const all = [...new Set(ofSteps)];
  const [goes, returns] = [FILE_GOES, FILE_RETURNS].map((texts) => texts.find((text) => all.includes(text)));
  const ofFiles = goes && returns ? AS_BEFORE : (goes ?? returns);
  const merged = [
    ...new Set(all.map((text) => (ofFiles && [...FILE_GOES, ...FILE_RETURNS].includes(text) ? ofFiles : text))),
  ];
  const distinct = merged.filter((text) => !merged.some((other) => other !== text && other.startsWith(text)));
  return distinct.join("; ") || "removes the folders that held it";
}

async function reversalDraft(past: RecordedChange, parts: Reversed[]): Promise<ChangeDraft> {
  const rewinds = parts.flatMap(({ rewind }) => rewind ?? []);
  const capabilities = (
    await Promise.all(rewinds.map(({ store, from, to }) => capabilityChanges(store, from, to)))
  ).flat();
  // A file's name does not tell whether it was copied from one that holds secrets.
  const diffs = past.diffed ? parts.flatMap((part) => part.diffs ?? []) : [];
  return {
    key: keyOf(past),
    target: past.target,
    action: OPPOSITE[past.action],
    summary: reversalSummary(parts.flatMap(({ summary }) => summary ?? [])),
    ...(capabilities.length > 0 && { capabilities }),
    ...(diffs.length > 0 && { diffs }),
    steps: parts.flatMap(({ steps }) => steps),
  };
}

/** Gives a function that takes each change with its paths, and names the earlier ones at, above or below any of them. */
function overlapFinder(): (id: string, paths: string[]) => string[] {
  const [at, below] = [memoized((_: string) => new Set<string>()), memoized((_: string) => new Set<string>())];
  return (id, written) => {
    const paths = written.map((path) => path.replaceAll(sep, "/"));
    const folders = [...new Set(paths.flatMap(ancestorsOf))];
    const earlier = [...[...paths, ...folders].map((path) => at(path)), ...paths.map((path) => below(path))];
    const ids = new Set(earlier.flatMap((found) => [...found]));
    for (const path of paths) at(path).add(id);
    for (const folder of folders) below(folder).add(id);
    return [...ids];
  };
}

/** Each reversal waits for those before it that write in the same place. */
async function itemsOf(
  run: string,
  reversals: Map<RecordedChange, ChangeReversal>,
): Promise<Map<RecordedChange, PlanItem[]>> {
  const waitsFor = overlapFinder();
  const items = new Map<RecordedChange, PlanItem[]>();
  for (const [past, reversal] of reversals) {
    if ("refused" in reversal) {
      items.set(past, [refusalItem(run, past, reversal)]);
      continue;
    }
    const notices = reversal.irreversible.map(({ irreversible, next }, index) =>
      notice(`${keyOf(past)}:${index}`, irreversible, next),
    );
    const paths = reversal.parts.flatMap(({ steps }) => steps.flatMap((step) => kindOf(step).paths(step)));
    const dependsOn = waitsFor(past.id, paths);
    const reverting =
      reversal.parts.length > 0 ? [change({ ...(await reversalDraft(past, reversal.parts)), dependsOn })] : [];
    items.set(past, [...reverting, ...notices]);
  }
  return items;
}

function groupOf(id: string): Group {
  for (const kind of ["space", "ontology"] as const) {
    const name = nameIn(id, kind);
    if (name !== undefined) return { id, kind, name, detail: "" };
  }
  const repository = /^memory:(.+)/s.exec(id)?.[1];
  if (repository) return { id, kind: "memory", name: basename(repository), detail: repository };
  const kind = (["manifest", "drift"] as const).find((candidate) => groupIds[candidate] === id) ?? "home";
  return { id, kind, name: id, detail: "" };
}

/** Plans the way back from a run. It reads the journal and the machine, and needs no manifest. */
export async function planUndo(home: string, run: RecordedRun, history: RecordedRun[]): Promise<UndoPlan> {
  const attempts = history.filter((other) => other.undoes === run.id && !activeUndo(other, history));
  const cache = await Cache.open(homeLayout.cache(home));
  const { reversals, kept } = await reverseAll(run, changesToReverse(run, attempts), cache, attempts);
  const items = await itemsOf(run.id, reversals);
  const sections = [...new Set(run.changes.map(({ group }) => group))].map((id) => {
    const own = run.changes.filter(({ group }) => group === id);
    const reason =
      id === groupIds.home
        ? "the base stays with its ontology"
        : "its other changes are not undone either, since a part of it has to stay";
    const rest = kept.has(id) && own.some((past) => !reversals.has(past)) ? [notice("rest", reason)] : [];
    return { group: groupOf(id), items: [...own.flatMap((past) => items.get(past) ?? []), ...rest] };
  });
  const { plan } = assemble({ manifest: run.manifest, home, undoes: run.id, scope: {} }, sections);
  return { plan, kept };
}

/** The named run, else the last one that stands and is no undo: so each plain `undo` goes one further back. */
export function chooseRun(home: string, history: RecordedRun[], id?: string): RecordedRun {
  const isNext = (run: RecordedRun): boolean => run.undoes === undefined && !activeUndo(run, history);
  const run = history.findLast((candidate) => (id === undefined ? isNext(candidate) : candidate.id === id));
  if (run) return run;
  throw new WopalError("RUN_NOT_FOUND", {
    place: displayPath(home),
    cause: id === undefined ? "there is no run left to undo" : `there is no run "${id}" that changed something`,
    next: "`wopal history` lists the runs.",
  });
}
