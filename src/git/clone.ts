import { join } from "node:path";
import { type Source, sameRepository } from "../common/source.js";
import { exists, isVacant, readEntry } from "../host/files.js";
import { realPath } from "../host/paths.js";
import { readRemotes } from "./remotes.js";
import { refLines, refuseBroken } from "./repositories.js";

/** An ontology's clone in the home, as it is now. One that is not there yet has no branches. */
export interface Clone {
  path: string;
  state: "absent" | "present" | "not-a-clone" | "shallow" | "sha256";
  branches: Map<string, string>;
  /** The branches that git cannot read. They are not among `branches`. */
  broken: string[];
  /** Where git believes each branch is checked out. The folder may be gone. */
  checkouts: Map<string, string>;
  /** By `<remote>/<branch>`. */
  tracking: Map<string, string>;
  remotes: Map<string, string>;
}

const SHA256_LENGTH = 64;

function stateOf(path: string): Clone["state"] {
  if (readEntry(join(path, ".git")).kind === "folder")
    return exists(join(path, ".git", "shallow")) ? "shallow" : "present";
  return isVacant(path) ? "absent" : "not-a-clone";
}

/** A branch that git cannot read is an error, unless the caller deals with it. */
export async function observeClone(
  location: string,
  mayBeBroken = (_branch: string): boolean => false,
): Promise<Clone> {
  const path = realPath(location);
  const clone: Clone = {
    path,
    state: stateOf(path),
    branches: new Map(),
    broken: [],
    checkouts: new Map(),
    tracking: new Map(),
    remotes: new Map(),
  };
  if (clone.state !== "present") return clone;

  const [{ lines, broken }, remotes] = await Promise.all([
    refLines(path, "%(refname)%00%(objectname)%00%(worktreepath)", ["refs/heads", "refs/remotes"]),
    readRemotes(path),
  ]);
  refuseBroken(
    path,
    broken.filter((branch) => !mayBeBroken(branch)),
  );
  for (const line of lines) {
    const [, kind, name = "", commit = "", checkout] = /^refs\/(heads|remotes)\/(.+)\0(\w+)\0(.*)$/.exec(line) ?? [];
    if (commit.length === SHA256_LENGTH) return { ...clone, state: "sha256" };
    if (kind) clone[kind === "heads" ? "branches" : "tracking"].set(name, commit);
    if (checkout) clone.checkouts.set(name, realPath(checkout));
  }
  return { ...clone, broken, remotes };
}

export function isAddressOf(source: Source, url: string | undefined): boolean {
  if (url === undefined) return false;
  return sameRepository(source.url, url) || (source.kind === "path" && sameRepository(source.url, realPath(url)));
}

/** The remote through which a clone knows a source. */
export function remoteFor(clone: Clone, source: Source): string | undefined {
  return ["upstream", "origin", ...clone.remotes.keys()].find((name) => isAddressOf(source, clone.remotes.get(name)));
}

/** The source's branches as the clone last saw them, with its default one as `HEAD`. */
export function trackedBranches(clone: Clone, source: Source): Map<string, string> {
  const prefix = `${remoteFor(clone, source)}/`;
  const tracked = [...clone.tracking].filter(([name]) => name.startsWith(prefix));
  return new Map(tracked.map(([name, commit]) => [name.slice(prefix.length), commit]));
}

/** The branches that the clone has seen on any remote. */
export function remoteBranches({ tracking }: Clone): string[] {
  return [...tracking.keys()].map((name) => name.slice(name.indexOf("/") + 1));
}

/** Of branches that differ only by case, the last: macOS and Windows would keep their refs in one file. */
export function storableBranches(branches: [string, string][], platform = process.platform): [string, string][] {
  if (platform === "linux") return branches;
  return [...new Map(branches.map((branch) => [branch[0].toLowerCase(), branch])).values()];
}
