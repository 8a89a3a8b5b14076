import { homedir } from "node:os";
import { basename, dirname, join } from "node:path";
import { hasCode } from "../../common/errors.js";
import { memoized } from "../../common/memo.js";
import { shellWord } from "../../common/text.js";
import type { Blocked } from "../../core/plan.js";
import type { Clone } from "../../git/clone.js";
import { gitLayout, refuseBroken } from "../../git/repositories.js";
import { type WorktreeStatus, worktreeStatus } from "../../git/status.js";
import { adminFolder, adminNaming, adminOf, repositoryOfAdmin, worktreeOf } from "../../git/worktrees.js";
import { homeLayout, RUNTIME, WORKTREE } from "../../home/layout.js";
import { onSameDevice } from "../../host/disk.js";
import { exists, isVacant, listFolder, readEntry, unlessUnreadable } from "../../host/files.js";
import { displayPath, isWithin, realPath } from "../../host/paths.js";
import { isSpaceBranch, spaceBranch } from "../../layers/branches.js";
import type { Space } from "../../manifest/model.js";
import { type ForeignState, type PlanContext, recordedSpace, recordedState } from "../context.js";
import { groupIds, nameIn } from "../ids.js";

/** What one space needs to know of all the others, worked out once. */
export interface SpaceIndex {
  isDeclaredPath(path: string): boolean;
  isDeclaredBranch(ontology: string, branch: string): boolean;
  /** The name under which a path is on record, when no manifest declares that name any more. */
  undeclaredAt(path: string): string | undefined;
  /** Another manifest's space, of another name, that holds this one or lies in it. */
  foreignOverlapping(space: Space): ForeignState | undefined;
  statusOf(worktree: string, admin: string): Promise<WorktreeStatus>;
}

/** It starts `git status` in the `planned` spaces that are in place, so that git works while their ontologies are planned. */
export function indexSpaces({ manifest, registry, states, foreign }: PlanContext, planned: Space[]): SpaceIndex {
  const statusOf = memoized((worktree: string, admin: string) => worktreeStatus(worktree, admin));
  for (const { path, ontology } of planned) {
    const worktree = join(path, WORKTREE);
    const admin = unlessUnreadable(() => adminOf(worktree));
    // `locateSpace` reports a failure, if it asks at all.
    if (admin && repositoryOfAdmin(admin) === homeLayout.ontology(manifest.home, ontology))
      statusOf(worktree, admin).catch(() => {});
  }

  const names = new Set(manifest.spaces.map(({ name }) => name));
  const paths = new Set(manifest.spaces.filter(({ skipped }) => !skipped).map(({ path }) => path));
  const branches = new Set(manifest.spaces.map(({ ontology, name }) => `${ontology} ${spaceBranch(name)}`));

  const recorded = [
    ...[...states].map(([id, { path }]) => [nameIn(id, "space"), path]),
    ...[...registry.spaces].map(([name, { path }]) => [name, path]),
  ];
  const undeclared = new Map<string, string>();
  for (const [name, path] of recorded) {
    if (name !== undefined && path !== undefined && !names.has(name) && !foreign.has(groupIds.space(name)))
      undeclared.set(realPath(path), name);
  }
  // A space that is on record under its own name was not renamed, whatever stale entries share its path.
  for (const { name, path } of undeclared.size > 0 ? manifest.spaces : []) {
    const registered = registry.spaces.get(name)?.path;
    if (registered && realPath(registered) === path && !states.has(groupIds.space(undeclared.get(path) ?? "")))
      undeclared.delete(path);
  }

  return {
    statusOf,
    isDeclaredPath: (path) => paths.has(path),
    isDeclaredBranch: (ontology, branch) => branches.has(`${ontology} ${branch}`),
    undeclaredAt: (path) => undeclared.get(path),
    foreignOverlapping: (space) =>
      [...foreign].find(
        ([id, { path }]) =>
          id !== groupIds.space(space.name) &&
          path !== undefined &&
          (isWithin(path, space.path) || isWithin(space.path, path)),
      )?.[1],
  };
}

export type WorktreeState =
  /** `staleAdmin` is git's record of a worktree of this branch that is gone. */
  | { kind: "absent"; staleAdmin?: string }
  /** Its files are there, and its clone is gone. */
  | { kind: "orphan"; staleAdmin?: string }
  | { kind: "attached"; admin: string; status: WorktreeStatus };

/** Where a declared space is now, and under which names. */
export interface SpaceLocation {
  /** Differs from the declared path when the space is still at an earlier one. */
  root: string;
  branch: string;
  formerName?: string;
  formerBranch?: string;
  worktree: WorktreeState;
}

function holdsSpace(root: string): boolean {
  return exists(gitLayout.folder(join(root, WORKTREE))) || exists(join(root, RUNTIME));
}

function claimedByAnother({ foreign }: PlanContext, space: Space, index: SpaceIndex): Blocked | undefined {
  const id = groupIds.space(space.name);
  const sameName = foreign.get(id);
  const other = sameName && sameName.path !== space.path ? sameName : index.foreignOverlapping(space);
  if (!other) return undefined;
  const summary = `${displayPath(other.manifest)} declares a space ${other === sameName ? "of this name " : ""}at ${displayPath(other.path ?? "")}`;
  return { summary, next: "Give this space another name and path, or use another home." };
}

/** The declared path, unless the space is still at the one that it had. */
function findRoot(context: PlanContext, space: Space, index: SpaceIndex): string | Blocked {
  const recordedPath = recordedState(context, groupIds.space(space.name))?.path;
  const recorded = recordedPath ?? context.registry.spaces.get(space.name)?.path;
  const earlier = recorded === undefined || recorded === space.path ? space.path : realPath(recorded);
  if (earlier === space.path || exists(gitLayout.folder(join(space.path, WORKTREE))) || !holdsSpace(earlier))
    return space.path;

  const [from, to] = [displayPath(earlier), displayPath(space.path)];
  if (recordedPath !== undefined && index.isDeclaredPath(earlier)) {
    return {
      summary: `it cannot move from ${from} while another space is declared there`,
      next: "Give the other space another path, or leave it out, for one apply.",
    };
  }
  if (recordedPath === undefined) {
    return {
      summary: `a space of this name is at ${from}`,
      next: `Set its path to ${from} to adopt it, or give this one another name.`,
    };
  }
  if (!isVacant(space.path))
    return { summary: `it cannot move from ${from}: ${to} is not empty`, next: `Empty ${to}, or choose another path.` };
  if (isWithin(earlier, space.path) || !onSameDevice(earlier, space.path)) {
    return {
      summary: `it cannot be renamed from ${from} to ${to} in one move`,
      next: "Move the folder yourself, then apply again.",
    };
  }
  return earlier;
}

/** Looks beside the usual places for a worktree that was moved without git's knowledge. */
function searchFor(admin: string, space: Space): string | undefined {
  const folders = new Set([dirname(space.path), dirname(dirname(space.path)), homedir(), dirname(process.cwd())]);
  const namesAdmin = (worktree: string): boolean => {
    try {
      return adminOf(worktree) === admin;
    } catch (error) {
      // These folders are not wopal's; one that is closed to it holds no space of this user.
      if (hasCode(error, "EACCES", "EPERM", "ELOOP")) return false;
      throw error;
    }
  };
  return [...folders]
    .flatMap((folder) => (unlessUnreadable(() => listFolder(folder)) ?? []).map((name) => join(folder, name, WORKTREE)))
    .find(namesAdmin);
}

/** Git's record of where a branch is checked out, when that is not the space's folder. */
function strayCheckout(clone: Clone, space: Space, branch: string): { staleAdmin?: string } | Blocked {
  const recorded = clone.checkouts.get(branch);
  if (recorded === undefined) return {};
  const admin = adminNaming(clone.path, recorded);
  const found = admin === undefined || adminOf(recorded) === admin ? recorded : searchFor(admin, space);
  if (found === undefined) return { staleAdmin: admin };
  if (basename(found) !== WORKTREE)
    return {
      summary: `${branch} is checked out in ${displayPath(found)}`,
      next: `git -C ${shellWord(found)} switch --detach`,
    };
  const root = displayPath(dirname(found));
  return { summary: `the space is now at ${root}`, next: `Set its path to ${root}, or move the folder back.` };
}

/** This clone's record of a worktree, also when the worktree, the clone or both were moved. */
function ownAdmin(clone: Clone, worktree: string, named: string): string | Blocked | undefined {
  const admin = adminFolder(clone.path, basename(named));
  if (named !== admin && exists(named)) {
    const summary = `it is a worktree of ${displayPath(repositoryOfAdmin(named))}, not of ${displayPath(clone.path)}`;
    return {
      summary,
      next: "To change sources, keep the ontology's name and change its `source`. Else move this worktree away.",
    };
  }
  const recorded = worktreeOf(admin);
  if (recorded === undefined) return undefined;
  if (recorded === worktree || adminOf(recorded) === undefined) return admin;
  if (named !== admin) return undefined;
  return {
    summary: `it is a copy of ${displayPath(recorded)}`,
    next: "Move the copy away; wopal then makes a worktree of its own.",
  };
}

export async function locateSpace(
  context: PlanContext,
  space: Space,
  clone: Clone,
  index: SpaceIndex,
): Promise<SpaceLocation | Blocked> {
  const root = claimedByAnother(context, space, index) ?? findRoot(context, space, index);
  if (typeof root !== "string") return root;
  // A root is a real path, so a link there is one that could not be followed.
  if (readEntry(root).kind === "link")
    return { summary: `${displayPath(root)} is a loop of links`, next: "Remove a link of that loop." };
  if (!["absent", "folder"].includes(readEntry(root).kind))
    return { summary: `${displayPath(root)} is a file`, next: "Move it away, or choose another path." };

  const formerName = index.undeclaredAt(root);
  const isUsable = (branch?: string): branch is string =>
    branch !== undefined && isSpaceBranch(branch) && clone.branches.has(branch);
  const registered = context.registry.spaces.get(formerName ?? space.name)?.branch;
  const usual = spaceBranch(space.name);
  const earlier = formerName === undefined ? undefined : spaceBranch(formerName);
  refuseBroken(
    clone.path,
    clone.broken.filter((branch) => [usual, earlier, registered].includes(branch)),
  );
  const formerBranch = isUsable(earlier) && (registered ?? earlier) === earlier ? earlier : undefined;
  if (formerBranch && clone.branches.has(usual)) {
    const next = `git -C ${shellWord(clone.path)} branch --move ${shellWord(usual)} ${shellWord(`old/${space.name}`)}`;
    return { summary: `it cannot take the name ${space.name}: a branch ${usual} exists`, next };
  }
  const location = {
    root,
    formerName,
    formerBranch,
    branch: !formerBranch && isUsable(registered) ? registered : usual,
  };

  const worktree = join(root, WORKTREE);
  const named = readEntry(worktree).kind === "folder" ? adminOf(worktree) : undefined;
  if (named === undefined && !isVacant(worktree)) {
    return { summary: `${displayPath(worktree)} is in the way, and is not a worktree`, next: "Move it away." };
  }
  const admin = named && ownAdmin(clone, worktree, named);
  if (typeof admin === "object") return admin;
  if (admin === undefined) {
    const stray = strayCheckout(clone, space, formerBranch ?? location.branch);
    return "summary" in stray ? stray : { ...location, worktree: { kind: named ? "orphan" : "absent", ...stray } };
  }

  const status = await index.statusOf(worktree, admin);
  const { branch: onBranch = "" } = status;
  if (![usual, location.branch].includes(onBranch) && index.isDeclaredBranch(space.ontology, onBranch)) {
    return {
      summary: `${displayPath(root)} still holds ${onBranch}, another space`,
      next: "Apply again once that space has moved. To swap two paths, move one space to a third path first.",
    };
  }
  // A worktree that someone else made stays on the branch that they chose.
  const isForeign =
    !formerBranch &&
    !(clone.branches.has(location.branch) && recordedSpace(context, space.name, formerName)) &&
    isUsable(status.branch) &&
    !index.isDeclaredBranch(space.ontology, status.branch);
  return {
    ...location,
    branch: isForeign ? (status.branch as string) : location.branch,
    worktree: { kind: "attached", admin, status },
  };
}
