import { WopalError } from "../common/errors.js";
import type { Source } from "../common/source.js";
import { didYouMean, listed } from "../common/text.js";
import type { SourceRefs } from "./cache.js";
import type { Store } from "./store.js";

export const MAIN = "main";

/** The commit of a branch, tag or commit id in a source, or of its default branch. */
export async function resolveRef(
  store: Store,
  source: Source,
  refs: SourceRefs,
  ref: string | undefined,
  place: string,
): Promise<string> {
  const named =
    ref === undefined ? (refs.head ?? refs.branches.get(MAIN)) : (refs.branches.get(ref) ?? refs.tags.get(ref));
  if (named) return named;
  if (ref === undefined) {
    const next = `Name one with \`ref\`. It has: ${listed([...refs.branches.keys()], 20) || "no commit yet"}.`;
    throw new WopalError("REF_NOT_FOUND", { place, cause: `${source.label} has no default branch`, next });
  }
  if (/^[0-9a-f]{40}$/i.test(ref)) await store.cache.fetchCommit(source, ref);
  const commit = /^[0-9a-f]{4,40}$/i.test(ref) && (await store.idOf(`${ref}^{commit}`));
  if (commit) return commit;
  const next = didYouMean(ref, [...refs.branches.keys(), ...refs.tags.keys()]);
  throw new WopalError("REF_NOT_FOUND", {
    place,
    cause: `${source.label} has no branch, tag or commit "${ref}"`,
    next,
  });
}
