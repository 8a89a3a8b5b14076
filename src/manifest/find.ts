import { basename, dirname, join, resolve } from "node:path";
import { WopalError } from "../common/errors.js";
import { isGuestRoot } from "../home/guest.js";
import { homeLayout, WORKTREE } from "../home/layout.js";
import { readRegistry, spaceHolding } from "../home/registry.js";
import { readState } from "../home/state.js";
import { exists, mayExist, readText, statOf } from "../host/files.js";
import { displayPath, isWithin, pathAndParents, realPath } from "../host/paths.js";
import { defaultHome, givenHome, givenManifest, type ManifestFlags, presumedHome } from "./flags.js";
import { MANIFEST_NAMES, MAX_BYTES, readManifestFile, searchFolder } from "./read/index.js";
import { resolveHome } from "./resolve/index.js";

/** The real path of the manifest that a command works on. Nothing is run to find it. */
export async function findManifest(flags: ManifestFlags): Promise<string | undefined> {
  const given = givenManifest(flags);
  if (given) return manifestAt(given);

  const space = enclosingSpace(presumedHome(flags));
  const home = givenHome(flags) ?? (space && homeOfWorktree(space)) ?? defaultHome();
  const owner = space && spaceOwners(home).get(space);
  if (owner && exists(owner)) return owner;

  // What lies below a space's root, or in the home's clones, came from other people; and a manifest can be code.
  const inClones = [homeLayout.ontologies(home), homeLayout.reconcile(home)].some((clones) =>
    isWithin(clones, process.cwd()),
  );
  const untrusted = [flags.untrusted ?? [], space && isGuestRoot(space) ? space : []].flat();
  for (const folder of pathAndParents(space ?? (inClones ? home : process.cwd()))) {
    const isUntrusted = untrusted.some((repository) => isWithin(repository, folder));
    const found = isUntrusted ? knownManifests(home).find((path) => dirname(path) === folder) : manifestIn(folder);
    if (found) return found;
  }
  const known = knownManifests(home);
  return known.length === 1 ? known[0] : undefined;
}

/** The home, for a command that needs no manifest. */
export async function findHome(flags: ManifestFlags): Promise<string> {
  const path = givenHome(flags) ? undefined : await findManifest(flags);
  return path ? resolveHome(path, await readManifestFile(path, defaultHome())) : presumedHome(flags);
}

/** The manifests that were applied to a home and still exist, and the one that lies in it. */
export function knownManifests(home: string): string[] {
  const applied = Object.keys(readState(home).manifests).filter(mayExist);
  return [...new Set([...applied, manifestIn(home) ?? []].flat())];
}

/**
 * cosmiconfig takes the first name that it can read, and reads it whole. So several names are refused first, a pipe,
 * device or huge file is kept from it, and a name that it skips is still reported: a manifest higher up must not apply.
 */
function manifestIn(folder: string): string | undefined {
  const [name, ...others] = MANIFEST_NAMES.filter((name) => exists(join(folder, name)));
  if (!name) return undefined;
  if (others.length === 0) {
    const stats = statOf(join(folder, name));
    const found = stats?.isFile() && stats.size <= MAX_BYTES ? searchFolder(folder) : undefined;
    return manifestAt(realPath(found ?? join(folder, name)));
  }
  throw new WopalError("MANIFEST_AMBIGUOUS", {
    place: displayPath(folder),
    cause: `it holds several manifests: ${[name, ...others].join(", ")}`,
    next: "Keep one, since they would share one wopal.lock.",
  });
}

function manifestAt(path: string): string {
  const stats = statOf(path);
  const found = stats?.isDirectory() ? manifestIn(path) : stats?.isFile() && path;
  if (found) return found;
  throw new WopalError("MANIFEST_NOT_FOUND", {
    place: displayPath(path),
    cause: stats ? "there is no manifest here" : "the manifest does not exist",
    next: "Check --config and $WOPAL_CONFIG, or write a manifest with `wopal init`.",
  });
}

/** The root of the space around the working directory. The outermost counts, since a project can contain a `.wopal/.git` too. */
export function enclosingSpace(home: string): string | undefined {
  const declared = spaceOwners(home);
  const registered = registeredRoot(home);
  return enclosingFolders().findLast(
    (folder) => declared.has(folder) || folder === registered || statOf(join(folder, WORKTREE, ".git"))?.isFile(),
  );
}

/** The folders around the working directory, by its real path and by $PWD: a project may be a link out of a space. */
function enclosingFolders(): string[] {
  const { PWD } = process.env;
  const cameByLink = PWD && PWD !== process.cwd() && realPath(PWD) === process.cwd();
  return [...pathAndParents(process.cwd()), ...(cameByLink ? pathAndParents(PWD).map(realPath) : [])];
}

function registeredRoot(home: string): string | undefined {
  const registry = readRegistry(home);
  const path = registry.spaces.get(spaceHolding(registry, ".") ?? "")?.path;
  return path && realPath(path);
}

/** The manifest that declared each space, by the space's root. */
function spaceOwners(home: string): Map<string, string> {
  return new Map(
    Object.entries(readState(home).manifests).flatMap(([manifest, { holdings }]) =>
      Object.entries(holdings).flatMap(([id, { path }]) =>
        id.startsWith("space:") && path ? [[path, manifest] as const] : [],
      ),
    ),
  );
}

/** A worktree names its clone, `<home>/ontologies/<name>`: so a space finds a home that only its manifest declares. */
function homeOfWorktree(space: string): string | undefined {
  const gitDir = /^gitdir: (.+)/.exec(readText(join(space, WORKTREE, ".git")) ?? "")?.[1];
  const clones = gitDir && resolve(space, WORKTREE, gitDir, "../../../..");
  return clones && basename(clones) === "ontologies" && exists(clones) ? dirname(clones) : undefined;
}
