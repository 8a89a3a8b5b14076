import { hasCode, WopalError } from "../../common/errors.js";
import { listed, plural } from "../../common/text.js";
import { coveredBy } from "../../host/sparse.js";
import type { TreeChange } from "../../host/trees.js";
import type { Manifest, Ontology, Space } from "../../manifest/model.js";
import { authorOf, commitAs, defaultMessage } from "../../ontology/author.js";
import { chainOf, type Layer } from "../../ontology/layer.js";
import { isAddition, isUnknownTo, type Objection, ownChanges } from "../../ontology/own-changes.js";
import { transplant } from "../../ontology/transplant.js";
import { type Finding, notice } from "../../resources/finding.js";
import { layerChangeId } from "../../resources/ids.js";
import { makePlan, type Planned } from "../plan.js";
import {
  asForecast,
  blockOn,
  conflictWith,
  fileLines,
  type Gift,
  type Giver,
  planOnly,
  spaceGiver,
  stayingBehind,
  typeGiver,
  withNotices,
} from "./giver.js";

/** A published type that has its own version of a file does not take main's, so there the change stays an own one. */
async function stillOwn({ sections }: Planned, giver: Giver, given: TreeChange[]): Promise<Finding[]> {
  const { ontology, space } = sections.find(({ group }) => group.id === giver.group.id) ?? {};
  const layer =
    space?.layer ?? [...(ontology?.layers.values() ?? [])].find(({ branch }) => branch === giver.layer.branch);
  if (!layer || layer.hindrance) return [];
  const own = new Set((await giver.ontology.store.changes(layer.baseline.tree, layer.tree)).map(({ path }) => path));
  const kept = given.map(({ path }) => path).filter((path) => own.has(path));
  const summary = `${layer.branch} keeps its change to ${listed(kept, 10)} too, as its published version hides main's`;
  return kept.length > 0 ? [notice("kept", summary)] : [];
}

/** A space checks out its own files whatever its archetype lists, and that ends when they are no longer its own. */
function unlisted({ sections }: Planned, giver: Giver, given: TreeChange[]): Finding[] {
  const added = given.filter(({ before }) => !before).map(({ path }) => path);
  return sections.flatMap(({ group, space }) => {
    if (!space?.selection || !chainOf(space.layer).some(({ branch }) => branch === giver.layer.branch)) return [];
    const isCheckedOut = coveredBy(space.selection.patterns);
    const paths = added.filter((path) => !isCheckedOut(path));
    const summary = `space ${group.name} will not check out ${listed(paths, 10)}, which it does not select`;
    const next = "To keep that there, add it to the archetype or to the space's `include`.";
    return paths.length > 0 ? [notice(`unlisted:${group.name}`, summary, next)] : [];
  });
}

/** The archetypes were sound at the first look, so the fault is the contribution's, and so is the way out. */
function refuseBrokenArchetype(error: unknown): never {
  if (!(error instanceof WopalError && hasCode(error, "ARCHETYPE_INVALID"))) throw error;
  const next = "Commit a change to that archetype too, or leave out what breaks it with --exclude.";
  const problems = error.problems.map(({ place, cause }) => ({ place, cause: `with these changes, ${cause}`, next }));
  throw new WopalError(error.code, problems, { cause: error });
}

/** Commits the giver's own changes on a layer below it, and carries every layer above that one. */
async function handDown(giver: Giver, receiver: Layer, gift: Gift, objections: Objection[] = []): Promise<Planned> {
  const block = blockOn(giver);
  if (block) return planOnly(giver, [block]);
  const { ontology, layer, scope } = giver;
  const { store, manifest } = ontology;
  const own = await ownChanges(store, layer, gift, [
    await isAddition(store, layer),
    await isUnknownTo(store, receiver.tree, receiver.branch),
    ...objections,
  ]);
  const notices = stayingBehind(giver, own);

  const { tree, conflicts } = await transplant(ontology, layer.baseline.tree, own.chosen, receiver.tree);
  if (conflicts.length > 0)
    return planOnly(giver, [
      conflictWith(receiver.branch, giver, conflicts, "Make the change there by hand"),
      ...notices,
    ]);
  if (tree === receiver.tree)
    return planOnly(giver, [notice("nothing", `${layer.branch} has nothing to give ${receiver.branch}`), ...notices]);

  const changes = await store.changes(receiver.tree, tree);
  const message = gift.message ?? defaultMessage(changes);
  const commit = await commitAs(ontology, await authorOf(ontology, layer), tree, [receiver.tip], message);
  const { name } = ontology.ontology;
  const extensions = [{ ontology: name, branch: receiver.branch, commit }, ...asForecast(giver)];
  const planned = await makePlan(manifest, { scope, extensions, diffs: gift.diffs }).catch(refuseBrokenArchetype);

  const taking = planned.plan.changes.find(({ id }) => id === layerChangeId(name, receiver.branch));
  if (taking && taking.action !== "blocked") {
    taking.summary = `takes ${plural(changes.length, "file")} from ${layer.branch}: ${message.split("\n")[0]}`;
    taking.details = fileLines(changes);
  }
  const aftermath = [...(await stillOwn(planned, giver, own.chosen)), ...unlisted(planned, giver, own.chosen)];
  return withNotices(planned, giver, [...notices, ...aftermath]);
}

/** The plan of `space contribute`. */
export async function planSpaceContribution(manifest: Manifest, space: Space, gift: Gift): Promise<Planned> {
  const giver = await spaceGiver(manifest, space, { receivingType: space.type });
  return handDown(giver, giver.layer.parent as Layer, gift);
}

/** The plan of `ontology promote`. */
export async function planPromotion(
  manifest: Manifest,
  ontology: Ontology,
  type: string,
  gift: Gift,
): Promise<Planned> {
  const giver = await typeGiver(manifest, ontology, type);
  const { main, store } = giver.ontology;
  if (giver.layer === main) {
    throw new WopalError("USAGE", {
      cause: `the layer of "${type}" is main itself, so there is nowhere to promote it to`,
      next: "To send main's changes to the source, run `wopal ontology contribute --type common`.",
    });
  }
  const files = await store.files(main.tree);
  const isNew: Objection = ({ path }) => !gift.include && !files.has(path) && "new to main, so it needs --include";
  return handDown(giver, main, gift, [isNew]);
}
