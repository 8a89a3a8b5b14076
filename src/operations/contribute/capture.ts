import { dirname, isAbsolute, join } from "node:path";
import { ancestorsOf } from "../../common/paths.js";
import { listed } from "../../common/text.js";
import { notice } from "../../core/plan.js";
import type { Store } from "../../git/store.js";
import { LINK_MODE, type TreeChange } from "../../git/trees.js";
import { readEntry } from "../../host/files.js";
import { containedPath, isWithin, realPath } from "../../host/paths.js";
import { defaultMessage } from "../../layers/author.js";
import { isPrivateIn, isSkippedPath, type OverlayFile } from "../../layers/overlay.js";
import { type ExclusionRule, ownChanges } from "../../layers/own-changes.js";
import type { ManifestFlags } from "../../manifest/flags.js";
import type { Manifest, Space } from "../../manifest/model.js";
import { hasOverlay } from "../../manifest/model.js";
import { overlayDeclaration, overlayFolder, spaceOverlays } from "../../manifest/overlays.js";
import { type Revision, reviseManifest } from "../../manifest/revise.js";
import { makePlan } from "../../planner/plan.js";
import { commitAdvice } from "../commit-advice.js";
import {
  blockOn,
  type ContributeOptions,
  type ContributionPlan,
  leftOutNotices,
  plannedTip,
  planOnly,
  spaceSourceLayer,
  withNotices,
} from "./source-layer.js";

/** The layer's version of each changed file. A deletion and a submodule have none. */
async function overlayFilesOf(store: Store, changes: TreeChange[]): Promise<Map<string, OverlayFile>> {
  const files = changes.map(async ({ path, after }) => {
    const found = after && (await store.read(after.id));
    return after && found?.type === "blob" ? [[path, { path, mode: after.mode, content: found.content }] as const] : [];
  });
  return new Map((await Promise.all(files)).flat());
}

/** Leaves out what an overlay cannot hold, or would not give back as it is. */
function doesNotFit(overlay: string, files: Map<string, OverlayFile>): ExclusionRule {
  const kindAt = (path: string): string => readEntry(join(overlay, path)).kind;
  const leaves = (path: string, target: string): boolean =>
    isAbsolute(target) || !isWithin(overlay, realPath(join(overlay, dirname(path), target)));
  return ({ path, after }) => {
    if (!after) return "an overlay only adds and replaces files, so a deletion cannot be captured";
    const file = files.get(path);
    if (!file || isSkippedPath(path) || containedPath(path) !== path) return "not something that an overlay can hold";
    if (isPrivateIn(overlay, file)) return "a key file, which an overlay leaves out";
    if (file.mode === LINK_MODE && leaves(path, file.content.toString())) return "a link that would leave the overlay";
    const isClear = ancestorsOf(path).every((folder) => ["absent", "folder"].includes(kindAt(folder)));
    return (!isClear || ["folder", "special"].includes(kindAt(path))) && "something else is in its way in the overlay";
  };
}

/** The plan of `space capture`: it writes the files into the overlay, and carries the space onto that overlay. */
export async function planCapture(
  manifest: Manifest,
  space: Space,
  options: ContributeOptions,
  flags: ManifestFlags,
): Promise<ContributionPlan> {
  const from = await spaceSourceLayer(manifest, space);
  const block = blockOn(from);
  if (block) return planOnly(from, [block]);
  const { layer, ontology } = from;
  const overlay = overlayFolder(manifest, space);
  const candidates = await overlayFilesOf(
    ontology.store,
    await ontology.store.changes(layer.baseline.tree, layer.tree),
  );
  const own = await ownChanges(ontology.store, layer, options, [doesNotFit(overlay, candidates)]);
  const notices = leftOutNotices(from, own);
  const files = own.chosen.flatMap(({ path }) => candidates.get(path) ?? []);
  if (files.length === 0)
    return planOnly(from, [notice("nothing", `${layer.branch} has nothing to capture`), ...notices]);

  const revision: Revision =
    spaceOverlays(manifest, space).length > 0
      ? { manifest }
      : await reviseManifest(
          manifest.path,
          `adds an overlay to space ${space.name}`,
          overlayDeclaration(manifest, space),
          flags,
        );
  const sharing = manifest.spaces.filter((other) => other === space || hasOverlay(other, overlay));
  const summary = `takes ${listed(
    files.map(({ path }) => path),
    50,
  )}`;
  const planned = await makePlan(
    revision.manifest,
    {
      scope: { spaces: sharing.map(({ name }) => name) },
      manifestEdit: revision.manifestEdit,
      overlayEdits: [{ folder: overlay, summary, removed: [], files }],
      extensions: plannedTip(from),
      diffs: options.diffs,
    },
    (sections) => withNotices(sections, from, notices),
  );
  const next = manifest.editsLocal
    ? undefined
    : await commitAdvice(
        revision.manifestEdit ? [overlay, manifest.path] : [overlay],
        options.message ?? defaultMessage(own.chosen),
      );
  return { ...planned, next };
}
