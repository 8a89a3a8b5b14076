import type { Additions } from "../manifest/model.js";
import { digestOfFiles, readEditedOverlay, readOverlay, storeFiles } from "./overlay.js";
import type { Workshop } from "./workshop.js";

/** What the manifest lays over a layer, ready to be laid over any tree. */
export interface PreparedAdditions {
  /** Changes whenever `layOver` would give another tree. */
  digest: string;
  /** The files and folders that it lays. */
  paths: string[];
  layOver(tree: string): Promise<string>;
}

export const NO_ADDITIONS: PreparedAdditions = { digest: "", paths: [], layOver: async (tree) => tree };

/** `keyPath` is where the manifest declares the layer, such as `spaces`, `work`. */
export async function prepareAdditions(
  { manifest, store, wishes }: Workshop,
  { overlay }: Additions,
  keyPath: string[],
): Promise<PreparedAdditions> {
  if (overlay === undefined) return NO_ADDITIONS;
  const place = manifest.placeOf(...keyPath, "overlay");
  const edit = wishes.overlayEdits?.find(({ folder }) => folder === overlay);
  const files = await (edit ? readEditedOverlay(edit, place) : readOverlay(overlay, place));
  if (files.length === 0) return NO_ADDITIONS;
  return {
    digest: digestOfFiles(files),
    paths: files.map(({ path }) => path),
    layOver: async (tree) => store.editTree(tree, await storeFiles(store, files)),
  };
}
