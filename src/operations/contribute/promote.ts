import { hasCode, WopalError } from "../../common/errors.js";
import { listed, plural } from "../../common/text.js";
import type { AssembledPlan } from "../../core/plan.js";
import { change, notice, type PlanItem } from "../../core/plan.js";
import { cherryPick } from "../../git/merge.js";
import { coveredBy } from "../../git/sparse.js";
import type { TreeChange } from "../../git/trees.js";
import { authorOf, commitAs, defaultMessage } from "../../layers/author.js";
import { chainOf, type Layer } from "../../layers/layer.js";
import { type ExclusionRule, isAddition, isUnknownTo, ownChanges } from "../../layers/own-changes.js";
import type { Manifest, Ontology, Space } from "../../manifest/model.js";
import { makePlan } from "../../planner/plan.js";
import { ontologyGroup, type Section } from "../../planner/sections.js";
import { groupIds } from "../../resources/ids.js";
import {
  blockOn,
  type ContributeOptions,
  conflictWith,
  fileLines,
  leftOutNotices,
  plannedTip,
  planOnly,
  type SourceLayer,
  spaceSourceLayer,
  typeSourceLayer,
  withNotices,
} from "./source-layer.js";

/** A published type that has its own version of a file does not take main's, so there the change stays an own one. */
async function stillOwn(sections: Section[], from: SourceLayer, given: TreeChange[]): Promise<PlanItem[]> {
  const { ontology, space } = sections.find(({ group }) => group.id === from.group.id) ?? {};
  const layer =
    space?.layer ?? [...(ontology?.layers.values() ?? [])].find(({ branch }) => branch === from.layer.branch);
  if (!layer || layer.blocker) return [];
  const own = new Set((await from.ontology.store.changes(layer.baseline.tree, layer.tree)).map(({ path }) => path));
  const kept = given.map(({ path }) => path).filter((path) => own.has(path));
  const summary = `${layer.branch} keeps its change to ${listed(kept, 10)} too, as its published version hides main's`;
  return kept.length > 0 ? [notice("kept", summary)] : [];
}

/** A space checks out its own files whatever its archetype lists, and that ends when they are no longer its own. */
function unlisted(sections: Section[], from: SourceLayer, given: TreeChange[]): PlanItem[] {
  const added = given.filter(({ before }) => !before).map(({ path }) => path);
  return sections.flatMap(({ group, space }) => {
    if (!space?.selection || !chainOf(space.layer).some(({ branch }) => branch === from.layer.branch)) return [];
    const isCheckedOut = coveredBy(space.selection.patterns);
    const paths = added.filter((path) => !isCheckedOut(path));
    const summary = `space ${group.name} will not check out ${listed(paths, 10)}, which it does not select`;
    const next = "To keep that there, add it to the archetype or to the space's `include`.";
    return paths.length > 0 ? [notice(`unlisted:${group.name}`, summary, next)] : [];
  });
}

/** The archetypes were valid in the first pass, so the fault is the contribution's, and so is the way out. */
function refuseBrokenArchetype(error: unknown): never {
  if (!(error instanceof WopalError && hasCode(error, "ARCHETYPE_INVALID"))) throw error;
  const next = "Commit a change to that archetype too, or leave out what breaks it with --exclude.";
  const problems = error.problems.map(({ place, cause }) => ({ place, cause: `with these changes, ${cause}`, next }));
  throw new WopalError(error.code, problems, { cause: error });
}

interface Promotion {
  exclusions?: ExclusionRule[];
  /** Plans more for the ontology, as it will be once the receiver has the changes. */
  followedBy?(section: Section): Promise<PlanItem[]>;
}

/** Commits the source layer's own changes on a layer below it, and carries every layer above that one. */
export async function promote(
  from: SourceLayer,
  receiver: Layer,
  options: ContributeOptions,
  { exclusions = [], followedBy }: Promotion = {},
): Promise<AssembledPlan> {
  const block = blockOn(from);
  if (block) return planOnly(from, [block]);
  const { ontology, layer, scope } = from;
  const { store, manifest } = ontology;
  const own = await ownChanges(store, layer, options, [
    await isAddition(store, layer),
    await isUnknownTo(store, receiver.tree, receiver.branch),
    ...exclusions,
  ]);
  const notices = leftOutNotices(from, own);

  const { tree, conflicts } = await cherryPick(ontology, layer.baseline.tree, own.chosen, receiver.tree);
  if (conflicts.length > 0)
    return planOnly(from, [
      conflictWith(receiver.branch, from, conflicts, "Make the change there by hand"),
      ...notices,
    ]);
  const { name } = ontology.ontology;
  if (tree === receiver.tree) {
    const items = [notice("nothing", `${layer.branch} has no change to move into ${receiver.branch}`), ...notices];
    // An earlier run may have moved the changes, and failed in what follows.
    const group = ontologyGroup(ontology.ontology);
    const more = followedBy ? [{ group, items: await followedBy({ group, ontology, items: [] }) }] : [];
    return planOnly(from, items, more);
  }

  const changes = await store.changes(receiver.tree, tree);
  const message = options.message ?? defaultMessage(changes);
  const commit = await commitAs(ontology, await authorOf(ontology, layer), tree, [receiver.tip], message);
  const extensions = [{ ontology: name, branch: receiver.branch, commit }, ...plannedTip(from)];
  const summary = `takes ${plural(changes.length, "file")} from ${layer.branch}: ${message.split("\n")[0]}`;
  const describe = (item: PlanItem): PlanItem =>
    "change" in item && item.change.target === receiver.branch && item.change.action !== "blocked"
      ? change({ ...item.change, summary, details: fileLines(changes) })
      : item;
  return makePlan(manifest, { scope, extensions, diffs: options.diffs }, async (sections) => {
    const effects = [...(await stillOwn(sections, from, own.chosen)), ...unlisted(sections, from, own.chosen)];
    const described = sections.map(async (section) =>
      section.group.id === groupIds.ontology(name)
        ? { ...section, items: [...section.items.map(describe), ...((await followedBy?.(section)) ?? [])] }
        : section,
    );
    return withNotices(await Promise.all(described), from, [...notices, ...effects]);
  }).catch(refuseBrokenArchetype);
}

/** The plan of `space contribute`. */
export async function planSpaceContribution(
  manifest: Manifest,
  space: Space,
  options: ContributeOptions,
): Promise<AssembledPlan> {
  const from = await spaceSourceLayer(manifest, space, { receivingType: space.type });
  return promote(from, from.layer.parent as Layer, options);
}

/** The plan of `ontology promote`. */
export async function planPromotion(
  manifest: Manifest,
  ontology: Ontology,
  type: string,
  options: ContributeOptions,
): Promise<AssembledPlan> {
  const from = await typeSourceLayer(manifest, ontology, type);
  const { main, store } = from.ontology;
  if (from.layer === main) {
    throw new WopalError("USAGE", {
      cause: `the layer of "${type}" is main itself, so there is nowhere to promote it to`,
      next: "To send main's changes to the source, run `wopal ontology contribute --type common`.",
    });
  }
  const files = await store.files(main.tree);
  const isNew: ExclusionRule = ({ path }) =>
    !options.include && !files.has(path) && "new to main, so it needs --include";
  return promote(from, main, options, { exclusions: [isNew] });
}
