import { WopalError } from "../common/errors.js";
import { didYouMean, listed, shellWord, shortId } from "../common/text.js";
import type { OntologyPin } from "../generated/lock.js";
import type { Source } from "../manifest/model.js";
import { type Baseline, previousBaselines } from "./baseline.js";
import { MAIN, typeBranch } from "./branches.js";
import type { SourceRefs } from "./cache.js";
import { remoteFor, trackedBranches } from "./clone.js";
import type { Store } from "./store.js";
import { isUpdating, type Workshop } from "./workshop.js";

/** A pin, and how it came about. The types of an `adopted` one stay at what the clone has too. */
export interface MainPin {
  pin: OntologyPin;
  origin: "locked" | "adopted" | "resolved";
}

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

async function newestTag({ ontology, placeOf }: Workshop, refs: SourceRefs, range: string): Promise<string> {
  const { default: maxSatisfying } = await import("semver/ranges/max-satisfying.js");
  const releases = [...refs.tags.keys()].filter((tag) => /^v?\d+\.\d+\.\d+/.test(tag));
  const tag = maxSatisfying(releases, range);
  if (tag) return tag;
  throw new WopalError("REF_NOT_FOUND", {
    place: placeOf("version"),
    cause: `${ontology.source.label} has no tag that matches ${range}`,
    next:
      releases.length > 0 ? `It has: ${listed(releases, 20)}.` : "It has no X.Y.Z or vX.Y.Z tag; use `ref` instead.",
  });
}

function baselineOf({ clone, history }: Workshop, branch: string): Baseline | undefined {
  const tip = clone.branches.get(branch);
  return tip ? previousBaselines(history, branch, tip).find((candidate) => candidate.branch === branch) : undefined;
}

/** A clone with no remote is imported as its own source, and so has nothing newer to take. */
function isOwnSource({ ontology, clone }: Workshop): boolean {
  return ontology.source.url === clone.path;
}

/** A branch of the source as the clone last saw it. Only for a clone that never fetched from there is the source asked. */
async function lastSeen(workshop: Workshop, branch: string): Promise<string | undefined> {
  const { clone, ontology } = workshop;
  if (isOwnSource(workshop)) return branch === MAIN ? clone.branches.get(MAIN) : undefined;
  const tracked = trackedBranches(clone, ontology.source);
  const { branches, head } =
    tracked.size > 0 ? { branches: tracked, head: tracked.get("HEAD") } : await workshop.fetchSource();
  return branches.get(branch) ?? (branch === MAIN ? head : undefined);
}

/** The upstream commit that a local branch already has: adopting is not upgrading. */
async function installedCommit(workshop: Workshop, branch: string): Promise<string | undefined> {
  const tip = workshop.clone.branches.get(branch);
  const baseline = baselineOf(workshop, branch);
  if (!tip || baseline) return baseline?.pin;
  const upstream = await lastSeen(workshop, branch);
  return upstream && workshop.store.mergeBase(tip, upstream);
}

/** Keeps the locked pin while its declaration stands, unless an update asks for the newest. */
export async function pinMain(workshop: Workshop): Promise<MainPin> {
  const { ontology, lock, clone, store, placeOf } = workshop;
  const locked = Object.hasOwn(lock.ontologies, ontology.name) ? lock.ontologies[ontology.name] : undefined;
  const { source, ref, version } = ontology;
  const declaration = { source: source.lockName, ref, version, types: {} };
  if ((!isUpdating(workshop) || isOwnSource(workshop)) && source.kind !== "builtin") {
    if (locked?.source === source.lockName && locked.ref === ref && locked.version === version)
      return { pin: locked, origin: "locked" };
    const isOfSource = remoteFor(clone, source) || (clone.remotes.size === 0 && !baselineOf(workshop, MAIN));
    if (!locked && !ref && !version && isOfSource) {
      const commit = await installedCommit(workshop, MAIN);
      if (commit) return { pin: { ...declaration, commit }, origin: "adopted" };
    }
  }
  const refs = await workshop.fetchSource();
  const tag = version && (await newestTag(workshop, refs, version));
  const commit =
    (tag && refs.tags.get(tag)) || (await resolveRef(store, source, refs, ref, placeOf(ref ? "ref" : "source")));
  return { pin: { ...declaration, tag, commit }, origin: "resolved" };
}

/** Under `ref` or `version`, a type is taken as it stood when main's pin was made. */
function asOfMain({ history }: Workshop, typeTip: string, mainPin: string): string {
  const limit = history.get(mainPin).time;
  let commit = history.get(typeTip);
  while (commit.time > limit && commit.parents[0]) commit = history.get(commit.parents[0]);
  return commit.id;
}

/** A type's commit, or null where the source has no branch for it. */
export async function pinType(workshop: Workshop, main: MainPin, type: string): Promise<string | null> {
  const { ontology, clone, history } = workshop;
  const branch = typeBranch(type);
  if (Object.hasOwn(main.pin.types, type)) return main.pin.types[type] ?? null;

  if (main.origin === "adopted" && clone.branches.has(branch)) return (await installedCommit(workshop, branch)) ?? null;
  // A type that someone else installed is adopted also when it is declared later than its ontology.
  const isForeign = main.origin === "locked" && clone.branches.has(branch) && !baselineOf(workshop, branch);
  if (isForeign && !ontology.ref && !ontology.version) return (await installedCommit(workshop, branch)) ?? null;

  const tracked = main.origin === "resolved" ? undefined : trackedBranches(clone, ontology.source).get(branch);
  const tip = tracked ?? (await workshop.fetchSource()).branches.get(branch);
  if (!tip || !(ontology.ref || ontology.version)) return tip ?? null;
  await history.load([tip]);
  return asOfMain(workshop, tip, main.pin.commit);
}

/** Makes sure that pinned commits are on disk. When they are, nothing touches the network. */
export async function obtainPins(workshop: Workshop, commits: string[]): Promise<void> {
  const { ontology, history, store, placeOf } = workshop;
  const missing = async (): Promise<string[]> => {
    await history.load(commits);
    return commits.filter((commit) => !history.has(commit));
  };
  if ((await missing()).length === 0) return;
  await workshop.fetchSource();
  for (const commit of await missing()) await store.cache.fetchCommit(ontology.source, commit);
  const [gone] = await missing();
  if (!gone) return;
  throw new WopalError("PIN_GONE", {
    place: placeOf("source"),
    cause: `the lock pins ${shortId(gone)}, which neither this machine nor ${ontology.source.label} has`,
    next: `Run \`wopal ontology update ${shellWord(ontology.name)}\` to pin what the source has now.`,
  });
}
