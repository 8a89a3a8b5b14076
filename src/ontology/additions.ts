import type { Additions } from "../manifest/model.js";
import { skillsOfLayer } from "../manifest/skills.js";
import { digestOfFiles, type LooseFile, readEditedOverlay, readOverlay, storeFiles } from "./overlay.js";
import { type Admission, admitSkills } from "./skills/admit.js";
import { shelfEdits, skillFolder } from "./skills/shelf.js";
import type { Workshop } from "./workshop.js";

/** What the manifest lays over a layer, ready to be laid over any tree. */
export interface PreparedAdditions {
  /** Changes whenever `layOver` would give another tree. */
  digest: string;
  /** The files and folders that it lays. */
  paths: string[];
  layOver(tree: string): Promise<string>;
  skills: Admission[];
  /** The commit that holds the external skills. */
  shelf?: string;
}

export const NO_ADDITIONS: PreparedAdditions = { digest: "", paths: [], layOver: async (tree) => tree, skills: [] };

async function overlayOf({ manifest, wishes }: Workshop, overlay: string, keyPath: string[]): Promise<LooseFile[]> {
  const place = manifest.placeOf(...keyPath, "overlay");
  const edit = wishes.overlayEdits?.find(({ folder }) => folder === overlay);
  return edit ? readEditedOverlay(edit, place) : readOverlay(overlay, place);
}

/** `keyPath` is where the manifest declares the layer, such as `spaces`, `work`. `before` is its branch's tip now. */
export async function prepareAdditions(
  workshop: Workshop,
  additions: Additions,
  keyPath: string[],
  { branch, before }: { branch: string; before?: string },
): Promise<PreparedAdditions> {
  const { store } = workshop;
  const files = additions.overlay === undefined ? [] : await overlayOf(workshop, additions.overlay, keyPath);
  const { admissions, shelf } = await admitSkills(workshop, skillsOfLayer(additions, keyPath), branch, before);
  return {
    digest: (shelf ?? "") + (files.length > 0 ? digestOfFiles(files) : ""),
    paths: [
      ...admissions.flatMap(({ item }) => (item ? skillFolder(item.name) : [])),
      ...files.map(({ path }) => path),
    ],
    layOver: async (tree) => {
      const withSkills = shelf ? await store.editTree(tree, await shelfEdits(workshop, shelf, tree)) : tree;
      return store.editTree(withSkills, await storeFiles(store, files));
    },
    skills: admissions,
    shelf,
  };
}
