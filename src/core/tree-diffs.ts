import { memoized, perObject } from "../common/memo.js";
import type { FileDiff } from "../generated/plan.js";
import type { Store } from "../git/store.js";
import { LARGE_FILE_BYTES } from "../host/large-files.js";
import { type DiffSide, fileDiff } from "./diff.js";

/** Many spaces take the same update. Each file of it is compared once, and they share the result. */
const differ = perObject((store: Store) => {
  const sizes = new Map<string, number | undefined>();
  const side = async (id: string): Promise<DiffSide> => {
    const size = sizes.get(id);
    if (size === undefined || size > LARGE_FILE_BYTES) return size === undefined ? undefined : { size };
    const found = await store.read(id);
    return found.type === "blob" ? found.content : undefined;
  };
  const diffOf = memoized(async (path: string, before: string, after: string) =>
    fileDiff(path, ...(await Promise.all([side(before), side(after)]))),
  );
  return memoized(async (from: string, to: string) => {
    const changes = await store.changes(from, to);
    const ids = changes
      .flatMap(({ before, after }) => [before?.id ?? [], after?.id ?? []].flat())
      .filter((id) => !sizes.has(id));
    const found = ids.length > 0 ? await store.sizesOf(ids) : [];
    for (const [index, id] of ids.entries()) sizes.set(id, found[index]);
    return Promise.all(changes.map(({ path, before, after }) => diffOf(path, before?.id ?? "", after?.id ?? "")));
  });
});

/** The diff of each file that differs between two trees. A large file is not read. */
export function treeDiffs(store: Store, from: string, to: string): Promise<FileDiff[]> {
  return differ(store)(from, to);
}
