import type { TreeChange } from "../host/trees.js";
import type { Store } from "./store.js";

/** A merge that `resolve` starts names its other side by a whole commit id, which a text about merges would not. */
const CLOSING_MARK = /^>{7,} [0-9a-f]{40}\b/m;

/** The paths to which these changes bring the marks of an unresolved conflict. */
export async function markedFiles(store: Store, changes: TreeChange[]): Promise<string[]> {
  const isMarked = async (id?: string): Promise<boolean> => {
    const found = id === undefined ? undefined : await store.read(id);
    return found?.type === "blob" && CLOSING_MARK.test(found.content.toString());
  };
  const marked = changes.map(async ({ path, before, after }) =>
    (await isMarked(after?.id)) && !(await isMarked(before?.id)) ? [path] : [],
  );
  return (await Promise.all(marked)).flat();
}
