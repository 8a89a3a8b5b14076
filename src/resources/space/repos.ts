import { join } from "node:path";
import { isAtOrBelow } from "../../common/paths.js";
import { blocked, type Finding } from "../../core/plan.js";
import { put } from "../../core/steps/files.js";
import type { Step } from "../../generated/plan.js";
import { ABSENT, exists } from "../../host/files.js";
import { displayPath } from "../../host/paths.js";
import type { Repo, Space } from "../../manifest/model.js";
import { resource } from "../resource.js";
import { changeAt, look, refusal, type Spot } from "./spot.js";
import type { SpaceSubject } from "./subject.js";

export function isInRepo({ repos }: Space, path: string): boolean {
  return repos.some((repo) => isAtOrBelow(repo.path, path));
}

interface Observed {
  repo: Repo;
  spot: Spot;
  isRepository: boolean;
}

function observe(subject: SpaceSubject): Observed[] {
  return subject.space.repos.map((repo) => {
    const spot = look(subject, repo.path);
    return { repo, spot, isRepository: exists(join(spot.source, ".git")) };
  });
}

/** A repository is cloned when missing, and never pulled, switched or deleted. */
function diffRepo(subject: SpaceSubject, { repo: { path, source, branch }, spot, isRepository }: Observed): Finding[] {
  if (isRepository) return [];
  const refused = refusal(spot, "folder");
  if (refused) return [refused];
  if (!spot.vacant)
    return [
      blocked(path, "the folder has files, and is not a git repository", `Move ${displayPath(spot.source)} away.`),
    ];
  if (spot.leavesSpace)
    return [blocked(path, `a link leads it out of the space, to ${displayPath(spot.source)}`, "Remove the link.")];

  const steps: Step[] = [
    ...(spot.entry.kind === "absent" ? [] : [put(spot.path, spot.entry, ABSENT)]),
    { kind: "clone", path: spot.path, url: source.url, branch, payload: source.secretUrl },
  ];
  return [
    changeAt(subject, path, {
      action: "create",
      summary: `clone ${source.label}${branch ? ` (${branch})` : ""}`,
      steps,
    }),
  ];
}

export const spaceRepos = resource(observe, (subject, repos) => repos.flatMap((repo) => diffRepo(subject, repo)));
