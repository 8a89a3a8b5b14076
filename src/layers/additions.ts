import { type Additions, skillsOfLayer } from "../manifest/model.js";
import type { OntologyContext } from "./context.js";
import { digestOfFiles, inspectOverlay, type Overlay, readEditedOverlay, storeFiles } from "./overlay.js";
import { resolveSkills, type SkillResolution } from "./skills/resolve.js";
import { skillFolder, vendoredEdits } from "./skills/vendored.js";

/** A layer's overlay and external skills, ready to be applied to any tree. */
export interface PreparedAdditions {
  /** Changes whenever `applyTo` would give another tree. */
  digest: string;
  /** The files and folders that it writes. */
  paths: string[];
  applyTo(tree: string): Promise<string>;
  skills: SkillResolution[];
  /** The commit that contains the external skills. */
  vendored?: string;
  /** The private files and folders of the overlay, which it does not write. */
  leftOut?: string[];
}

export const NO_ADDITIONS: PreparedAdditions = { digest: "", paths: [], applyTo: async (tree) => tree, skills: [] };

async function overlayOf({ manifest, options }: OntologyContext, overlay: string, keyPath: string[]): Promise<Overlay> {
  const place = manifest.placeOf(...keyPath, "overlay");
  const edit = options.overlayEdits?.find(({ folder }) => folder === overlay);
  return edit ? readEditedOverlay(edit, place) : inspectOverlay(overlay, place);
}

/** `keyPath` is where the manifest declares the layer, such as `spaces`, `work`. `before` is its branch's tip now. */
export async function prepareAdditions(
  context: OntologyContext,
  additions: Additions,
  keyPath: string[],
  { branch, before }: { branch: string; before?: string },
): Promise<PreparedAdditions> {
  const { store } = context;
  const { files, leftOut } =
    additions.overlay === undefined ? { files: [], leftOut: [] } : await overlayOf(context, additions.overlay, keyPath);
  const { resolutions, vendored } = await resolveSkills(context, skillsOfLayer(additions, keyPath), branch, before);
  return {
    digest: (vendored ?? "") + (files.length > 0 ? digestOfFiles(files) : ""),
    paths: [
      ...resolutions.flatMap(({ item }) => (item ? skillFolder(item.name) : [])),
      ...files.map(({ path }) => path),
    ],
    applyTo: async (tree) => {
      const withSkills = vendored ? await store.editTree(tree, await vendoredEdits(context, vendored, tree)) : tree;
      return store.editTree(withSkills, await storeFiles(store, files));
    },
    skills: resolutions,
    vendored,
    leftOut,
  };
}
