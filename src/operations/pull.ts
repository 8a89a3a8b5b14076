import { basename, dirname, join, relative, sep } from "node:path";
import { hasCode, WopalError } from "../common/errors.js";
import { listed, plural, shellWord, shortId } from "../common/text.js";
import { assemble, change } from "../core/plan.js";
import { put } from "../core/steps/files.js";
import type { Group, Plan, PullStep, PutStep } from "../generated/plan.js";
import { collision } from "../git/collision.js";
import { isAncestor, oneLineLog, passesSignatureCheck } from "../git/commits.js";
import type { Upstream } from "../git/remotes.js";
import { fetchUpstream, upstreamOf } from "../git/remotes.js";
import { type WorktreeStatus, worktreeStatus } from "../git/status.js";
import { changesBetween, checkedOutContent } from "../git/trees.js";
import { ABSENT, fileEntry, readEntry, sameEntry } from "../host/files.js";
import { displayPath, repositoryOf } from "../host/paths.js";
import { askWopal } from "../host/programs.js";
import type { ManifestFlags } from "../manifest/flags.js";
import { givenHome, presumedHome } from "../manifest/flags.js";
import type { ManifestPlace } from "../manifest/model.js";
import { groupIds } from "../resources/ids.js";

const MOST_COMMITS_SHOWN = 10;

interface Pull {
  step: PullStep;
  /** Removals of untracked files that the pull brings back as they are. */
  removals: PutStep[];
}

/** A git command in `next` is made to name this repository. */
function pullError(code: string, root: string, cause: string, next: string): WopalError {
  const inRepository = next.replaceAll("`git ", () => `\`git -C ${shellWord(root)} `);
  return new WopalError(code, { place: displayPath(root), cause: `cannot pull: ${cause}`, next: inRepository });
}

function dirtyError(root: string, cause: string): WopalError {
  return pullError("PULL_DIRTY", root, cause, "Commit that work or take it back: see `git status`.");
}

/** Edits to other files stay as they are: a memory folder in the repository nearly always has some. */
function requireCleanManifest({ path: root, operation, edited }: WorktreeStatus, manifest: string): void {
  if (operation) throw dirtyError(root, `a ${operation} is under way`);
  const declaration = [manifest, join(dirname(manifest), "wopal.lock")]
    .map((path) => relative(root, path).replaceAll(sep, "/"))
    .filter((path) => edited.includes(path));
  if (declaration.length > 0) throw dirtyError(root, `there are uncommitted edits to ${listed(declaration)}`);
}

async function fetchTip(root: string, upstream: Upstream): Promise<string> {
  try {
    const tip = await fetchUpstream(root, upstream);
    if (tip) return tip;
    const cause = `${upstream.remote} has no ${upstream.ref}`;
    throw pullError("PULL_FAILED", root, cause, "Push it, or switch to another branch.");
  } catch (error) {
    if (!hasCode(error, "GIT_FAILED")) throw error;
    const next = "Check your network and your access: `git fetch` must work, for a job without a question.";
    throw pullError("SOURCE_UNREACHABLE", root, (error as WopalError).problems[0]?.cause ?? "", next);
  }
}

/** The step's merge ignores `merge.verifySignatures`, since wopal's own commits are not signed. */
async function requireSignature(root: string, commit: string): Promise<void> {
  if (await passesSignatureCheck(root, commit)) return;
  const cause = `merge.verifySignatures is on, and ${shortId(commit)} has no trusted signature`;
  throw pullError("PULL_FAILED", root, cause, `See \`git show --show-signature ${commit}\`.`);
}

/** Removes untracked files that equal the incoming ones, as when two machines wrote the same lock. Any other collision throws. */
async function removalsBeforePull(
  status: WorktreeStatus,
  { worktree: root, before, after }: PullStep,
): Promise<PutStep[]> {
  const changes = await changesBetween(root, before, after);
  const blocker = await collision(status, changes);
  if (!blocker || !("files" in blocker)) return [];
  const removalOf = async (file: string): Promise<PutStep | undefined> => {
    const incoming = changes.find(({ path }) => path === file)?.after;
    if (blocker.kind !== "in-the-way" || !incoming) return undefined;
    const content = await checkedOutContent(root, file, incoming);
    const present = readEntry(join(root, file));
    return sameEntry(present, fileEntry(content)) ? put(join(root, file), present, ABSENT) : undefined;
  };
  const removals = await Promise.all(blocker.files.map(removalOf));
  const own = blocker.files.filter((_, index) => !removals[index]);
  const cause = `it would overwrite your ${listed(own)}`;
  // `git status` does not show an ignored file, and git would refuse to commit it.
  if (own.length > 0 && blocker.kind === "in-the-way")
    throw pullError(
      "PULL_DIRTY",
      root,
      cause,
      "Git does not track that here: move it away, pull, and then merge it back.",
    );
  if (own.length > 0) throw dirtyError(root, cause);
  return removals.flatMap((removal) => removal ?? []);
}

/** What brings the manifest's repository up to its remote, if it is behind. The manifest is not loaded. */
export async function findPull(manifest: string): Promise<Pull | undefined> {
  const root = repositoryOf(manifest);
  if (!root) {
    const next = "Keep the manifest in a git repository, or leave out --pull.";
    throw pullError("PULL_FAILED", dirname(manifest), "this folder is in no git repository", next);
  }
  const status = await worktreeStatus(root);
  requireCleanManifest(status, manifest);
  const { branch, commit: before } = status;
  if (!branch || !before) throw pullError("PULL_FAILED", root, "it is on no branch with a commit", "See `git status`.");

  const upstream = await upstreamOf(root, branch);
  if (!upstream) {
    const next = `Give it one with \`git push --set-upstream origin ${shellWord(branch)}\`.`;
    throw pullError("PULL_FAILED", root, `${branch} follows no remote branch`, next);
  }
  const after = await fetchTip(root, upstream);
  if (await isAncestor(root, after, before)) return undefined;
  if (!(await isAncestor(root, before, after))) {
    const next = "Join them with `git pull --rebase --autostash`, and push.";
    throw pullError("PULL_DIVERGED", root, `${branch} and its remote branch have diverged`, next);
  }
  await requireSignature(root, after);
  const step: PullStep = { kind: "pull", worktree: root, branch, before, after, upstream: upstream.tracking };
  return { step, removals: await removalsBeforePull(status, step) };
}

export async function pullPlan({ path, home }: ManifestPlace, { step, removals }: Pull): Promise<Plan> {
  const { worktree, branch, before, after } = step;
  const commits = await oneLineLog(worktree, before, after);
  const group: Group = {
    id: groupIds.manifest,
    kind: "manifest",
    name: basename(worktree),
    detail: displayPath(worktree),
  };
  const pulled = change({
    key: "pull",
    target: branch,
    action: "update",
    summary: `${shortId(before)} → ${shortId(after)}   pull ${plural(commits.length, "commit")}, then plan again`,
    details: commits.slice(0, MOST_COMMITS_SHOWN),
    steps: [...removals, step],
  });
  return assemble({ manifest: path, home, scope: {} }, [{ group, items: [pulled] }]).plan;
}

const LOAD_MILLISECONDS = 60_000;

/**
 * Loads the old manifest in a child process, or Node would cache its imports and give them to the new one.
 * A manifest that does not load is no error here: the pull may fix it.
 */
export async function homeBeforePull(path: string, flags: ManifestFlags): Promise<string> {
  if (givenHome(flags)) return presumedHome(flags);
  const { data } = await askWopal<{ home: string }>(["validate", "--config", path], LOAD_MILLISECONDS);
  return data?.home ?? presumedHome(flags);
}
