import { basename, join } from "node:path";
import { WopalError } from "../../common/errors.js";
import { listed, plural, shellWord } from "../../common/text.js";
import { fileDiff } from "../../core/diff.js";
import { assemble, blocked, change, type GroupDraft, notice, type PlanItem } from "../../core/plan.js";
import { changedSincePlan } from "../../core/steps/step.js";
import type { FileDiff, Plan, Step } from "../../generated/plan.js";
import { commitOf, isAncestor, mergeBase, oneLineLog, passesSignatureCheck } from "../../git/commits.js";
import { canAdd } from "../../git/ignored.js";
import { commitTree, editedTree } from "../../git/partial-commit.js";
import { changesBetween, type TreeChange } from "../../git/trees.js";
import { commitsOutside, pushAddress } from "../../git/upstream.js";
import { homeLayout } from "../../home/layout.js";
import { exists, readEntry, sameEntry } from "../../host/files.js";
import { displayPath, isWithin } from "../../host/paths.js";
import type { Manifest } from "../../manifest/model.js";
import { parseEntries } from "../../memory/entries.js";
import { withMemoryLock } from "../../memory/lock.js";
import { type Fetched, fetchFollowed, planFastForward, repositoryError, requireSignature } from "../pull.js";
import { clashError, contentOf, type MergedFiles, mergeFiles, newSecrets, type Sides } from "./files.js";
import {
  isMemory,
  type MemoryRepository,
  memoryFolders,
  memoryRepositories,
  missingConfirmation,
  repositoryHolding,
} from "./repositories.js";

export interface SyncOptions {
  allowSecrets?: boolean;
  confirmedOnly?: boolean;
  memoryOnly?: boolean;
}

/** The key of the one change that a repository gets. */
const SYNC = "sync";

/** Throws unless all that a push of this branch would publish is memory. */
async function sidesOf(manifest: Manifest, repository: MemoryRepository, fetched: Fetched): Promise<Sides> {
  const { root, folders } = repository;
  const { branch, head, tip, upstream } = fetched;
  const base = await mergeBase(root, head, tip);
  const lastFetched = await commitOf(root, upstream.tracking);
  const published = lastFetched && (await mergeBase(root, head, lastFetched));
  // Someone may have rewritten it to remove a secret, which a merge would bring back.
  if (!base || (published && !(await isAncestor(root, published, tip)))) {
    const cause = `the remote no longer has the history of ${branch}`;
    throw repositoryError(
      "PULL_DIVERGED",
      root,
      cause,
      "Follow it with `git pull --rebase --autostash`, then sync again.",
    );
  }
  const others = await commitsOutside(root, `${tip}..${head}`, folders);
  const outside = (await changesBetween(root, base, head)).filter(({ path }) => !isMemory(repository, path));
  if (others.length + outside.length > 0) {
    const cause = `${branch} has unpushed commits that change more than memory: ${listed(await oneLineLog(root, tip, head))}`;
    const next = "Push them yourself, after `git pull --rebase --autostash` if the remote has moved. Then sync again.";
    throw repositoryError("SYNC_UNPUSHED", root, cause, next);
  }
  return { ...repository, head, tip, base, scratch: homeLayout.cache(manifest.home) };
}

/** A folder that is gone is an accident, which must not empty the memory of every other machine. */
function requireFolders({ root, folders }: Sides, { resets }: MergedFiles): void {
  const deleted = [...resets.keys()];
  const gone = folders.find((name) => !exists(join(root, name)) && deleted.some((path) => path.startsWith(`${name}/`)));
  if (gone === undefined) return;
  const next = `Bring it back with \`git checkout HEAD -- ${shellWord(gone)}\`. To forget all of it, delete only its files.`;
  throw repositoryError("SYNC_CONFLICT", root, `the memory folder ${gone} is gone`, next);
}

/** The commit that both sides move to. It contains both, so neither the push nor the checkout needs force. */
async function mergedCommit({ root, scratch, head, tip, base }: Sides, outgoing: TreeChange[]): Promise<string> {
  if (outgoing.length === 0 && base === head) return tip;
  const edits = new Map(outgoing.map(({ path, after }) => [path, after]));
  const tree = await editedTree(root, scratch, tip, edits);
  // Git lets a file replace a folder of the same name, and the reverse.
  const replaced = (await changesBetween(root, tip, tree)).filter(({ path }) => !edits.has(path));
  if (replaced.length > 0)
    throw clashError(
      root,
      replaced.map(({ path }) => path),
    );
  if (base === tip && (await changesBetween(root, head, tree)).length === 0) return head;
  const parents = base === head ? [tip] : base === tip ? [head] : [tip, head];
  return commitTree(root, tree, parents, "Sync memory");
}

/** A line and a diff for each file that changes, such as `send MEMORY.md: 2 entries added`. */
async function describe(root: string, verb: string, changes: TreeChange[]): Promise<[string, FileDiff][]> {
  const described = changes.map(async ({ path, before, after }): Promise<[string, FileDiff]> => {
    const [old, now] = await Promise.all([before, after].map((version) => contentOf(root, path, version)));
    const [was = [], is = []] = [old, now].map((text) =>
      parseEntries(path, text?.toString() ?? "").map(({ id }) => id),
    );
    const [added, removed] = [is.filter((id) => !was.includes(id)), was.filter((id) => !is.includes(id))];
    const counts = [
      added.length > 0 && `${plural(added.length, "entry", "entries")} added`,
      removed.length > 0 && `${plural(removed.length, "entry", "entries")} removed`,
      !after && "file deleted",
    ].filter(Boolean);
    return [`${verb} ${path}${counts.length > 0 ? `: ${counts.join(", ")}` : ""}`, fileDiff(path, old, now)];
  });
  return Promise.all(described);
}

async function planRepository(
  manifest: Manifest,
  repository: MemoryRepository,
  options: SyncOptions & { diffs?: boolean },
): Promise<PlanItem[]> {
  const { root, folders } = repository;
  if (folders.some((folder) => isWithin(join(root, folder), manifest.path)))
    throw repositoryError(
      "SYNC_CONFLICT",
      root,
      "a memory folder holds the manifest",
      "Give `memory` a folder of its own.",
    );
  if (!(await commitOf(root, "HEAD"))) {
    const next =
      "If its remote has one, run `git pull`. Else `git commit --allow-empty -m Start` and `git push --set-upstream origin HEAD`.";
    throw repositoryError("PULL_FAILED", root, "it has no commit to start from", next);
  }
  const fetched = await fetchFollowed(root);
  const { head, tip, upstream } = fetched;
  const url = await pushAddress(root, upstream.remote);
  const branch = upstream.ref.replace("refs/heads/", "");
  const confirmation = missingConfirmation(manifest.home, root, url, upstream);
  if (confirmation && options.confirmedOnly)
    return [
      notice("unconfirmed", `nobody has confirmed ${branch} of ${url} for this memory`, "Run `wopal sync` once."),
    ];

  const sides = await sidesOf(manifest, repository, fetched);
  if (sides.base !== tip) await requireSignature(root, tip);
  const pulled = await changesBetween(root, sides.base, tip);
  const incoming = pulled.filter(({ path }) => isMemory(repository, path));
  const others = await commitsOutside(root, `${head}..${tip}`, folders);
  // A merge that keeps the older side's file changes it, and yet equals one of its parents.
  if (others.length === 0 && incoming.length < pulled.length) others.push(tip);
  if (others.length > 0 && options.memoryOnly) {
    const cause = `the remote has ${plural(others.length, "commit")} with more than memory`;
    throw repositoryError("SYNC_BEHIND", root, cause, "Run `wopal sync` by hand, which pulls that too.");
  }
  const merged = await mergeFiles(sides);
  const { outgoing, resets, leftOut } = merged;
  requireFolders(sides, merged);
  const secrets = options.allowSecrets ? [] : await newSecrets(sides, merged);
  if (secrets.length > 0) {
    const next = "Take it out, then sync again. If it is no secret, run `wopal sync --allow-secrets`.";
    throw repositoryError("SYNC_SECRET", root, `memory seems to hold a secret: ${listed(secrets, 10)}`, next);
  }
  const commit = await mergedCommit(sides, outgoing);
  const pushes = commit !== tip;
  if (pushes && !(await passesSignatureCheck(root, commit))) {
    const cause = "merge.verifySignatures is on, so no machine would pull a commit without a trusted signature";
    throw repositoryError(
      "SYNC_UNSIGNED",
      root,
      cause,
      "Set up signing, and turn it on: `git config commit.gpgSign true`.",
    );
  }

  // The push comes first: if it fails nothing has changed, and after it the remote has all that the resets take back.
  const steps: Step[] = [];
  if (pushes) steps.push({ kind: "push", repo: root, cache: root, remote: upstream.remote, url, branch, commit });
  if (pushes || commit !== head) {
    const pull = await planFastForward(fetched, commit, [...resets.keys()]);
    steps.push(...resets.values(), ...pull.resets, pull.step);
  }
  const confirms = confirmation && (pushes || manifest.drift?.sync);
  if (confirms) steps.push(confirmation);

  const notices = leftOut.map((path) => notice(path, `${path} is not a plain file, and is not synced`));
  if (steps.length === 0) return notices;
  const files = [...(await describe(root, "send", outgoing)), ...(await describe(root, "receive", incoming))];
  const details = [
    ...files.map(([line]) => line),
    ...(others.length > 0 ? [`pull ${plural(others.length, "commit")} with more than memory`] : []),
    ...(confirms
      ? ["whoever can read that remote can read this memory; with `drift.sync`, the job may push there"]
      : []),
  ];
  const summary = `${pushes ? "push memory to" : commit === head ? "confirm" : "pull from"} ${url}`;
  const diffs = options.diffs ? files.map(([, diff]) => diff) : undefined;
  return [change({ key: SYNC, target: branch, action: "update", summary, details, diffs, steps }), ...notices];
}

async function ignoredFolders({ root, folders }: MemoryRepository): Promise<PlanItem[]> {
  const notices = folders.filter(Boolean).map(async (folder) => {
    const summary = `git ignores ${folder}, so its new files are not synced`;
    return (await canAdd(root, [`${folder}/MEMORY.md`])) ? [] : notice(folder, summary, "Take it out of .gitignore.");
  });
  return (await Promise.all(notices)).flat();
}

function groupOf(folder: string, items: PlanItem[]): GroupDraft {
  const detail = displayPath(folder);
  return { group: { id: `memory:${detail}`, kind: "memory", name: basename(folder), detail }, items };
}

/** One change for each repository. One that cannot be synced is blocked, the others go ahead, and `error` is the first cause. */
export async function planSync(
  manifest: Manifest,
  options: SyncOptions & { diffs?: boolean },
): Promise<{ plan: Plan; error?: WopalError }> {
  const groups: GroupDraft[] = [];
  let error: WopalError | undefined;
  for (const repository of memoryRepositories(manifest)) {
    const items = await planRepository(manifest, repository, options).catch((failure: unknown) => {
      if (!(failure instanceof WopalError)) throw failure;
      error ??= failure;
      return [blocked("memory", failure.problems[0]?.cause ?? "", failure.suggestion, SYNC)];
    });
    groups.push(groupOf(repository.root, [...items, ...(await ignoredFolders(repository))]));
  }
  const next = "Move it into one that has a remote, and name the new place in `memory`.";
  for (const folder of memoryFolders(manifest).filter((path) => !repositoryHolding(path)))
    groups.push(
      groupOf(folder, [notice("repository", "this folder is in no git repository, and is not synced", next)]),
    );
  return { plan: assemble({ manifest: manifest.path, home: manifest.home, scope: {} }, groups).plan, error };
}

/** Runs a plan while no agent writes memory, unless one has since the plan was made. */
export function withMemoryUnchanged<T>(manifest: Manifest, { changes }: Plan, apply: () => Promise<T>): Promise<T> {
  const checked = (): Promise<T> => {
    for (const step of changes.flatMap(({ steps }) => steps))
      if (step.kind === "put" && !sameEntry(readEntry(step.path), step.before)) throw changedSincePlan(step.path);
    return apply();
  };
  const locked = ([folder, ...rest]: string[]): Promise<T> =>
    folder === undefined ? checked() : withMemoryLock(manifest.home, folder, () => locked(rest));
  return locked(memoryFolders(manifest));
}
