import { isAtOrBelow } from "../../common/paths.js";
import type { PathState } from "../../core/files/inspect.js";
import { blockedAt, inspectPath } from "../../core/files/inspect.js";
import { changeAt } from "../../core/files/reconcile.js";
import type { Blocked, PlanItem } from "../../core/plan.js";
import { resource } from "../../core/resource.js";
import { put } from "../../core/steps/files.js";
import type { Step } from "../../generated/plan.js";
import { gitLayout } from "../../git/repositories.js";
import { ABSENT } from "../../host/files.js";
import { displayPath, isWithin } from "../../host/paths.js";
import type { Repo, Space } from "../../manifest/model.js";
import type { SpaceSubject } from "./subject.js";

export function isInRepo({ repos }: Space, path: string): boolean {
  return repos.some((repo) => isAtOrBelow(repo.path, path));
}

interface Observed {
  repo: Repo;
  actual: PathState;
  isRepository: boolean;
}

function observe({ space, files }: SpaceSubject): Promise<Observed[]> {
  return Promise.all(
    space.repos.map(async (repo) => {
      const actual = await inspectPath(files, repo.path);
      const gitFolder = gitLayout.folder(actual.path);
      const proof = files.fs.entry(gitFolder).kind === "folder" ? gitLayout.head(actual.path) : gitFolder;
      return { repo, actual, isRepository: files.fs.has(proof) };
    }),
  );
}

function blockedClone(root: string, actual: PathState): Blocked | undefined {
  const shown = displayPath(actual.path);
  const inTheWay = blockedAt(actual, "folder");
  if (inTheWay) return inTheWay;
  if (!actual.vacant)
    return { summary: "the folder has files, and is not a git repository", next: `Move ${shown} away.` };
  if (isWithin(root, actual.path)) return undefined;
  return { summary: `a link on its path points outside the space, to ${shown}`, next: "Remove the link." };
}

/** A repository is cloned when missing, and never pulled, switched or deleted. */
function diffRepo(
  { files }: SpaceSubject,
  { repo: { path, source, branch }, actual, isRepository }: Observed,
): PlanItem[] {
  if (isRepository) return [];
  const cannot = blockedClone(files.root, actual);
  if (cannot) return [changeAt(files, path, { action: "blocked", ...cannot })];

  const steps: Step[] = [
    ...(actual.entry.kind === "absent" ? [] : [put(actual.path, actual.entry, ABSENT)]),
    { kind: "clone", path: actual.path, url: source.url, branch, payload: source.secretUrl },
  ];
  const summary = `clone ${source.label}${branch ? ` (${branch})` : ""}`;
  return [changeAt(files, path, { action: "create", summary, steps })];
}

export const spaceRepos = resource(observe, (subject, repos) => repos.flatMap((repo) => diffRepo(subject, repo)));
