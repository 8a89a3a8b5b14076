import { basename, join } from "node:path";
import { hasCode } from "../../common/errors.js";
import { ancestorsOf } from "../../common/paths.js";
import type { SpaceConfig } from "../../generated/manifest.js";
import { readRemotes } from "../../git/remotes.js";
import { gitLayout, primaryRemoteUrl } from "../../git/repositories.js";
import { indexedFiles, type Patterns, readPatterns } from "../../git/sparse.js";
import { isGuestRoot } from "../../home/guest.js";
import { STRUCTURE_FILE, WORKTREE } from "../../home/layout.js";
import type { Registry } from "../../home/registry.js";
import { readSpaceMeta, type SpaceMeta } from "../../home/space-meta.js";
import { readEntry, readText } from "../../host/files.js";
import { containedPath, displayPath } from "../../host/paths.js";
import { nameLike } from "../../manifest/names.js";
import { portablePath } from "../../manifest/paths.js";
import { parseSource } from "../../manifest/source.js";
import { groupIds } from "../../resources/ids.js";
import { listedPaths } from "../../structure/edit.js";
import { declaredAddress, type ImportNotice } from "./ontologies.js";
import type { FoundWorktree } from "./worktrees.js";

function listedIn(root: string): string[] {
  try {
    return listedPaths(readText(join(root, STRUCTURE_FILE)) ?? "").flatMap((path) => containedPath(path) ?? []);
  } catch (error) {
    // The plan says what is wrong with the file.
    if (hasCode(error, "STRUCTURE_INVALID")) return [];
    throw error;
  }
}

/** The clones that a space's STRUCTURE.md lists, with their addresses. One with no `origin` cannot be cloned again. */
async function findRepos(root: string, folder: string): Promise<[path: string, url: string][]> {
  const clones = listedIn(root).filter(
    (path) => !path.startsWith(`${WORKTREE}/`) && readEntry(gitLayout.folder(join(root, path))).kind === "folder",
  );
  const found = clones.map(async (path): Promise<[string, string][]> => {
    // A damaged repository is skipped.
    const url = (await readRemotes(join(root, path)).catch(() => undefined))?.get("origin");
    return url ? [[path, declaredAddress(url, join(root, path), folder)]] : [];
  });
  return (await Promise.all(found)).flat();
}

/** The value of `repo` for a repository. A remote that a manifest cannot name counts as none. */
export async function declaredRepo(root: string, folder: string): Promise<string | true> {
  const remote = await primaryRemoteUrl(root);
  try {
    return remote === undefined ? true : parseSource(declaredAddress(remote, root, folder), folder).label;
  } catch (error) {
    if (hasCode(error, "SOURCE_INVALID")) return true;
    throw error;
  }
}

type Selection = Pick<SpaceMeta, "include" | "exclude">;

function recordedMeta(root: string): SpaceMeta | undefined {
  try {
    return readSpaceMeta(root);
  } catch (error) {
    // The plan says what is wrong with the file.
    if (hasCode(error, "SETTINGS_INVALID")) return undefined;
    throw error;
  }
}

/** The recorded `include` and `exclude`, unless the worktree was plainly not checked out from them. */
function recordedSelection(
  { ontology }: FoundWorktree,
  meta: SpaceMeta | undefined,
  patterns: Patterns,
  isAssembled: boolean,
): Selection | undefined {
  const none = { include: [], exclude: [] };
  if (ontology.lineage.archetypes) return patterns ? (meta ?? (isAssembled ? none : undefined)) : undefined;
  if (!patterns) return none;
  return meta?.exclude.length ? meta : undefined;
}

/** Lists that select just what a worktree has checked out, whatever its type would. */
async function selectionOnDisk({ root, admin, ontology }: FoundWorktree): Promise<Selection> {
  const files = await indexedFiles(join(root, WORKTREE), admin);
  const withAncestors = (path: string): string[] => [...ancestorsOf(path), path];
  const present = new Set(files.present.flatMap(withAncestors));
  const missing = new Set(
    files.skipped.flatMap((file) => withAncestors(file).find((path) => !present.has(path)) ?? []),
  );
  const tops = ontology.lineage.archetypes ? [...present].filter((path) => !path.includes("/")) : [];
  const references = (paths: Iterable<string>): string[] => [...paths].map((path) => `path:${path}`);
  return { include: references(tops), exclude: references(missing) };
}

/** A space's type and selection, under which it has the files that it has now. `registered` is the registry's type. */
async function findSelection(
  worktree: FoundWorktree,
  registered: string | undefined,
): Promise<Pick<SpaceConfig, "type" | "include" | "exclude">> {
  const { root, admin, branch, ontology } = worktree;
  const { lineage } = ontology;
  const meta = recordedMeta(root);
  const patterns = readPatterns(admin);
  const assembled = lineage.archetypes?.find((type) => patterns?.includes(`/assembly/archetypes/${type}.yaml`));
  const recorded = lineage.archetypes ? [meta?.type, assembled, registered] : [registered, meta?.type];
  const type = recorded.find((name) => name !== undefined && lineage.has(name)) ?? (await lineage.typeOf(branch));

  const { include, exclude } =
    recordedSelection(worktree, meta, patterns, type === assembled) ?? (await selectionOnDisk(worktree));
  return { type, ...(include.length > 0 && { include }), ...(exclude.length > 0 && { exclude }) };
}

interface FoundSpace {
  name: string;
  config: SpaceConfig;
  notice?: ImportNotice;
}

function formerName({ root, branch, registered }: FoundWorktree): string {
  return registered ?? /^space\/(.+)/.exec(branch)?.[1] ?? basename(root);
}

/** Gives each space a valid, unique name. Names that are valid already go first, and among them the registry's. */
function assignNames(checkouts: FoundWorktree[]): Map<FoundWorktree, string> {
  const names = new Map<FoundWorktree, string>();
  const rank = (worktree: FoundWorktree): number =>
    nameLike(formerName(worktree), "") !== formerName(worktree) ? 2 : worktree.registered ? 0 : 1;
  for (const worktree of checkouts.toSorted((a, b) => rank(a) - rank(b)))
    names.set(worktree, nameLike(formerName(worktree), "space", [...names.values()]));
  return names;
}

async function describe(
  worktree: FoundWorktree,
  name: string,
  registry: Registry,
  folder: string,
): Promise<FoundSpace> {
  const { root, ontology, registered = name } = worktree;
  const repos = await findRepos(root, folder);
  const config: SpaceConfig = {
    path: portablePath(root, folder),
    ...(isGuestRoot(root) && { repo: await declaredRepo(root, folder) }),
    ontology: ontology.name,
    ...(await findSelection(worktree, registry.spaces.get(registered)?.type)),
    ...(repos.length > 0 && { repos: Object.fromEntries(repos) }),
  };
  if (name === formerName(worktree)) return { name, config };
  const summary = `the space at ${displayPath(root)} is named ${name}: the manifest cannot hold "${formerName(worktree)}" for it`;
  return { name, config, notice: { id: groupIds.space(name), summary } };
}

/** The declarations of spaces, for a manifest in `folder`. */
export function describeSpaces(checkouts: FoundWorktree[], registry: Registry, folder: string): Promise<FoundSpace[]> {
  return Promise.all([...assignNames(checkouts)].map(([worktree, name]) => describe(worktree, name, registry, folder)));
}
