import { memoized, perObject } from "../common/memo.js";
import type { FileDiff } from "../generated/plan.js";
import type { Store } from "../git/store.js";
import { LARGE_FILE_BYTES } from "../host/large-files.js";
import { type DiffSide, fileDiff } from "./diff.js";

/** Many spaces take the same update. Each file of it is compared once, and they share the result. */
const differ = perObject((store: Store) => {
  const side = async (id: string): Promise<DiffSide> => {
    const size = id === "" ? undefined : await store.sizeOf(id);
    if (size === undefined) return undefined;
    if (size > LARGE_FILE_BYTES) return { length: size };
    return store.readBlob(id);
  };
  return memoized(async (path: string, before: string, after: string) =>
    fileDiff(path, ...(await Promise.all([side(before), side(after)]))),
  );
});

/** The diff of each file that differs between two trees. A large file is not read. */
export async function treeDiffs(store: Store, from: string, to: string): Promise<FileDiff[]> {
  const changes = await store.changes(from, to);
  return Promise.all(changes.map(({ path, before, after }) => differ(store)(path, before?.id ?? "", after?.id ?? "")));
}
