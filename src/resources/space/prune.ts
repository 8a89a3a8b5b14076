import { basename, dirname, join } from "node:path";
import { ancestorsOf, isAtOrBelow } from "../../common/paths.js";
import { listed, shellWord } from "../../common/text.js";
import { type ChangeDraft, change, type Finding, idsIn, notice } from "../../core/plan.js";
import { put } from "../../core/steps/files.js";
import type { Entry, SettingStep } from "../../generated/plan.js";
import type { ResourceState } from "../../generated/state.js";
import { readRemotes } from "../../git/remotes.js";
import { hasLinkedWorktrees, localRefs, trackedIn } from "../../git/repositories.js";
import { uncommittedIn, worktreeStatus } from "../../git/status.js";
import { adminFolder, adminOf, worktreeOf } from "../../git/worktrees.js";
import { homeLayout, LOCAL_FILES, MEMORY_FOLDER, WORKTREE } from "../../home/layout.js";
import { digestOfEntry } from "../../home/registry.js";
import { ABSENT, exists, FOLDER, listFolder, readEntry, sameEntry } from "../../host/files.js";
import { displayPath, isWithin, realPath } from "../../host/paths.js";
import { walk } from "../../host/walk.js";
import type { PlanContext } from "../context.js";
import { groupIds } from "../ids.js";
import { ROOT } from "./spot.js";

/** Git names its record after the folder that a worktree was made in, which for wopal is a step's scratch name. */
const MADE_BY_WOPAL = /^wopal-[0-9a-f]+-\d+$/;

/** The removal of a space's worktree, or what blocks it. Nothing for one that is not wopal's to remove. */
export async function worktreeRemoval(
  home: string,
  root: string,
  held: ResourceState,
): Promise<ChangeDraft | undefined> {
  const path = join(root, WORKTREE);
  const repo = realPath(homeLayout.ontology(home, held.ontology ?? ""));
  const admin = readEntry(path).kind === "folder" ? adminOf(path) : undefined;
  // Without its record in the clone, an edited file cannot be told from any other.
  if (!admin || admin !== adminFolder(repo, basename(admin)) || worktreeOf(admin) !== path) return undefined;
  if (!MADE_BY_WOPAL.test(basename(admin))) return undefined;

  const status = await worktreeStatus(path, admin);
  const { branch, commit, operation } = status;
  const gitThere = `git -C ${shellWord(path)}`;
  const stays = (reason: string, next: string): ChangeDraft => ({
    target: WORKTREE,
    action: "blocked",
    summary: `${reason}, so the space is not pruned`,
    next,
  });
  if (operation)
    return stays(`it is in the middle of a ${operation}`, `Finish that, or: ${gitThere} ${operation} --abort`);
  if (!branch || !commit) return stays("it is on no branch", `${gitThere} switch --create NAME`);
  if (exists(join(admin, "locked"))) return stays("it is locked", `${gitThere} worktree unlock .`);

  const uncommitted = await uncommittedIn(status);
  const work = uncommitted.filter((file) => !LOCAL_FILES.includes(file));
  if (work.length > 0)
    return stays(`it holds your uncommitted ${listed(work)}`, "Commit that, as its branch stays; or discard it.");
  return {
    target: WORKTREE,
    action: "remove",
    summary: `goes to the backup with its ignored files; the branch ${branch} stays`,
    steps: [{ kind: "detach", repo, path, admin, branch, commit, spared: uncommitted }],
  };
}

export const REPOSITORY = ".git";

/** What can go of a space, apart from its worktree. Paths start at its root. */
export interface Contents {
  files: Map<string, Entry>;
  /** The git repository that wopal made has never been used. */
  dropsRepository: boolean;
  /** Those that are empty afterwards, innermost first. */
  folders: string[];
  /** What is left at the top of the space. */
  staying: string[];
}

/** Nothing is reached through a link, or taken out of a repository. */
function isInReach(root: string, { repos = [] }: ResourceState, name: string): boolean {
  const path = join(root, name);
  if ([WORKTREE, ...repos].some((folder) => isAtOrBelow(folder, name)) || !isWithin(root, path)) return false;
  return realPath(dirname(path)) === dirname(path);
}

/** What is on record and still as wopal left it. */
function unchanged(root: string, held: ResourceState): Map<string, Entry> {
  const isAsWritten = ([name, entry]: [string, Entry]): boolean =>
    isInReach(root, held, name) && sameEntry(readEntry(join(root, name)), entry);
  return new Map(Object.entries(held.written).filter(isAsWritten));
}

/** The folders of files that are gone already, as after a prune that was cut short. */
function vacated(root: string, held: ResourceState): string[] {
  return Object.keys(held.written)
    .filter((name) => !exists(join(root, name)))
    .flatMap(ancestorsOf)
    .filter((name) => isInReach(root, held, name) && readEntry(join(root, name)).kind === "folder");
}

/** A folder of untouched seeds holds no memory yet. */
async function holdsMemory(root: string, own: Map<string, Entry>): Promise<boolean> {
  const folder = join(root, MEMORY_FOLDER);
  const found = readEntry(folder).kind === "folder" ? await walk(folder) : [];
  return found.some(({ path, kind }) => kind !== "folder" && !own.has(`${MEMORY_FOLDER}/${path}`));
}

async function isUnused(root: string): Promise<boolean> {
  if (readEntry(join(root, REPOSITORY)).kind !== "folder" || hasLinkedWorktrees(root)) return false;
  return Object.keys(await localRefs(root)).length === 0 && (await readRemotes(root)).size === 0;
}

/** `declared` are the paths of the spaces that stay: no folder above or below one of them is removed. */
export async function removableContents(
  root: string,
  held: ResourceState,
  dropsWorktree: boolean,
  declared: string[],
): Promise<Contents> {
  const own = unchanged(root, held);
  const [keepsMemory, tracked] = await Promise.all([holdsMemory(root, own), trackedIn(root)]);
  const dropsRepository = own.has(ROOT) && tracked.length === 0 && (await isUnused(root));
  // A repository that stays keeps what was added to it, and the file that hides secrets from it.
  const adopted = new Set(!dropsRepository && exists(join(root, REPOSITORY)) ? [...tracked, ".gitignore"] : []);
  const removable = [...own].filter(
    ([name]) => !adopted.has(name) && !(keepsMemory && isAtOrBelow(MEMORY_FOLDER, name)),
  );

  const files = new Map(removable.filter(([, { kind }]) => kind !== "folder"));
  const gone = new Set([...files.keys(), dropsWorktree && WORKTREE, dropsRepository && REPOSITORY]);
  const leftIn = (folder: string): string[] =>
    listFolder(join(root, folder)).filter((name) => !gone.has(folder === ROOT ? name : `${folder}/${name}`));
  const candidates = new Set(removable.flatMap(([name]) => [...ancestorsOf(name), ...(files.has(name) ? [] : [name])]));
  for (const name of vacated(root, held)) candidates.add(name);
  const depth = (name: string): number => (name === ROOT ? 0 : name.split("/").length);
  const folders: string[] = [];
  for (const name of [...candidates].sort((a, b) => depth(b) - depth(a))) {
    const path = join(root, name);
    if (leftIn(name).length > 0 || declared.some((other) => isWithin(path, other) || isWithin(other, path))) continue;
    gone.add(name);
    folders.push(name);
  }
  return { files, dropsRepository, folders, staying: leftIn(ROOT) };
}

function unregistration(
  { manifest, registry }: PlanContext,
  section: SettingStep["section"],
  name: string,
  dependsOn: string[],
): Finding[] {
  const entry = registry[section].get(name);
  if (!entry) return [];
  const file = realPath(homeLayout.settings(manifest.home));
  const steps: SettingStep[] = [{ kind: "setting", file, section, name, before: digestOfEntry(entry), value: null }];
  const summary = "no longer listed in settings.jsonc";
  return [change({ key: "settings.jsonc", target: "registry", action: "remove", summary, dependsOn, steps })];
}

function contentRemovals(root: string, { files, dropsRepository }: Contents): ChangeDraft[] {
  const removals = [...files].map(
    ([name, entry]): ChangeDraft => ({
      target: name,
      action: "remove",
      summary: entry.kind === "link" ? "only the link; what it leads to stays" : "unchanged since wopal wrote it",
      steps: [put(join(root, name), entry, ABSENT)],
    }),
  );
  if (!dropsRepository) return removals;
  const steps: ChangeDraft["steps"] = [{ kind: "retire", path: join(root, REPOSITORY), refs: {} }];
  return [...removals, { target: REPOSITORY, action: "remove", summary: "its git repository was never used", steps }];
}

function folderRemoval(root: string, { folders }: Contents): ChangeDraft {
  const isWhole = folders.includes(ROOT);
  return {
    key: ROOT,
    target: isWhole ? "folder" : "empty folders",
    action: "remove",
    summary: isWhole ? "nothing of yours is in it" : listed(folders.map((name) => `${name}/`)),
    steps: folders.map((name) => put(join(root, name), FOLDER, ABSENT)),
  };
}

/** Unregisters a space, and removes only what wopal made and nobody changed. */
export async function pruneSpace(
  context: PlanContext,
  name: string,
  held: ResourceState,
  root: string,
): Promise<Finding[]> {
  const { manifest, registry, foreign } = context;
  const worktree = await worktreeRemoval(manifest.home, root, held);
  if (worktree?.action === "blocked") return [change(worktree)];

  const declared = [...manifest.spaces, ...foreign.values()].flatMap(({ path }) => path ?? []);
  const contents = await removableContents(root, held, worktree !== undefined, declared);
  const idsOf = (drafts: ChangeDraft[]): string[] => idsIn(groupIds.space(name), drafts);
  // If the worktree turns out to hold new work, the whole space stays.
  const first = worktree ? [worktree] : [];
  const removals = [
    ...first,
    ...contentRemovals(root, contents).map((draft) => ({ ...draft, dependsOn: idsOf(first) })),
  ];
  if (contents.folders.length > 0) removals.push({ ...folderRemoval(root, contents), dependsOn: idsOf(removals) });

  // Another program may have given the name to another folder since.
  const isRegistered = realPath(registry.spaces.get(name)?.path ?? root) === root;
  const { staying } = contents;
  return [
    ...removals.map(change),
    ...(isRegistered ? unregistration(context, "spaces", name, idsOf(removals)) : []),
    ...(staying.length > 0 ? [notice("stays", `its folder stays, with ${listed(staying, 10)}`)] : []),
  ];
}

/** Unregisters an ontology, once the changes in `after` have unregistered its spaces. The clone holds its branches. */
export function pruneOntology(context: PlanContext, name: string, after: string[]): Finding[] {
  const clone = homeLayout.ontology(context.manifest.home, name);
  const stays = notice("stays", `its clone stays, with every branch, in ${displayPath(clone)}`);
  return [...unregistration(context, "ontologies", name, after), ...(exists(clone) ? [stays] : [])];
}
