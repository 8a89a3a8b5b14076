import { hasCode, WopalError } from "../common/errors.js";
import { listed, shellWord, shortId } from "../common/text.js";
import type { OntologyPin } from "../generated/lock.js";
import { remoteFor, trackedBranches } from "../git/clone.js";
import { commitNamed, isCommitId, refNotFound, type SourceRefs } from "../git/fetch.js";
import { MAIN } from "../git/run.js";
import { type Baseline, previousBaselines } from "./baseline.js";
import { typeBranch, typesAmong } from "./branches.js";
import { isUpdating, type OntologyContext } from "./context.js";

/** A pin, and where it came from. The types of an `adopted` one stay at what the clone has too. */
export interface MainPin {
  pin: OntologyPin;
  origin: "locked" | "adopted" | "resolved";
  /** The newer tags that `version` allows and did not take. */
  passedOver?: TypeTag[];
}

const ASK_FOR_RELEASE = "Ask its publisher for a version made with `wopal ontology release`.";

/** A tag that `version` does not take, since it marks a commit of this type's branch that main lacks. */
interface TypeTag {
  tag: string;
  branch: string;
}

async function typeBranchWith(context: OntologyContext, refs: SourceRefs, commit: string): Promise<string | undefined> {
  const { ontology, store, history, placeOf } = context;
  // The default branch of a repository on this machine is whichever is checked out.
  const { headName = MAIN } = await store.cache.list(ontology.source, placeOf("source"));
  const main = typesAmong([headName]).length > 0 ? refs.branches.get(MAIN) : commitNamed(refs, undefined);
  await history.load([commit, ...refs.branches.values(), ...(main ? [main] : [])]);
  if (!main || !history.has(commit) || history.contains(main, commit) || history.get(commit).trailers.Release)
    return undefined;
  return typesAmong(refs.branches.keys())
    .map(typeBranch)
    .find((branch) => history.contains(refs.branches.get(branch) as string, commit));
}

async function newestTag(
  context: OntologyContext,
  refs: SourceRefs,
  range: string,
): Promise<{ tag: string; passedOver: TypeTag[] }> {
  const { default: maxSatisfying } = await import("semver/ranges/max-satisfying.js");
  const releases = new Set([...refs.tags.keys()].filter((tag) => /^v?\d+\.\d+\.\d+/.test(tag)));
  const passedOver: TypeTag[] = [];
  for (let tag = maxSatisfying([...releases], range); tag; tag = maxSatisfying([...releases], range)) {
    const branch = await typeBranchWith(context, refs, refs.tags.get(tag) as string);
    if (!branch) return { tag, passedOver };
    passedOver.push({ tag, branch });
    releases.delete(tag);
  }
  const others =
    releases.size > 0 ? `It has: ${listed([...releases], 20)}.` : "It has no X.Y.Z or vX.Y.Z tag; use `ref` instead.";
  const onTypes = listed(passedOver.map(({ tag, branch }) => `${tag} is on ${branch}`));
  throw new WopalError("REF_NOT_FOUND", {
    place: context.placeOf("version"),
    cause: `${context.ontology.source.label} has no tag ${onTypes && "of main "}that matches ${range}`,
    next: onTypes ? `${onTypes}. ${ASK_FOR_RELEASE}` : others,
  });
}

/** A `ref` that names no branch or tag has to be a commit's id. */
async function commitById({ ontology: { source, ref }, store, placeOf }: OntologyContext): Promise<string> {
  const place = placeOf(ref ? "ref" : "source");
  if (isCommitId(ref)) {
    if (!(await store.idOf(`${ref}^{commit}`))) await store.cache.fetchCommit(source, place, ref);
    const commit = await store.idOf(`${ref}^{commit}`);
    if (commit) return commit;
  }
  throw refNotFound(source, await store.cache.list(source, place), ref, place);
}

function baselineOf({ clone, history }: OntologyContext, branch: string): Baseline | undefined {
  const tip = clone.branches.get(branch);
  return tip ? previousBaselines(history, branch, tip).find((candidate) => candidate.branch === branch) : undefined;
}

/** A clone with no remote is imported as its own source, and so has nothing newer to take. */
function isOwnSource({ ontology, clone }: OntologyContext): boolean {
  return ontology.source.url === clone.path;
}

/** A branch of the source as the clone last saw it. If the clone never fetched from it, this fetches. */
async function lastFetchedTip(context: OntologyContext, branch: string): Promise<string | undefined> {
  const { clone, ontology } = context;
  if (isOwnSource(context)) return branch === MAIN ? clone.branches.get(MAIN) : undefined;
  const tracked = trackedBranches(clone, ontology.source);
  const { branches, head } =
    tracked.size > 0 ? { branches: tracked, head: tracked.get("HEAD") } : await context.fetchSource();
  return branches.get(branch) ?? (branch === MAIN ? head : undefined);
}

/** The upstream commit that a local branch already has: adopting is not upgrading. */
async function installedCommit(context: OntologyContext, branch: string): Promise<string | undefined> {
  const tip = context.clone.branches.get(branch);
  const baseline = baselineOf(context, branch);
  if (!tip || baseline) return baseline?.pin;
  const upstream = await lastFetchedTip(context, branch);
  return upstream && context.store.mergeBase(tip, upstream);
}

/** Keeps the locked pin while its declaration is unchanged, unless an update asks for the newest. */
export async function pinMain(context: OntologyContext): Promise<MainPin> {
  const { ontology, lock, clone } = context;
  const locked = Object.hasOwn(lock.ontologies, ontology.name) ? lock.ontologies[ontology.name] : undefined;
  const { source, ref, version } = ontology;
  const declaration = { source: source.lockName, ref, version, types: {} };
  if ((!isUpdating(context) || isOwnSource(context)) && source.kind !== "builtin") {
    if (locked?.source === source.lockName && locked.ref === ref && locked.version === version)
      return { pin: locked, origin: "locked" };
    const isOfSource = remoteFor(clone, source) || (clone.remotes.size === 0 && !baselineOf(context, MAIN));
    if (!locked && !ref && !version && isOfSource) {
      const commit = await installedCommit(context, MAIN);
      if (commit) return { pin: { ...declaration, commit }, origin: "adopted" };
    }
  }
  const refs = await context.fetchSource();
  const { tag, passedOver } = version ? await newestTag(context, refs, version) : {};
  const commit = (tag && refs.tags.get(tag)) || commitNamed(refs, ref) || (await commitById(context));
  return { pin: { ...declaration, tag, commit }, origin: "resolved", passedOver };
}

/** Whether the declaration selects a commit that `ontology release` made. */
export function isRelease({ ontology, history }: OntologyContext, { pin }: MainPin): boolean {
  return (ontology.ref ?? ontology.version) !== undefined && history.get(pin.commit).trailers.Release !== undefined;
}

async function releasedCommit(context: OntologyContext, { pin }: MainPin, type: string): Promise<string | null> {
  const { ontology, history, placeOf } = context;
  const place = placeOf(ontology.ref ? "ref" : "version");
  const commit = (await import("./release.js")).releasedTypes(history.get(pin.commit), place).get(type);
  if (!commit) return null;
  await obtainPins(context, [commit]).catch((error) => {
    if (!hasCode(error, "PIN_GONE")) throw error;
    const cause = `${pin.tag ?? pin.ref} has ${typeBranch(type)} at ${shortId(commit)}, which ${ontology.source.label} lacks`;
    const next = "Ask its publisher to push that branch, or to make a new release.";
    throw new WopalError("PIN_GONE", { place, cause, next });
  });
  return commit;
}

/** Under a `ref` or `version` that is no release, a type is taken as it stood when main's pin was made. */
function asOfMain({ history }: OntologyContext, typeTip: string, mainPin: string): string {
  const limit = history.get(mainPin).time;
  let commit = history.get(typeTip);
  while (commit.time > limit && commit.parents[0]) commit = history.get(commit.parents[0]);
  return commit.id;
}

/** A type's commit, or null where the source has no branch for it. */
export async function pinType(context: OntologyContext, main: MainPin, type: string): Promise<string | null> {
  const { ontology, clone, history } = context;
  const branch = typeBranch(type);
  if (Object.hasOwn(main.pin.types, type)) return main.pin.types[type] ?? null;

  if (isRelease(context, main)) return releasedCommit(context, main, type);

  if (main.origin === "adopted" && clone.branches.has(branch)) return (await installedCommit(context, branch)) ?? null;
  // A type that someone else installed is adopted also when it is declared later than its ontology.
  const isInstalledElsewhere = main.origin === "locked" && clone.branches.has(branch) && !baselineOf(context, branch);
  if (isInstalledElsewhere && !ontology.ref && !ontology.version)
    return (await installedCommit(context, branch)) ?? null;

  // A lock that moves main has no pin for a type of the local manifest, and the last fetch is older than that lock.
  const isStale = context.manifest.local && baselineOf(context, MAIN)?.pin !== main.pin.commit;
  const tracked =
    main.origin === "resolved" || isStale ? undefined : trackedBranches(clone, ontology.source).get(branch);
  const tip = tracked ?? (await context.fetchSource()).branches.get(branch);
  if (!tip || !(ontology.ref || ontology.version)) return tip ?? null;
  await history.load([tip]);
  return asOfMain(context, tip, main.pin.commit);
}

/** Something that the source has published, and that new pins do not bring. */
export interface PinNotice {
  key: string;
  summary: string;
  next: string;
}

/** Only newly resolved pins have notices, so a plan of the lock neither repeats them nor needs the network. */
export async function pinNotices(
  context: OntologyContext,
  { pin, origin, passedOver = [] }: MainPin,
  types: OntologyPin["types"],
): Promise<PinNotice[]> {
  const { history, store } = context;
  const tag = pin.tag ?? pin.ref;
  if (origin !== "resolved" || tag === undefined) return [];
  const notices = passedOver.map(({ tag, branch }) => ({
    key: `tag:${tag}`,
    summary: `the tag ${tag} is passed over: it is on ${branch}, and a version is a tag of main`,
    next: ASK_FOR_RELEASE,
  }));
  const { branches, tags } = await context.fetchSource();
  if (tags.get(tag) !== pin.commit) return notices;
  // While main stands at its last release, a plain tag lands on that commit and has that release's types.
  const { isReleaseOf } = await import("./release.js");
  if (await isReleaseOf(store, history.get(pin.commit), tag)) return notices;
  for (const [type, pinned] of Object.entries(types)) {
    const [branch, tip] = [typeBranch(type), branches.get(typeBranch(type))];
    const files = pinned && tip ? (await store.changes(pinned, tip)).map(({ path }) => path) : [];
    const summary = `${tag} is a plain tag, which records no types: it lacks the changes of ${branch} to ${listed(files)}`;
    if (files.length > 0) notices.push({ key: `plain-tag:${type}`, summary, next: ASK_FOR_RELEASE });
  }
  return notices;
}

/** Makes sure that pinned commits are on disk. When they are, nothing touches the network. */
export async function obtainPins(context: OntologyContext, commits: string[]): Promise<void> {
  const { ontology, history, store, placeOf } = context;
  const missing = async (): Promise<string[]> => {
    // A fetch from a shallow source leaves commits without their parents, and git cannot list their history.
    await history.load(commits).catch((error) => {
      if (!hasCode(error, "GIT_FAILED")) throw error;
    });
    return commits.filter((commit) => !history.has(commit));
  };
  if ((await missing()).length === 0) return;
  await context.fetchSource();
  for (const commit of await missing()) await store.cache.fetchCommit(ontology.source, placeOf("source"), commit);
  const [gone] = await missing();
  if (!gone) return;
  throw new WopalError("PIN_GONE", {
    place: placeOf("source"),
    cause: `the lock pins ${shortId(gone)}, which neither this machine nor ${ontology.source.label} has`,
    next: `Run \`wopal ontology update ${shellWord(ontology.name)}\` to pin what the source has now.`,
  });
}
