import { messageOf, WopalError } from "../../common/errors.js";
import { hostedRepository } from "../../common/source.js";
import { plural, shellWord } from "../../common/text.js";
import { type ChangeDraft, change, changeId, notice, type PlanItem } from "../../core/plan.js";
import { comparePage, findPullRequest, isGitHub, type PullRequestRoute } from "../../git/github.js";
import { authorOf, defaultMessage } from "../../layers/author.js";
import { type ExclusionRule, isAddition, isUnknownTo, ownChanges } from "../../layers/own-changes.js";
import { commitProposal, contributionBranch, type Proposal, propose } from "../../layers/proposal.js";
import { COMMON_TYPE, type Manifest, type Ontology } from "../../manifest/model.js";
import { observeLayerContents } from "../../resources/layer.js";
import {
  blockOn,
  type ContributeOptions,
  conflictWith,
  fileLines,
  leftOutNotices,
  type SourceLayer,
} from "./source-layer.js";

/** A branch that is pushed, or that the plan pushes, and the source's branch that it is meant for. */
interface Submission {
  ontology: Ontology;
  branch: string;
  /** Absent for the default branch. */
  base?: string;
  message: string;
  /** The id of the change that pushes, if the plan has one. */
  push?: string;
}

interface PullRequestPlan {
  items: PlanItem[];
  /** What is left for the user to do. */
  next?: string;
  /** Where gh can be asked for the pull request. */
  route?: PullRequestRoute;
}

const KEY = "pull-request";

function routeOf({ ontology: { source, fork = source }, branch, base }: Submission): PullRequestRoute | undefined {
  const [into, from] = [hostedRepository(source.url), hostedRepository(fork.url)];
  if (!into || into.host !== from?.host || !isGitHub(into.host)) return undefined;
  const [owner = "", name] = from.path.split("/");
  const isFork = from.path.toLowerCase() !== into.path.toLowerCase();
  return { repository: `${into.host}/${into.path}`, base, owner, ...(isFork && { fork: name }), branch };
}

function byHand(reason: string, next: string): PullRequestPlan {
  return { items: [notice(KEY, `wopal cannot open the pull request: ${reason}`, next)], next };
}

/** Opens a pull request for a branch that has none. Where gh cannot, the user is told how. */
async function planPullRequest(submission: Submission): Promise<PullRequestPlan> {
  const { ontology, branch, base = "the default branch", message, push } = submission;
  const route = routeOf(submission);
  if (!route) {
    const next = `Ask for ${branch} of ${(ontology.fork ?? ontology.source).label} to be merged into ${base} of ${ontology.source.label}.`;
    return byHand("gh works only within GitHub", next);
  }
  const found = await findPullRequest(route).catch(messageOf);
  if (typeof found === "string") return byHand(found, `Open the pull request at ${comparePage(route)}`);
  if (found?.state === "OPEN") return { items: [notice(KEY, `the pull request is open: ${found.url}`)], route };
  // One that was turned down is not opened again with nothing new in it.
  if (found?.state === "CLOSED" && !push) return { items: [notice(KEY, `the pull request was closed: ${found.url}`)] };

  const [title = "", ...body] = message.split("\n");
  const opened = change({
    key: KEY,
    target: "pull request",
    action: "create",
    summary: `into ${base} of ${ontology.source.label}: ${title}`,
    dependsOn: push ? [push] : [],
    steps: [{ kind: "pull-request", ...route, title, body: body.join("\n").trim() }],
  });
  return { items: [opened], route };
}

export interface Push extends PullRequestPlan {
  /** The contribution's branch, if it holds or gets something that the source has yet to take. */
  branch?: string;
}

export function requireSource({ source, name }: Ontology, manifest: Manifest): void {
  if (source.kind !== "builtin") return;
  throw new WopalError("NO_UPSTREAM", {
    place: manifest.placeOf("ontologies", name, "source"),
    cause: `${source.label} is part of wopal, and has no repository to contribute to`,
    next: "Make one with `wopal ontology create DIR`, and declare it as the source.",
  });
}

/** The source's branch for a layer: its pin, and its tip now. */
async function upstreamOf(
  { ontology: planned, layer }: SourceLayer,
  type: string,
): Promise<{ pin: string; upstream: string }> {
  const { head, branches } = await planned.fetchSource();
  // A branch that a source has left behind for an archetype takes no more contributions.
  const published = planned.types.get(type)?.archetype === undefined ? branches.get(layer.branch) : undefined;
  const upstream = layer.parent ? published : (head ?? branches.get(layer.branch));
  if (upstream && layer.pin) return { pin: layer.pin, upstream };
  const { name, source } = planned.ontology;
  const promote = `wopal ontology promote ${shellWord(name)} --from ${shellWord(layer.branch)}`;
  throw new WopalError("NO_UPSTREAM", {
    place: planned.placeOf("source"),
    cause: upstream
      ? `${layer.branch} of ${source.label} is newer than the lock`
      : `${source.label} does not publish ${layer.branch}`,
    next: upstream
      ? `Run \`wopal ontology update ${shellWord(name)}\` first.`
      : `Move the changes into main with \`${promote}\`, then contribute with --type ${COMMON_TYPE}.`,
  });
}

/** What the new commit holds, in a person's terms. */
async function contentsOf(
  { ontology, layer }: SourceLayer,
  { start, tree }: Proposal,
  diffs: boolean,
): Promise<Partial<ChangeDraft>> {
  const before = await ontology.history.commit(start.tree, [], "Before the contribution");
  const details = fileLines(await ontology.store.changes(start.tree, tree));
  return { ...(await observeLayerContents(ontology, { ...layer, before, tree }, diffs)), details };
}

/** What sends a layer's own changes to the source. None of it changes this machine. */
export async function planPush(from: SourceLayer, type: string, options: ContributeOptions): Promise<Push> {
  const block = blockOn(from);
  if (block) return { items: [block] };
  const { ontology: planned, layer } = from;
  const { ontology, store, history, clone } = planned;
  const { pin, upstream } = await upstreamOf(from, type);
  const base = layer.parent && layer.branch;
  const theirs = `the source's ${base ?? "default branch"}`;
  const isUnpublished = await isUnknownTo(store, history.get(pin).tree, theirs);
  const mainFiles = await store.files(planned.main.tree);
  const isMains: ExclusionRule = (change) =>
    isUnpublished(change) &&
    mainFiles.has(change.path) &&
    layer !== planned.main &&
    `that comes from main, so promote it, then contribute with --type ${COMMON_TYPE}`;
  const own = await ownChanges(store, layer, options, [await isAddition(store, layer), isMains, isUnpublished]);
  const notices = leftOutNotices(from, own);
  const nothing = (to: string): PlanItem => notice("nothing", `${layer.branch} has nothing new for ${to}`);
  if (own.chosen.length === 0) return { items: [nothing(theirs), ...notices] };

  const author = await authorOf(planned, layer);
  const branch = contributionBranch(base ? type : COMMON_TYPE, author);
  const remote = ontology.fork ?? ontology.source;
  const refs = await store.cache.fetch(remote, planned.placeOf("fork"), (name) => name === branch);
  const pushed = refs.branches.get(branch);
  await history.load(pushed ? [upstream, pushed] : [upstream]);
  const proposal = await propose(planned, { layer, pin, upstream, pushed, changes: own.chosen, filter: options });
  if (proposal.conflicts.length > 0) {
    const [target, wayOut] = proposal.isOpen
      ? [branch, `Take that branch's version into ${layer.branch}`]
      : [theirs, `Take the update with \`wopal ontology update ${shellWord(ontology.name)}\``];
    return { items: [conflictWith(target, from, proposal.conflicts, wayOut), ...notices] };
  }

  const changes = await store.changes(proposal.start.tree, proposal.tree);
  if (changes.length === 0 && !proposal.isOpen) return { items: [nothing(theirs), ...notices] };
  const message = options.message ?? defaultMessage(changes.length > 0 ? changes : own.chosen);
  const push = changes.length > 0 ? changeId(from.group.id, branch) : undefined;
  const { items, ...pullRequest } = await planPullRequest({ ontology, branch, base, message, push });
  if (!push) return { items: [nothing(branch), ...items, ...notices], ...pullRequest, branch };

  const commit = await commitProposal(planned, author, proposal, layer, message);
  const { url, secretUrl: payload } = remote;
  const pushing = change({
    target: branch,
    action: pushed ? "update" : "create",
    summary: `pushes ${plural(changes.length, "file")} to ${remote.label}: ${message.split("\n")[0]}`,
    ...(await contentsOf(from, proposal, options.diffs)),
    steps: [{ kind: "push", repo: clone.path, cache: store.cache.path, url, payload, branch, commit }],
  });
  return { items: [pushing, ...items, ...notices], ...pullRequest, branch };
}
