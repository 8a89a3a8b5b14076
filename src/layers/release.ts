// A release is a commit on main that changes no file, and names the commit of every type in a trailer. Those commits
// are not its parents: main would then contain each type, and composing or merging would drop the type's own versions.

import { parseStored, type StoredFormat } from "../common/stored.js";
import { shortId } from "../common/text.js";
import type { Release } from "../generated/release.js";
import validate from "../generated/validators/release.cjs";
import type { Commit } from "../git/history.js";
import type { Store } from "../git/store.js";

const RELEASE: StoredFormat<Release> = {
  code: "RELEASE_INVALID",
  version: 1,
  validate,
  wayOut: "Ask its publisher for a new release, or pin another version.",
};

export function releaseMessage(tag: string, types: Map<string, string>): string {
  const release: Release = { version: 1, types: Object.fromEntries(types) };
  return `Release ${tag}\n\nWopal-Release: ${JSON.stringify(release)}`;
}

/** Whether `ontology release` made this commit for this tag. */
export async function isReleaseOf(store: Store, { id, trailers }: Commit, tag: string): Promise<boolean> {
  return trailers.Release !== undefined && (await store.subjectsOf([id]))[0]?.subject === `Release ${tag}`;
}

/** The commit of each type, by its name. `place` is where the manifest asks for this release. */
export function releasedTypes({ id, trailers }: Commit, place: string): Map<string, string> {
  const { types } = parseStored(RELEASE, `${place}: the release at ${shortId(id)}`, trailers.Release ?? "");
  return new Map(Object.entries(types));
}
