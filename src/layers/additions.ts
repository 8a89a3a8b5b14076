import { SHARED_SETTINGS } from "../home/layout.js";
import { type Additions, type DeclaredOverlay, skillsOfLayer } from "../manifest/model.js";
import type { OntologyContext } from "./context.js";
import { digestOfFiles, inspectOverlay, type Overlay, readEditedOverlay, storeFiles } from "./overlay.js";
import { resolveSkills, type SkillResolution } from "./skills/resolve.js";
import { vendoredEdits, vendoredPaths } from "./skills/vendored.js";

/** A layer's overlays and external skills, ready to be applied to any tree. */
export interface PreparedAdditions {
  /** Changes whenever `applyTo` would give another tree. */
  digest: string;
  /** The files and folders that it writes. */
  paths: string[];
  applyTo(tree: string): Promise<string>;
  skills: SkillResolution[];
  /** An overlay has files for it. */
  hasOverlay?: boolean;
  /** The commit that contains the external skills. */
  vendored?: string;
  /** The private files and folders of the overlay, which it does not write. */
  leftOut?: string[];
  /** The text of each overlay's `config/settings.jsonc`. */
  settings?: string[];
}

export const NO_ADDITIONS: PreparedAdditions = { digest: "", paths: [], applyTo: async (tree) => tree, skills: [] };

async function overlayOf(
  { manifest, options }: OntologyContext,
  { folder, key }: DeclaredOverlay,
  keyPath: string[],
): Promise<Overlay> {
  const place = manifest.placeOf(...keyPath, ...key);
  const edit = options.overlayEdits?.find((candidate) => candidate.folder === folder);
  return edit ? readEditedOverlay(edit, place) : inspectOverlay(folder, place);
}

/** `keyPath` is where the manifest declares the layer, such as `spaces`, `work`. `before` is its branch's tip now. */
export async function prepareAdditions(
  context: OntologyContext,
  additions: Additions,
  keyPath: string[],
  { branch, before }: { branch: string; before?: string },
): Promise<PreparedAdditions> {
  const { store } = context;
  const overlays = await Promise.all(additions.overlays.map((overlay) => overlayOf(context, overlay, keyPath)));
  const files = overlays.flatMap((overlay) => overlay.files);
  const { resolutions, vendored } = await resolveSkills(context, skillsOfLayer(additions, keyPath), branch, before);
  const external = resolutions.flatMap(({ item }) => vendoredPaths(item));
  return {
    digest: (vendored ?? "") + (files.length > 0 ? digestOfFiles(files) : ""),
    paths: [...external, ...files.map(({ path }) => path)],
    applyTo: async (tree) => {
      let result = vendored ? await store.editTree(tree, await vendoredEdits(context, vendored, external, tree)) : tree;
      for (const overlay of overlays) result = await store.editTree(result, await storeFiles(store, overlay.files));
      return result;
    },
    skills: resolutions,
    vendored,
    hasOverlay: files.length > 0,
    leftOut: [...new Set(overlays.flatMap(({ leftOut }) => leftOut))],
    settings: files.filter(({ path }) => path === SHARED_SETTINGS).map(({ content }) => content.toString()),
  };
}
