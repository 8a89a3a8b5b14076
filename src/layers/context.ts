import { isAtOrBelow } from "../common/paths.js";
import type { Lock } from "../generated/lock.js";
import type { Cache, RefFilter } from "../git/cache.js";
import { type Clone, observeClone, storableBranches, trackedBranches } from "../git/clone.js";
import type { SourceRefs } from "../git/fetch.js";
import { History } from "../git/history.js";
import { MAIN } from "../git/run.js";
import { Store } from "../git/store.js";
import { homeLayout } from "../home/layout.js";
import type { Manifest, Ontology } from "../manifest/model.js";
import { spaceBranch, typesAmong } from "./branches.js";
import type { OverlayEdit } from "./overlay.js";
import type { Side } from "./sides.js";
import { starterRefs } from "./starter.js";

/** Per-command planning options. */
export interface PlanOptions {
  /** Ontologies whose pins move to the newest that their declaration allows. */
  update?: string[];
  /** Update the spaces that were held back when they were adopted. */
  updateHeldBack?: boolean;
  /** A type that is about to take changes, and so needs a branch even where it had none. */
  receivingType?: string;
  /** Commits, already in the cache, that extend a layer's branch before it is carried. */
  extensions?: { ontology: string; branch: string; commit: string }[];
  /** Changes to overlay folders. The plan makes them, and sees the layers as if they were made already. */
  overlayEdits?: OverlayEdit[];
  /** External skills, by their key in the lock, whose pins move to the newest. */
  updateSkills?: string[];
  /** Pins that take the place of the lock's. */
  skillPins?: Lock["skills"];
  /** Own changes to drop from the plan's spaces: those at or below `paths`, or all. */
  reset?: { paths?: string[] };
  /** The side that wins the conflicts of these ontologies: with `inSpaces` in the plan's spaces, else on main and the types. */
  resolve?: { side: Side; ontologies: string[]; inSpaces?: boolean };
}

/** All that is needed to reason about one ontology without changing its clone. */
export interface OntologyContext {
  manifest: Manifest;
  lock: Lock;
  options: PlanOptions;
  ontology: Ontology;
  clone: Clone;
  store: Store;
  /** Already has the clone's branches loaded. */
  history: History;
  /** The file and line of one of this ontology's keys in the manifest. */
  placeOf(...keyPath: string[]): string;
  /** The source's refs that the ontology can use, as they are now. This uses the network, once. */
  fetchSource(): Promise<SourceRefs>;
}

/** Of a source with many branches, few are needed. */
function refsOf({ ref, version }: Ontology): RefFilter {
  return (name, kind) =>
    name === ref || (kind === "tag" ? version !== undefined : name === MAIN || typesAmong([name]).length > 0);
}

export async function openOntology(
  inputs: Pick<OntologyContext, "manifest" | "lock" | "options">,
  ontology: Ontology,
  cache: Cache,
): Promise<OntologyContext> {
  const { manifest, options } = inputs;
  // A space's damaged branch blocks that space alone.
  const isOfSpace = (branch: string): boolean => branch.startsWith(spaceBranch(""));
  const clone = await observeClone(homeLayout.ontology(manifest.home, ontology.name), isOfSpace);
  const store = new Store(cache, clone.state === "present" ? clone.path : undefined);
  const history = new History(store);
  await history.load([...clone.branches.values(), ...(options.extensions ?? []).map(({ commit }) => commit)]);

  const placeOf = (...keyPath: string[]): string => manifest.placeOf("ontologies", ontology.name, ...keyPath);
  const { source } = ontology;
  let refs: Promise<SourceRefs> | undefined;
  const fetchSource = (): Promise<SourceRefs> => {
    refs ??=
      source.kind === "builtin"
        ? starterRefs(store, history)
        : cache.fetch(source, placeOf("source"), refsOf(ontology));
    return refs;
  };
  return { ...inputs, ontology, clone, store, history, placeOf, fetchSource };
}

/**
 * What the clone's remote-tracking branches should be, as of the last fetch; nothing if there was none. Those that
 * the ontology does not use were fetched by the user, and stay.
 */
export async function branchesToTrack({
  ontology,
  clone,
  store,
}: OntologyContext): Promise<Record<string, string> | undefined> {
  const { head, branches } = await store.cache.knownRefs(ontology.source);
  const isUsed = refsOf(ontology);
  const used = [...branches].filter(([name, commit]) => isUsed(name, "branch") || commit === head);
  if (used.length === 0) return undefined;
  const isInTheWay = (name: string): boolean =>
    used.some(([other]) => isAtOrBelow(name, other) || isAtOrBelow(other, name));
  const others = [...trackedBranches(clone, ontology.source)].filter(
    ([name]) => name !== "HEAD" && !isUsed(name, "branch") && !isInTheWay(name),
  );
  return Object.fromEntries(storableBranches([...others, ...used]));
}

export function isUpdating({ ontology, options }: OntologyContext): boolean {
  return options.update?.includes(ontology.name) ?? false;
}
