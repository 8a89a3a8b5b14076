import { WopalError } from "../../common/errors.js";
import { didYouMean, listed } from "../../common/text.js";
import type { AssembledPlan } from "../../core/plan.js";
import { assemble, blocked, draftsIn, notice, type PlanItem } from "../../core/plan.js";
import type { Group, PlanScope } from "../../generated/plan.js";
import type { TreeChange } from "../../git/trees.js";
import { typeBranch } from "../../layers/branches.js";
import type { PlanOptions } from "../../layers/context.js";
import type { Layer } from "../../layers/layer.js";
import type { PlannedOntology } from "../../layers/ontology.js";
import type { FileFilter, OwnChanges } from "../../layers/own-changes.js";
import type { Manifest, Ontology, Space } from "../../manifest/model.js";
import { makePlan } from "../../planner/plan.js";
import type { Section } from "../../planner/sections.js";
import { groupIds } from "../../resources/ids.js";
import { lowestBlock, uncommittedFiles } from "../../resources/layer.js";

/** What the user asks of a command that contributes own changes. */
export interface ContributeOptions extends FileFilter {
  message?: string;
  diffs: boolean;
}

/** Such a command's plan, and what to do once it has been applied. */
export interface ContributionPlan extends AssembledPlan {
  next?: string;
}

/** The layer whose own changes are contributed, as it stands once the manifest is applied. */
export interface SourceLayer {
  ontology: PlannedOntology;
  layer: Layer;
  /** Where the plan speaks of it. */
  group: Group;
  scope: PlanScope;
  /** The layers of the spaces that were planned with a type, by their names. */
  spaces?: Map<string, Layer>;
}

/** Ends a command whose space or ontology cannot be planned at all, with the plan's own words. */
function unplannable(section: Section | undefined): WopalError {
  const changes = draftsIn(section?.items ?? []);
  const place = `${section?.group.kind} ${section?.group.name}`;
  return new WopalError(
    "BLOCKED",
    changes.map(({ summary, next }) => ({ place, cause: summary, next })),
  );
}

/** Every space that a change to this ontology may reach. */
function affectedSpaces({ spaces }: Manifest, ontology: string): PlanScope {
  const names = spaces.filter((space) => space.ontology === ontology && !space.skipped).map(({ name }) => name);
  return names.length > 0 ? { spaces: names } : {};
}

export async function spaceSourceLayer(
  manifest: Manifest,
  { name, ontology }: Space,
  options?: PlanOptions,
): Promise<SourceLayer> {
  const { sections } = await makePlan(manifest, { ...options, scope: { spaces: [name] } });
  const section = sections.find(({ group }) => group.id === groupIds.space(name));
  if (!section?.space) throw unplannable(section);
  const { space, group } = section;
  return { ontology: space.ontology, layer: space.layer, group, scope: affectedSpaces(manifest, ontology) };
}

export async function typeSourceLayer(manifest: Manifest, { name }: Ontology, type: string): Promise<SourceLayer> {
  const scope = affectedSpaces(manifest, name);
  const { sections } = await makePlan(manifest, { scope });
  const section = sections.find(({ group }) => group.id === groupIds.ontology(name));
  if (!section?.ontology) throw unplannable(section);
  const { ontology, group } = section;
  const layer = ontology.layers.get(type);
  const spaces = new Map(sections.flatMap(({ group, space }) => (space ? [[group.name, space.layer]] : [])));
  if (layer) return { ontology, layer, group, scope, spaces };
  throw new WopalError("UNKNOWN_TYPE", {
    place: ontology.placeOf(),
    cause: `this machine uses no type "${type}" of ontology "${name}"`,
    next: ontology.clone.branches.has(typeBranch(type))
      ? `Its branch is still here. To contribute its changes, declare \`${type}: {}\` under this ontology's \`types\`.`
      : didYouMean(type, [...ontology.layers.keys()], "It uses"),
  });
}

/** The lowest block among the source layer and the layers below it. Until it is cleared, its own changes are not settled. */
export function blockOn({ layer, group, ontology }: SourceLayer): PlanItem | undefined {
  return lowestBlock(layer, ontology.ontology.name, group.kind === "space" ? group.name : undefined);
}

export function conflictWith(target: string, { layer }: SourceLayer, files: string[], wayOut: string): PlanItem {
  const summary = `${layer.branch} and ${target} both change ${listed(files, 10)}`;
  return blocked(target, summary, `${wayOut}, or leave that out with --exclude.`);
}

/** Notices for what the user might expect in the contribution, and that is left out. */
export function leftOutNotices({ layer }: SourceLayer, { leftOut, unmatched }: OwnChanges): PlanItem[] {
  const uncommitted = uncommittedFiles(layer);
  const restored = layer.reset?.protectedPaths ?? [];
  const protectedSummary = `leaves out your changes to the protected ${listed(restored, 10)}, which wopal restores`;
  const protectedNext =
    "Propose that change in the ontology's repository. Your version stays in the history or the backup.";
  return [
    ...(restored.length > 0 ? [notice("left-out:protected", protectedSummary, protectedNext)] : []),
    ...[...leftOut].map(([reason, paths], index) =>
      notice(`left-out:${index + 1}`, `leaves out ${listed(paths, 50)}: ${reason}`),
    ),
    ...unmatched.map((glob) =>
      notice(`unmatched:${glob}`, `--include ${glob} matches no own change of ${layer.branch}`),
    ),
    ...(uncommitted.length > 0
      ? [notice("uncommitted", `only commits are taken, not your uncommitted changes to ${listed(uncommitted)}`)]
      : []),
  ];
}

/** A line for each file, as `git status --short` marks it. */
export function fileLines(changes: TreeChange[]): string[] {
  return changes.map(({ path, before, after }) => `${!before ? "A" : after ? "M" : "D"} ${path}`);
}

/** Reuses the source layer's tip from the first pass, so that an update that is due is not merged twice. */
export function plannedTip({
  ontology,
  layer: { branch, before, tip },
}: SourceLayer): NonNullable<PlanOptions["extensions"]> {
  return tip === before ? [] : [{ ontology: ontology.ontology.name, branch, commit: tip }];
}

/** A plan of these items alone: what else differs from the manifest is left to `apply`. */
export function planOnly(
  { ontology: { manifest }, group }: SourceLayer,
  items: PlanItem[],
  others: Section[] = [],
): AssembledPlan {
  return assemble({ manifest: manifest.path, home: manifest.home, scope: {} }, [...others, { group, items }]);
}

/** The sections with more notices about the source layer. */
export function withNotices(sections: Section[], { group }: SourceLayer, notices: PlanItem[]): Section[] {
  return sections.map((section) =>
    section.group.id === group.id ? { ...section, items: [...notices, ...section.items] } : section,
  );
}
