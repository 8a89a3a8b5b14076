// Looks at the repository that `repo` names, on the disk or, before it is cloned, at its remote.

import { join, resolve } from "node:path";
import { ancestorsOf } from "../../common/paths.js";
import { type Source, sameRepository } from "../../common/source.js";
import { listed, shellWord, withoutCredentials } from "../../common/text.js";
import type { Blocked } from "../../core/plan.js";
import type { SimulatedFs } from "../../core/simulated-fs.js";
import { type ClonePreview, previewClone } from "../../git/clone-preview.js";
import { readRemotes } from "../../git/remotes.js";
import { gitLayout, hasLinkedWorktrees, trackedIn } from "../../git/repositories.js";
import { gitFailure } from "../../git/run.js";
import { adminOf } from "../../git/worktrees.js";
import { tracksRuntime } from "../../home/guest.js";
import { CONTEXT_FILES, homeLayout, MEMORY_FOLDER, META_FILE, RUNTIME, WORKTREE } from "../../home/layout.js";
import { exists, FOLDER, fileEntry, isVacant } from "../../host/files.js";
import { displayPath, linkTarget, realPath } from "../../host/paths.js";
import type { Space } from "../../manifest/model.js";
import type { PlanContext } from "../context.js";
import type { SpaceLocation } from "./location.js";
import { trackedTest } from "./scope.js";

export interface RootRepository {
  tracked: string[];
  /** Whether git tracks a path, or something above or below it. */
  isTracked(path: string): boolean;
  /** It tracks nothing of `.wopal-space`, so it is not a space's own root. */
  isGuest: boolean;
  /** Present while it has yet to be cloned. */
  preview?: ClonePreview;
}

/** What the targets write depends on the text of these. */
const INSTRUCTIONS = ["AGENTS.md", "CLAUDE.md"];

export function previewRepository(
  { manifest }: PlanContext,
  source: Source,
  branch = "",
  wanted: string[] = [],
): Promise<ClonePreview> {
  return previewClone(homeLayout.cache(manifest.home), source.secretUrl, branch, ...INSTRUCTIONS, ...wanted);
}

/** Lets the rest of a plan see a clone's folders, and those of its files that were read. */
export function simulateClone(fs: SimulatedFs, checkout: string, { files, links, contents }: ClonePreview): void {
  for (const folder of new Set(files.flatMap(ancestorsOf))) fs.set(join(checkout, folder), FOLDER);
  for (const [path, target] of links) fs.set(join(checkout, path), { kind: "link", target });
  for (const [path, content] of contents) fs.set(join(checkout, path), fileEntry(content), content);
}

async function previewRoot(context: PlanContext, { path, repo, files }: Space): Promise<ClonePreview | Blocked> {
  const shown = displayPath(path);
  if (!isVacant(path)) {
    const next = `${repo?.source ? "Move it away, so that wopal can clone" : "Run `git init` in it"}; or remove \`repo\`.`;
    return { summary: `${shown} has files, and is not the root of a git repository`, next };
  }
  if (!repo?.source) {
    const next = "Put the repository there, give `repo` its address, or keep the space off this machine with `when`.";
    return { summary: `there is no repository at ${shown}, and \`repo: true\` names none to clone`, next };
  }
  const wanted = [...CONTEXT_FILES, META_FILE, MEMORY_FOLDER, ...files.map((file) => file.path)];
  try {
    return await previewRepository(context, repo.source, repo.branch, wanted);
  } catch (error) {
    const cause = withoutCredentials(gitFailure(error));
    return { summary: `cannot clone ${repo.source.label}: ${cause}`, next: "Check the address and your access." };
  }
}

/** Any remote will do, since `origin` may be a fork. */
async function otherRemote(root: string, source: Source): Promise<Blocked | undefined> {
  const urls = [...(await readRemotes(root)).values()].map((url) => withoutCredentials(url));
  if (urls.some((url) => [url, realPath(resolve(root, url))].some((form) => sameRepository(form, source.url))))
    return undefined;
  const add = `git -C ${shellWord(root)} remote add ${urls.length > 0 ? "upstream" : "origin"} ${shellWord(source.url)}`;
  return {
    summary: `${displayPath(root)} is not a clone of ${source.label}: ${urls.length > 0 ? `its remote is ${listed(urls)}` : "it has no remote"}`,
    next: `Correct \`repo\` or \`path\`. If it is the same project: ${add}`,
  };
}

/** Git ties these to other folders by path, and only git's own commands keep those ties in a move. */
function unmovable(from: string, to: string): Blocked | undefined {
  if (from === to || (adminOf(from) === undefined && !hasLinkedWorktrees(from))) return undefined;
  return {
    summary: `it cannot move from ${displayPath(from)}: that is a linked worktree or a submodule, or has linked worktrees`,
    next: "Move it yourself, with `git worktree move`, `git mv`, or `mv` and `git worktree repair`. Then apply again.",
  };
}

function inTheWay({ files }: Space, { tracked, isTracked, isGuest }: RootRepository): Blocked | undefined {
  const own = isTracked(WORKTREE) ? WORKTREE : tracked.find((path) => path === RUNTIME);
  if (own)
    return {
      summary: `it tracks ${own}, where wopal keeps its own`,
      next: `Run \`git rm -r --cached ${own}\` in it, and commit.`,
    };
  const declared = isGuest ? files.map(({ path }) => path).filter(isTracked) : [];
  if (declared.length === 0) return undefined;
  return {
    summary: `it tracks ${listed(declared)}, which \`files\` would replace`,
    next: "Take that out of `files`: wopal changes no tracked file here.",
  };
}

/** Through such a link, a stranger's repository could have wopal edit any file, or copy it into the agents' context. */
function trackedLink(root: string, { tracked, isGuest, preview }: RootRepository): Blocked | undefined {
  if (isGuest) return undefined;
  const isLink = (path: string): boolean =>
    preview ? preview.links.has(path) : linkTarget(join(root, path)) !== undefined && tracked.includes(path);
  const link = [...CONTEXT_FILES, META_FILE].find((path) => path.startsWith(RUNTIME) && isLink(path));
  return link ? { summary: `it tracks ${link} as a link`, next: "Commit a plain file there." } : undefined;
}

export async function observeRepository(
  context: PlanContext,
  space: Space,
  { root }: SpaceLocation,
): Promise<RootRepository | Blocked> {
  const isThere = exists(gitLayout.folder(root));
  if (!isThere && root !== space.path)
    return {
      summary: `the space is at ${displayPath(root)}, which is no repository`,
      next: "Set its path back to that.",
    };
  const preview = isThere ? undefined : await previewRoot(context, space);
  if (preview && "summary" in preview) return preview;
  const source = isThere ? space.repo?.source : undefined;
  const [tracked, mismatch] = await Promise.all([
    preview?.files ?? trackedIn(root),
    source && otherRemote(root, source),
  ]);
  const repository = { tracked, isTracked: trackedTest(tracked), isGuest: !tracksRuntime(tracked), preview };
  return (
    mismatch ??
    unmovable(root, space.path) ??
    inTheWay(space, repository) ??
    trackedLink(root, repository) ??
    repository
  );
}
