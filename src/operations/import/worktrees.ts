import { basename, dirname, join } from "node:path";
import { messageOf } from "../../common/errors.js";
import { shellWord } from "../../common/text.js";
import { worktreeStatus } from "../../git/status.js";
import { adminFolder, adminFolders, adminNaming, adminOf, repositoryOfAdmin, worktreeOf } from "../../git/worktrees.js";
import { WORKTREE } from "../../home/layout.js";
import type { Registry } from "../../home/registry.js";
import { exists } from "../../host/files.js";
import { displayPath, realPath } from "../../host/paths.js";
import { isSpaceBranch, spaceBranch } from "../../layers/branches.js";
import { groupIds } from "../../resources/ids.js";
import type { FoundOntology, ImportNotice } from "./ontologies.js";

/** A space that can be adopted as it is. */
export interface FoundWorktree {
  root: string;
  /** Git's administrative folder for its worktree. */
  admin: string;
  ontology: FoundOntology;
  branch: string;
  /** Its name in the registry. */
  registered?: string;
}

/** Where the registry or git believes that a space is, with the names that the registry has for each place. */
function recordedRoots(registry: Registry, ontologies: FoundOntology[]): Map<string, string[]> {
  const roots = new Map<string, string[]>();
  for (const [name, { path }] of registry.spaces) {
    if (path) roots.set(realPath(path), [...(roots.get(realPath(path)) ?? []), name]);
  }
  for (const { clone } of ontologies) {
    for (const worktree of adminFolders(clone.path).map(worktreeOf)) {
      if (worktree && basename(worktree) === WORKTREE) roots.set(dirname(worktree), roots.get(dirname(worktree)) ?? []);
    }
  }
  return roots;
}

/** After a move of the home or the clone, a worktree still names its clone at the old place. */
function ontologyOf(worktree: string, named: string, ontologies: FoundOntology[]): FoundOntology | undefined {
  const repository = repositoryOfAdmin(named);
  if (exists(repository)) return ontologies.find(({ clone }) => clone.path === repository);
  return (
    ontologies.find(({ clone }) => adminNaming(clone.path, worktree)) ??
    ontologies.find(({ name }) => name === basename(repository))
  );
}

async function inspect(
  root: string,
  names: string[],
  registry: Registry,
  ontologies: FoundOntology[],
): Promise<FoundWorktree | ImportNotice> {
  const [name = basename(root)] = names;
  const leftOut = (reason: string, next?: string): ImportNotice => ({
    id: groupIds.space(name),
    summary: `the space at ${displayPath(root)} is left out: ${reason}`,
    next,
  });
  const worktree = join(root, WORKTREE);
  const named = adminOf(worktree);
  if (!named) {
    const next = `If it was moved and the manifest lacks it, run \`git worktree repair\` in its ${WORKTREE}, and import again.`;
    return {
      id: groupIds.space(name),
      summary: `${displayPath(root)} is registered as a space, but has no .wopal worktree now`,
      next,
    };
  }
  const ontology = ontologyOf(worktree, named, ontologies);
  const admin = ontology && adminFolder(ontology.clone.path, basename(named));
  const recorded = admin && worktreeOf(admin);
  if (!ontology || !admin || !recorded) return leftOut("no ontology of this home has its worktree");
  if (recorded !== worktree && adminOf(recorded) === admin)
    return leftOut(`it is a copy of ${displayPath(dirname(recorded))}`);

  const status = await worktreeStatus(worktree, admin).catch(messageOf);
  if (typeof status === "string") return leftOut(status);
  const { branch, commit, operation } = status;
  const gitThere = `git -C ${shellWord(worktree)}`;
  if (operation && !branch) return leftOut(`it is in the middle of a ${operation}`, "Finish that, and import again.");
  if (!branch || !commit || !isSpaceBranch(branch)) {
    const usual = spaceBranch(name);
    const next = `${gitThere} switch ${ontology.clone.branches.has(usual) ? "" : "--create "}${shellWord(usual)}`;
    return leftOut(
      `it is on ${branch ?? "a detached commit"}, not on a branch of its own`,
      `${next}, and import again.`,
    );
  }
  const registered = names.find((other) => (registry.spaces.get(other)?.branch ?? spaceBranch(other)) === branch);
  return { root, admin, ontology, branch, registered: registered ?? names[0] };
}

/** The spaces of a home. It combines the registry with git's worktree records, since either may lack one. */
export async function findWorktrees(
  registry: Registry,
  ontologies: FoundOntology[],
  isWanted: (root: string, names: string[]) => boolean = () => true,
): Promise<{ checkouts: FoundWorktree[]; notices: ImportNotice[] }> {
  const roots = [...recordedRoots(registry, ontologies)].filter(([root, names]) => isWanted(root, names));
  const found = await Promise.all(roots.map(([root, names]) => inspect(root, names, registry, ontologies)));
  return { checkouts: found.filter((item) => "root" in item), notices: found.filter((item) => "id" in item) };
}
