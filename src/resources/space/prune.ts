import { basename, isAbsolute, join } from "node:path";
import { ancestorsOf, isAtOrBelow } from "../../common/paths.js";
import { listed, shellWord } from "../../common/text.js";
import type { FileScope } from "../../core/files/inspect.js";
import { changeAt, FileReconciler } from "../../core/files/reconcile.js";
import { type ChangeDraft, change, draftsIn, notice, type PlanItem } from "../../core/plan.js";
import { put } from "../../core/steps/files.js";
import { simulate } from "../../core/steps/index.js";
import type { SettingStep } from "../../generated/plan.js";
import type { ResourceState } from "../../generated/state.js";
import { readRemotes } from "../../git/remotes.js";
import { hasLinkedWorktrees, localRefs, trackedIn } from "../../git/repositories.js";
import { uncommittedIn, worktreeStatus } from "../../git/status.js";
import { adminFolder, adminOf, worktreeOf } from "../../git/worktrees.js";
import { homeLayout, LOCAL_FILES, MEMORY_FOLDER, RUNTIME, WORKTREE } from "../../home/layout.js";
import { digestOfEntry } from "../../home/registry.js";
import { ABSENT, exists, FOLDER, readEntry, sameEntry } from "../../host/files.js";
import { displayPath, isDirect, isWithin, realPath } from "../../host/paths.js";
import { walk } from "../../host/walk.js";
import type { PlanContext } from "../context.js";
import { ROOT, spaceScope } from "./scope.js";

/** Git names its record after the folder that a worktree was made in, which for wopal is a step's scratch name. */
const MADE_BY_WOPAL = /^wopal-[0-9a-f]+-\d+$/;

/** The removal of a space's worktree, or what blocks it. Nothing for one that is not wopal's to remove. */
async function worktreeRemoval(home: string, root: string, state: ResourceState): Promise<ChangeDraft | undefined> {
  const path = join(root, WORKTREE);
  const repo = realPath(homeLayout.ontology(home, state.ontology ?? ""));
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

const REPOSITORY = ".git";

/** Nothing is reached through a link. Of what lies in a repository, only what wopal owns there is taken out. */
function isInReach({ root, records }: FileScope, { repos = [] }: ResourceState, name: string): boolean {
  // An info/exclude that linked worktrees share may lie anywhere.
  if (isAbsolute(name)) return records.get(name)?.ownership?.marker !== undefined;
  const path = join(root, name);
  const closed = records.get(name)?.ownership ? [WORKTREE] : [WORKTREE, ...repos];
  if (closed.some((folder) => isAtOrBelow(folder, name)) || !isWithin(root, path)) return false;
  return isDirect(path);
}

/** A folder of unedited seeds holds no memory yet. */
async function holdsMemory({ root, records }: FileScope): Promise<boolean> {
  const folder = join(root, MEMORY_FOLDER);
  const found = readEntry(folder).kind === "folder" ? await walk(folder) : [];
  const isSeed = (name: string): boolean => sameEntry(readEntry(join(root, name)), records.get(name)?.entry);
  return found.some(({ path, kind }) => kind !== "folder" && !isSeed(`${MEMORY_FOLDER}/${path}`));
}

async function isUnused(root: string): Promise<boolean> {
  if (readEntry(join(root, REPOSITORY)).kind !== "folder" || hasLinkedWorktrees(root)) return false;
  return Object.keys(await localRefs(root)).length === 0 && (await readRemotes(root)).size === 0;
}

/** The recorded paths that a prune may remove, and whether the git repository that wopal made was never used. */
async function removable(
  scope: FileScope,
  state: ResourceState,
): Promise<{ names: string[]; dropsRepository: boolean }> {
  const { root, records } = scope;
  const [keepsMemory, tracked] = await Promise.all([holdsMemory(scope), trackedIn(root)]);
  const dropsRepository = records.has(ROOT) && tracked.length === 0 && (await isUnused(root));
  // A repository that stays keeps the file that hides secrets from it.
  const adopted = new Set(!dropsRepository && exists(join(root, REPOSITORY)) ? [".gitignore"] : []);
  const names = [...records.keys()].filter(
    (name) => isInReach(scope, state, name) && !adopted.has(name) && !(keepsMemory && isAtOrBelow(MEMORY_FOLDER, name)),
  );
  return { names, dropsRepository };
}

/** A change for each set of files, and one for each seed. */
async function fileRemovals(scope: FileScope, names: string[]): Promise<PlanItem[]> {
  const reconciler = new FileReconciler(scope);
  const files = names.filter((name) => scope.records.get(name)?.entry?.kind !== "folder");
  const keyOf = (name: string): string => scope.records.get(name)?.ownership?.set ?? name;
  const items: PlanItem[] = [];
  for (const key of new Set(files.map(keyOf)))
    items.push(
      ...(await reconciler.prune(
        key,
        files.filter((name) => keyOf(name) === key),
      )),
    );
  return items;
}

/** Removes the folders that are left empty. None above or below one of the `declared` spaces goes. */
function folderRemoval({ root, fs }: FileScope, names: string[], declared: string[]): PlanItem[] {
  const depth = (name: string): number => (name === ROOT ? 0 : name.split("/").length);
  const candidates = [
    ...new Set(names.filter((name) => !isAbsolute(name)).flatMap((name) => [...ancestorsOf(name), name])),
  ].sort((a, b) => depth(b) - depth(a));
  const folders: string[] = [];
  for (const name of candidates) {
    const path = join(root, name);
    const isNeeded = declared.some((other) => isWithin(path, other) || isWithin(other, path));
    if (isNeeded || fs.entry(path).kind !== "folder" || !fs.isEmpty(path)) continue;
    fs.set(path, ABSENT);
    folders.push(name);
  }
  if (folders.length === 0) return [];
  const isWhole = folders.includes(ROOT);
  return [
    change({
      key: ROOT,
      target: isWhole ? "folder" : "empty folders",
      action: "remove",
      summary: isWhole ? "nothing of yours is in it" : listed(folders.map((name) => `${name}/`)),
      order: "last",
      steps: folders.map((name) => put(join(root, name), FOLDER, ABSENT)),
    }),
  ];
}

function unregistration(
  { manifest, registry }: PlanContext,
  section: SettingStep["section"],
  name: string,
  dependsOn: string[] = [],
): PlanItem[] {
  const entry = registry[section].get(name);
  if (!entry) return [];
  const file = realPath(homeLayout.settings(manifest.home));
  const steps: SettingStep[] = [{ kind: "setting", file, section, name, before: digestOfEntry(entry), value: null }];
  const summary = "no longer listed in settings.jsonc";
  return [
    change({ key: "settings.jsonc", target: "registry", action: "remove", summary, order: "last", dependsOn, steps }),
  ];
}

/** Unregisters a space, and removes only what wopal made and nobody changed. */
export async function pruneSpace(
  context: PlanContext,
  name: string,
  state: ResourceState,
  root: string,
): Promise<PlanItem[]> {
  const { manifest, registry, foreign } = context;
  const worktree = await worktreeRemoval(manifest.home, root, state);
  if (worktree?.action === "blocked") return [change(worktree)];

  // If the worktree turns out to hold new work, the whole space stays.
  const scope = { ...spaceScope({ name, path: root }, state), prerequisites: [WORKTREE] };
  const { names, dropsRepository } = await removable(scope, state);
  const retirement = changeAt(scope, REPOSITORY, {
    action: "remove",
    summary: "its git repository was never used",
    order: "last",
    steps: [{ kind: "retire", path: join(root, REPOSITORY), refs: {} }],
  });
  const items = [
    ...(worktree ? [change(worktree)] : []),
    ...(await fileRemovals(scope, names)),
    ...(dropsRepository ? [retirement] : []),
  ];
  simulate(
    draftsIn(items).flatMap(({ steps = [] }) => steps),
    scope.fs,
  );
  items.push(
    ...folderRemoval(
      scope,
      names,
      [...manifest.spaces, ...foreign.values()].flatMap(({ path }) => path ?? []),
    ),
  );

  // Another program may have given the name to another folder since.
  const isRegistered = realPath(registry.spaces.get(name)?.path ?? root) === root;
  const staying = scope.fs.list(root);
  const link = state.written[RUNTIME];
  const memory = link?.kind === "link" && exists(link.target) ? displayPath(link.target) : undefined;
  return [
    ...items,
    ...(isRegistered ? unregistration(context, "spaces", name) : []),
    ...(memory ? [notice("memory", `its memory and regulations stay in ${memory}`)] : []),
    ...(staying.length > 0 ? [notice("stays", `its folder stays, with ${listed(staying, 10)}`)] : []),
  ];
}

/** Unregisters an ontology, once the changes in `after` have unregistered its spaces. The clone holds its branches. */
export function pruneOntology(context: PlanContext, name: string, after: string[]): PlanItem[] {
  const clone = homeLayout.ontology(context.manifest.home, name);
  const stays = notice("stays", `its clone stays, with every branch, in ${displayPath(clone)}`);
  return [...unregistration(context, "ontologies", name, after), ...(exists(clone) ? [stays] : [])];
}
