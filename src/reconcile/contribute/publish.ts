import { WopalError } from "../../common/errors.js";
import { plural, shellWord } from "../../common/text.js";
import type { PullRequestRoute } from "../../host/gh.js";
import { COMMON_TYPE, type Manifest, type Ontology } from "../../manifest/model.js";
import { authorOf, defaultMessage } from "../../ontology/author.js";
import { isAddition, isUnknownTo, type Objection, ownChanges } from "../../ontology/own-changes.js";
import { commitProposal, contributionBranch, type Proposal, propose } from "../../ontology/proposal.js";
import { type ChangeDraft, change, type Finding, notice } from "../../resources/finding.js";
import { changeId } from "../../resources/ids.js";
import { observeContents } from "../../resources/layer.js";
import {
  blockOn,
  conflictWith,
  fileLines,
  type Gift,
  type GiftPlan,
  type Giver,
  planOnly,
  stayingBehind,
  typeGiver,
} from "./giver.js";
import { planReview } from "./pull-request.js";

export interface Publication extends GiftPlan {
  /** The contribution's branch, if it holds or gets something that the source has yet to take. */
  branch?: string;
  route?: PullRequestRoute;
}

function requireSource({ source, name }: Ontology, manifest: Manifest): void {
  if (source.kind !== "builtin") return;
  throw new WopalError("NO_UPSTREAM", {
    place: manifest.placeOf("ontologies", name, "source"),
    cause: `${source.label} is part of wopal, and has no repository to contribute to`,
    next: "Make one with `wopal ontology create DIR`, and declare it as the source.",
  });
}

/** The source's branch for a layer: its pin, and its tip now. */
async function upstreamOf(
  { ontology: workshop, layer }: Giver,
  type: string,
): Promise<{ pin: string; upstream: string }> {
  const { head, branches } = await workshop.fetchSource();
  // A branch that a source has left behind for an archetype takes no more contributions.
  const published = workshop.types.get(type)?.archetype === undefined ? branches.get(layer.branch) : undefined;
  const upstream = layer.parent ? published : (head ?? branches.get(layer.branch));
  if (upstream && layer.pin) return { pin: layer.pin, upstream };
  const { name, source } = workshop.ontology;
  const promote = `wopal ontology promote ${shellWord(name)} --from ${shellWord(layer.branch)}`;
  throw new WopalError("NO_UPSTREAM", {
    place: workshop.placeOf("source"),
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
  { ontology, layer }: Giver,
  { start, tree }: Proposal,
  diffs: boolean,
): Promise<Partial<ChangeDraft>> {
  const before = await ontology.history.commit(start.tree, [], "Before the contribution");
  const details = fileLines(await ontology.store.changes(start.tree, tree));
  return { ...(await observeContents(ontology, { ...layer, before, tree }, diffs)), details };
}

/** The plan of `ontology contribute`. It changes nothing on this machine. */
export async function planPublication(
  manifest: Manifest,
  ontology: Ontology,
  type: string,
  gift: Gift,
): Promise<Publication> {
  requireSource(ontology, manifest);
  const giver = await typeGiver(manifest, ontology, type);
  const block = blockOn(giver);
  if (block) return planOnly(giver, [block]);
  const { ontology: workshop, layer } = giver;
  const { store, history, clone } = workshop;
  const { pin, upstream } = await upstreamOf(giver, type);
  const base = layer.parent && layer.branch;
  const theirs = `the source's ${base ?? "default branch"}`;
  const isUnpublished = await isUnknownTo(store, history.get(pin).tree, theirs);
  const mainFiles = await store.files(workshop.main.tree);
  const isMains: Objection = (change) =>
    isUnpublished(change) &&
    mainFiles.has(change.path) &&
    layer !== workshop.main &&
    `that comes from main, so promote it, then contribute with --type ${COMMON_TYPE}`;
  const own = await ownChanges(store, layer, gift, [await isAddition(store, layer), isMains, isUnpublished]);
  const notices = stayingBehind(giver, own);
  const nothing = (to: string): Finding => notice("nothing", `${layer.branch} has nothing new for ${to}`);
  if (own.chosen.length === 0) return planOnly(giver, [nothing(theirs), ...notices]);

  const author = await authorOf(workshop, layer);
  const branch = contributionBranch(base ? type : COMMON_TYPE, author);
  const remote = ontology.fork ?? ontology.source;
  const pushed = (await store.cache.fetch(remote, workshop.placeOf("fork"))).branches.get(branch);
  await history.load(pushed ? [upstream, pushed] : [upstream]);
  const proposal = await propose(workshop, { layer, pin, upstream, pushed, changes: own.chosen, filter: gift });
  if (proposal.conflicts.length > 0) {
    const [target, wayOut] = proposal.isOpen
      ? [branch, `Take that branch's version into ${layer.branch}`]
      : [theirs, `Take the update with \`wopal ontology update ${shellWord(ontology.name)}\``];
    return planOnly(giver, [conflictWith(target, giver, proposal.conflicts, wayOut), ...notices]);
  }

  const changes = await store.changes(proposal.start.tree, proposal.tree);
  if (changes.length === 0 && !proposal.isOpen) return planOnly(giver, [nothing(theirs), ...notices]);
  const message = gift.message ?? defaultMessage(changes.length > 0 ? changes : own.chosen);
  const push = changes.length > 0 ? changeId(giver.group.id, branch) : undefined;
  const { findings, ...review } = await planReview({ ontology, branch, base, message, push });
  if (!push) return { ...planOnly(giver, [nothing(branch), ...findings, ...notices]), ...review, branch };

  const commit = await commitProposal(workshop, author, proposal, layer, message);
  const { url, secretUrl: payload } = remote;
  const pushing = change({
    target: branch,
    action: pushed ? "update" : "create",
    summary: `pushes ${plural(changes.length, "file")} to ${remote.label}: ${message.split("\n")[0]}`,
    ...(await contentsOf(giver, proposal, gift.diffs)),
    steps: [{ kind: "push", repo: clone.path, cache: store.cache.path, url, payload, branch, commit }],
  });
  return { ...planOnly(giver, [pushing, ...findings, ...notices]), ...review, branch };
}
