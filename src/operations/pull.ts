import { dirname, join } from "node:path";
import { WopalError } from "../common/errors.js";
import { listed, plural, shellWord, shortId } from "../common/text.js";
import { assemble, change } from "../core/plan.js";
import { put, putFile } from "../core/steps/files.js";
import type { Entry, Plan, PullStep, PutStep } from "../generated/plan.js";
import { collision } from "../git/collision.js";
import { isAncestor, oneLineLog, passesSignatureCheck } from "../git/commits.js";
import { indexOf } from "../git/contents.js";
import { requireIndexUnlocked } from "../git/locks.js";
import type { Upstream } from "../git/remotes.js";
import { fetchUpstream, upstreamOf } from "../git/remotes.js";
import { gitFailure } from "../git/run.js";
import { type WorktreeStatus, worktreeStatus } from "../git/status.js";
import type { TreeChange, Version } from "../git/trees.js";
import {
  changesBetween,
  changesIn,
  checkedOutContent,
  EXECUTABLE_MODE,
  isPlainFile,
  SUBMODULE_MODE,
} from "../git/trees.js";
import { ABSENT, fileEntry, readEntry, sameEntry } from "../host/files.js";
import { displayPath, pathIn, repositoryOf } from "../host/paths.js";
import { askWopal } from "../host/programs.js";
import type { ManifestFlags } from "../manifest/flags.js";
import { givenHome, presumedHome } from "../manifest/flags.js";
import { lockPathOf } from "../manifest/lock.js";
import type { ManifestPlace } from "../manifest/model.js";
import { manifestGroup } from "../planner/sections.js";

const MOST_COMMITS_SHOWN = 10;

interface Pull {
  step: PullStep;
  /** They take back the uncommitted versions that the remote has too, so that git can fast-forward. */
  resets: PutStep[];
}

/** A checked-out branch, and the tip of the remote branch that it follows. */
export interface Fetched {
  status: WorktreeStatus;
  branch: string;
  head: string;
  upstream: Upstream;
  tip: string;
}

/** A git command in `next` is made to name this repository. */
export function repositoryError(code: string, root: string, cause: string, next: string): WopalError {
  const inRepository = next.replaceAll("`git ", () => `\`git -C ${shellWord(root)} `);
  return new WopalError(code, { place: displayPath(root), cause, next: inRepository });
}

function pullError(code: string, root: string, cause: string, next: string): WopalError {
  return repositoryError(code, root, `cannot pull: ${cause}`, next);
}

function dirtyError(root: string, cause: string): WopalError {
  return pullError("PULL_DIRTY", root, cause, "Commit that work or take it back: see `git status`.");
}

/** Edits to other files stay as they are: a memory folder in the repository nearly always has some. */
function requireCleanManifest({ path: root, edited }: WorktreeStatus, manifest: string, pull?: Pull): void {
  const declaration = [manifest, lockPathOf(manifest)]
    .map((path) => pathIn(root, path))
    .filter((path) => edited.includes(path) && !pull?.step.unstage?.includes(path));
  if (declaration.length > 0) throw dirtyError(root, `there are uncommitted edits to ${listed(declaration)}`);
}

async function fetchTip(root: string, upstream: Upstream): Promise<string> {
  try {
    const tip = await fetchUpstream(root, upstream);
    if (tip) return tip;
    const cause = `${upstream.remote} has no ${upstream.ref}`;
    throw pullError("PULL_FAILED", root, cause, "Push it, or switch to another branch.");
  } catch (error) {
    const next = "Check your network and your access: `git fetch` must work, for a job without a question.";
    throw pullError("SOURCE_UNREACHABLE", root, gitFailure(error), next);
  }
}

/** The step's merge ignores `merge.verifySignatures`, since wopal's own commits are not signed. */
export async function requireSignature(root: string, commit: string): Promise<void> {
  if (await passesSignatureCheck(root, commit)) return;
  const cause = `merge.verifySignatures is on, and ${shortId(commit)} has no trusted signature`;
  throw pullError("PULL_FAILED", root, cause, `See \`git show --show-signature ${commit}\`.`);
}

/** Fetches the remote branch that a repository's checked-out branch follows. No ref moves. */
export async function fetchFollowed(root: string): Promise<Fetched> {
  const status = await worktreeStatus(root);
  const { branch, commit: head, operation, unmerged } = status;
  if (operation) throw dirtyError(root, `a ${operation} is under way`);
  if (unmerged.length > 0) throw dirtyError(root, `there are conflicts in ${listed(unmerged)}`);
  if (!branch || !head) throw pullError("PULL_FAILED", root, "it is on no branch with a commit", "See `git status`.");
  const upstream = await upstreamOf(root, branch);
  if (!upstream) {
    const next = `Give it one with \`git push --set-upstream origin ${shellWord(branch)}\`.`;
    throw pullError("PULL_FAILED", root, `${branch} follows no remote branch`, next);
  }
  return { status, branch, head, upstream, tip: await fetchTip(root, upstream) };
}

/** The step that gives a file its committed version again, or removes it if it has none. */
export async function resetFile(root: string, path: string, present: Entry, committed?: Version): Promise<PutStep> {
  if (!committed) return put(join(root, path), present, ABSENT);
  const mode = committed.mode === EXECUTABLE_MODE ? 0o755 : undefined;
  return putFile(join(root, path), present, await checkedOutContent(root, path, committed), mode);
}

/** Whether a commit of the pull has this file as it is here, on disk and in the index. Taking it back then loses nothing. */
async function remoteHas({ status, head, tip }: Fetched, { path, before }: TreeChange): Promise<boolean> {
  const root = status.path;
  if (before && !isPlainFile(before)) return false;
  const versions = (await changesIn(root, `${head}..${tip}`, [path])).filter((change) => change.path === path);
  const staged = (await indexOf(status)).get(path);
  if (staged !== before?.id && !versions.some(({ after }) => after?.id === staged)) return false;
  const present = readEntry(join(root, path));
  for (const { after } of versions.filter((version) => version.after?.mode !== SUBMODULE_MODE))
    if (sameEntry(present, after ? fileEntry(await checkedOutContent(root, path, after)) : ABSENT)) return true;
  return false;
}

function overwriteError(root: string, files: string[], areUntracked: boolean): WopalError {
  const cause = `it would overwrite your ${listed(files)}`;
  // `git status` does not show an ignored file, and git would refuse to commit it.
  const next = areUntracked
    ? "Git does not track that here: move it away, pull, and then merge it back."
    : "Commit that work or take it back: see `git status`.";
  const isMarkdown = files.some((file) => file.endsWith(".md"));
  return pullError("PULL_DIRTY", root, cause, `${next}${isMarkdown ? " If it is memory, run `wopal sync`." : ""}`);
}

/**
 * Plans a fast-forward to `after`, which contains the remote's tip. The caller takes back the edits to the files in
 * `taken`. Other work that is in the way throws, unless the remote has it too, as when two machines wrote the same lock.
 */
export async function planFastForward(fetched: Fetched, after = fetched.tip, taken: string[] = []): Promise<Pull> {
  const { status, branch, head, upstream } = fetched;
  const root = status.path;
  const unstage = [...taken];
  const resets: PutStep[] = [];
  const changes = await changesBetween(root, head, after);
  for (;;) {
    const left = changes.filter(({ path }) => !unstage.includes(path));
    const blocker = await collision(status, left);
    if (!blocker || !("files" in blocker)) break;
    const own: string[] = [];
    for (const file of blocker.files) {
      const change = left.find(({ path }) => path === file);
      if (change && (await remoteHas(fetched, change)))
        resets.push(await resetFile(root, file, readEntry(join(root, file)), change.before));
      else own.push(file);
    }
    if (own.length > 0) throw overwriteError(root, own, blocker.kind === "in-the-way");
    unstage.push(...blocker.files);
  }
  // Else the resets would run, and the fast-forward that gives their content back would not.
  if (unstage.length > 0) requireIndexUnlocked(root);
  const step: PullStep = { kind: "pull", worktree: root, branch, before: head, after, upstream: upstream.tracking };
  return { step: unstage.length > 0 ? { ...step, unstage } : step, resets };
}

/** What brings the manifest's repository up to its remote, if it is behind. The manifest is not loaded. */
export async function findPull(manifest: string): Promise<Pull | undefined> {
  const root = repositoryOf(manifest);
  if (!root) {
    const next = "Keep the manifest in a git repository, or leave out --pull.";
    throw pullError("PULL_FAILED", dirname(manifest), "this folder is in no git repository", next);
  }
  const fetched = await fetchFollowed(root);
  const { status, branch, head, tip } = fetched;
  if (await isAncestor(root, tip, head)) return void requireCleanManifest(status, manifest);
  if (!(await isAncestor(root, head, tip))) {
    const next =
      "If your commits are memory, run `wopal sync`. Else join them with `git pull --rebase --autostash`, and push.";
    throw pullError("PULL_DIVERGED", root, `${branch} and its remote branch have diverged`, next);
  }
  await requireSignature(root, tip);
  const pull = await planFastForward(fetched);
  requireCleanManifest(status, manifest, pull);
  return pull;
}

export async function pullPlan({ path, home }: ManifestPlace, { step, resets }: Pull): Promise<Plan> {
  const { worktree, branch, before, after } = step;
  const commits = await oneLineLog(worktree, before, after);
  const group = manifestGroup(worktree);
  const pulled = change({
    key: "pull",
    target: branch,
    action: "update",
    summary: `${shortId(before)} → ${shortId(after)}   pull ${plural(commits.length, "commit")}, then plan again`,
    details: commits.slice(0, MOST_COMMITS_SHOWN),
    steps: [...resets, step],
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
