import { isAtOrBelow } from "../../common/paths.js";
import type { FileConfig, RepoConfig, SpaceConfig } from "../../generated/manifest.js";
import { MEMORY_FOLDER, RUNTIME, STRUCTURE_FILE, WORKTREE } from "../../home/layout.js";
import type { ManagedFile, Repo, Space } from "../model.js";
import { folded } from "../names.js";
import type { Key } from "./key.js";

/** Something that the manifest puts at a path in a space. */
interface Claim {
  kind: "folder" | "repository" | "file";
  path: string;
  key: Key;
}

/** A space's `dirs`, `repos` and `files`. */
export function resolveContents(
  config: SpaceConfig,
  key: Key,
  skipped: boolean,
): Pick<Space, "dirs" | "repos" | "files"> {
  const claims: Claim[] = [];
  const claim = (kind: Claim["kind"], written: string, at: Key): string => {
    const path = at.innerPath(written, "the space");
    const fault = reservedFault(kind, folded(path), config.memory !== undefined);
    if (fault) at.refuse(fault, "Choose another path. To change a space's capabilities, use `overlay`.");
    if (!at.isFaulty) claims.push({ kind, path, key: at });
    return path;
  };
  const dirs = (config.dirs ?? []).map((dir, index) => claim("folder", dir, key.at("dirs", index)));
  const repos = Object.entries(config.repos ?? {}).map(([path, repo]) => {
    const at = key.at("repos", path);
    return resolveRepo(claim("repository", path, at), repo, at);
  });
  const files = Object.entries(config.files ?? {}).map(([path, file]) => {
    const at = key.at("files", path);
    return resolveFile(claim("file", path, at), file, at, skipped);
  });
  refuseCollisions(claims);
  return { dirs: [...new Set(dirs)], repos, files };
}

function resolveRepo(path: string, config: RepoConfig, key: Key): Repo {
  if (typeof config === "string") return { path, source: key.repository(config) };
  const branch = key.at("branch").ref(config.branch);
  return { path, source: key.at("url").repository(config.url), branch, description: config.description };
}

function resolveFile(path: string, config: FileConfig, key: Key, skipped: boolean): ManagedFile {
  if (config === "") key.refuse("must not be empty", "Name a local file, or a template.");
  if (typeof config === "string") return { path, from: key.path(config, skipped) };
  return { path, template: key.at("template").innerPath(config.template, "the templates folder") };
}

function reservedFault(kind: Claim["kind"], path: string, linksMemory: boolean): string | undefined {
  const isIn = (root: string): boolean => isAtOrBelow(folded(root), path);
  if (isIn(WORKTREE)) return `${WORKTREE} is the worktree of the space's layer`;
  if (isIn(STRUCTURE_FILE)) return "wopal writes STRUCTURE.md itself";
  if (linksMemory && isIn(MEMORY_FOLDER)) return `${MEMORY_FOLDER} is a link to the space's \`memory\` folder`;
  if (kind === "repository" && isIn(RUNTIME)) return `a repository cannot lie in ${RUNTIME}`;
  if (kind === "file" && (path === RUNTIME || path === MEMORY_FOLDER)) return `${path} is a folder of every space`;
  return undefined;
}

/** Only a plain folder may hold another claim, and no two may share a path. */
function refuseCollisions(claims: Claim[]): void {
  const byPath = new Map<string, Claim>();
  for (const claim of claims) {
    const other = byPath.get(folded(claim.path));
    const repeatsFolder = claim.kind === "folder" && other?.path === claim.path;
    if (!other) byPath.set(folded(claim.path), claim);
    else if (!repeatsFolder)
      claim.key.refuse(`the ${other.kind} "${other.path}" has the same path`, "Keep one of the two.");
  }
  for (const [path, claim] of byPath) {
    for (const { index } of path.matchAll(/\//g)) {
      const outer = byPath.get(path.slice(0, index));
      if (outer && outer.kind !== "folder")
        claim.key.refuse(`it lies inside the ${outer.kind} "${outer.path}"`, "Choose a path outside it.");
    }
  }
}
