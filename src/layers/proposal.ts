import type { Author } from "../git/commits.js";
import { cherryPick, type Merge, predictMerge } from "../git/merge.js";
import { sameVersion, type TreeChange, type Version, versionsIn } from "../git/trees.js";
import { digestOf } from "../host/files.js";
import { commitAs } from "./author.js";
import type { OntologyContext } from "./context.js";
import type { Layer } from "./layer.js";
import { type FileFilter, passes } from "./own-changes.js";

/** A layer's own changes, and the two branches between which they go. */
interface ProposalRequest {
  layer: Layer;
  pin: string;
  changes: TreeChange[];
  filter: FileFilter;
  /** The tip of the source's branch. */
  upstream: string;
  /** The tip of the contribution's branch, if it was pushed before. */
  pushed?: string;
}

/** What the contribution's branch should contain. */
export interface Proposal {
  /** The tree that the new commit changes, and its commit; or two commits, of which it is the merge. */
  start: { tree: string; parents: string[] };
  tree: string;
  /** The branch has an earlier contribution that the source has not merged. */
  isOpen: boolean;
  conflicts: string[];
}

/** One name for each layer and person, so that a second run finds the branch, and a colleague's run does not. */
export function contributionBranch(type: string, { name }: Author): string {
  const words = name.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [digestOf(name).slice(0, 8)];
  return `contribute/${[type, ...words].join("-")}`;
}

/** What a branch changes since it diverged from the source. */
async function pendingOn({ store, history }: OntologyContext, pushed: string, upstream: string): Promise<TreeChange[]> {
  const fork = await store.mergeBase(pushed, upstream);
  return store.changes(history.get(fork ?? upstream).tree, history.get(pushed).tree);
}

/** Whether the source has a branch's changes: merged, squashed or rebased, and perhaps edited since. */
async function isMerged(context: OntologyContext, pushed: string, upstream: string): Promise<boolean> {
  const { store, history } = context;
  const upstreamHad = versionsIn(await store.changesIn(`${pushed}..${upstream}`));
  if ((await pendingOn(context, pushed, upstream)).every(({ path, after }) => upstreamHad(path, after))) return true;
  const { tree, conflicts } = await predictMerge(store, history, pushed, upstream);
  return conflicts.length === 0 && tree === history.get(upstream).tree;
}

interface BranchRecord {
  /** The layer's version of each file when it was last sent: the base on which later edits are merged. */
  sent: Map<string, Version | undefined>;
  /** Files that other people's commits changed. */
  changedByOthers: Set<string>;
}

async function readBranchRecord(
  { store, history }: OntologyContext,
  pushed: string,
  upstream: string,
): Promise<BranchRecord> {
  const empty = (): BranchRecord => ({ sent: new Map(), changedByOthers: new Set() });
  let record = empty();
  const commits = history.since(upstream, pushed).sort((a, b) => a.generation - b.generation);
  for (const { tree, parents, trailers } of commits) {
    // The source had merged all that came before such a merge.
    if (parents[1] && history.get(parents[1]).tree === tree) record = empty();
    if (!parents[0] || parents[1]) continue;
    // A commit from another machine names a tree that this one may lack.
    const from = /^[0-9a-f]{40}$/.test(trailers.From ?? "") ? await store.read(trailers.From as string) : undefined;
    const files = from?.type === "tree" ? await store.files(from.id) : undefined;
    for (const { path } of await store.changes(history.get(parents[0]).tree, tree)) {
      if (files) record.sent.set(path, files.get(path));
      else record.changedByOthers.add(path);
    }
  }
  return record;
}

/** Merges the source into the branch. Files that conflict take the source's version, and are sent afresh. */
async function catchUp({ store, history }: OntologyContext, pushed: string, upstream: string): Promise<Merge> {
  const merge = await predictMerge(store, history, pushed, upstream);
  const files = await store.files(history.get(upstream).tree);
  const edits = new Map(merge.conflicts.map((path) => [path, files.get(path)]));
  return { ...merge, tree: await store.editTree(merge.tree, edits) };
}

/** Adds to an open contribution what the layer changed since it was sent, and takes out what the layer dropped. */
async function extend(context: OntologyContext, request: ProposalRequest, pushed: string): Promise<Proposal> {
  const { store, history } = context;
  const { layer, pin, upstream, filter } = request;
  const { sent, changedByOthers } = await readBranchRecord(context, pushed, upstream);

  // After an update, the layer's changes are made against files that the branch does not have yet.
  const isBehind = !history.contains(pushed, pin) && !history.contains(pushed, upstream);
  const caughtUp = isBehind ? await catchUp(context, pushed, upstream) : undefined;
  const start = { tree: caughtUp?.tree ?? history.get(pushed).tree, parents: caughtUp ? [pushed, upstream] : [pushed] };
  const conflicting = caughtUp?.conflicts.filter((path) => changedByOthers.has(path)) ?? [];
  if (conflicting.length > 0) return { start, tree: start.tree, isOpen: true, conflicts: conflicting };

  const pending = await (caughtUp
    ? store.changes(history.get(upstream).tree, start.tree)
    : pendingOn(context, pushed, upstream));
  const own = new Set((await store.changes(layer.baseline.tree, layer.tree)).map(({ path }) => path));
  const dropped = pending
    .filter(({ path }) => sent.has(path) && !own.has(path) && !changedByOthers.has(path) && passes(filter, path))
    .map(({ path, before, after }): TreeChange => ({ path, before: after, after: before }));
  // A file that a maintainer took out again stays out.
  const stillSent = new Set([...pending.map(({ path }) => path), ...changedByOthers].filter((path) => sent.has(path)));
  const edited = request.changes
    .map((change) => (stillSent.has(change.path) ? { ...change, before: sent.get(change.path) } : change))
    .filter(({ before, after }) => !sameVersion(before, after));
  const { tree, conflicts } = await cherryPick(context, layer.baseline.tree, [...edited, ...dropped], start.tree);
  return { start, tree, isOpen: true, conflicts };
}

/** Works out the next state of a contribution's branch. It always descends from the last, so no push is forced. */
export async function propose(context: OntologyContext, request: ProposalRequest): Promise<Proposal> {
  const { store, history } = context;
  const { layer, pin, upstream, pushed } = request;
  // A version that the source has had since the pin was contributed already, whatever became of it there.
  const upstreamHad = versionsIn(await store.changesIn(`${pin}..${upstream}`));
  const changes = request.changes.filter(({ path, after }) => !upstreamHad(path, after));
  if (pushed && !(await isMerged(context, pushed, upstream))) return extend(context, { ...request, changes }, pushed);

  const parents = pushed && !history.contains(upstream, pushed) ? [pushed, upstream] : [upstream];
  const start = { tree: history.get(upstream).tree, parents };
  const { tree, conflicts } = await cherryPick(context, layer.baseline.tree, changes, start.tree);
  return { start, tree, isOpen: false, conflicts };
}

/** Commits a proposal. Its `Wopal-From` trailer names the layer's tree, by which the next run knows what was sent. */
export async function commitProposal(
  context: OntologyContext,
  author: Author,
  { start, tree }: Proposal,
  layer: Layer,
  message: string,
): Promise<string> {
  const parents =
    start.parents.length > 1
      ? [await commitAs(context, author, start.tree, start.parents, `Catch up with ${layer.branch}`)]
      : start.parents;
  return commitAs(
    context,
    author,
    tree,
    parents,
    await context.store.withTrailer(message, `Wopal-From: ${layer.tree}`),
  );
}
