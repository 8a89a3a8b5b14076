import { dirname, join, relative, resolve } from "node:path";
import { CAPABILITY_FOLDERS } from "../../capabilities/kinds.js";
import { ancestorsOf } from "../../common/paths.js";
import { blocked, change, claim, type Finding, notice } from "../../core/plan.js";
import { put } from "../../core/steps/files.js";
import type { Entry, Step } from "../../generated/plan.js";
import { MAIN } from "../../git/refs.js";
import { homeLayout } from "../../home/layout.js";
import { ABSENT, FOLDER, readEntry, sameEntry } from "../../host/files.js";
import { displayPath, realPath } from "../../host/paths.js";
import type { PlannedOntology } from "../../layers/ontology.js";
import { type PlanContext, recordedState } from "../context.js";
import { groupIds, layerChangeId } from "../ids.js";
import type { ManifestSubject } from "../manifest/files.js";
import { resource } from "../resource.js";
import { type CopiedFile, copySteps, type Listing, listCopies, wantedCopies } from "./base-copies.js";

/** The id of the base in the state. */
export const BASE = "base";

interface Folder {
  name: string;
  path: string;
  entry: Entry;
  /** Where it leads, if it is a link. */
  leadsTo?: string;
  /** What is in it, if it is a folder. */
  listing: Listing;
  /** The ontology's folder of this name, if it has one. */
  source?: string;
  /** Its files, where they matter: to be copied, or to tell copies from the user's files. */
  files: CopiedFile[];
}

/** The ontology that is the base after this plan: `null` for none, `undefined` when the plan leaves the base alone. */
export function baseOntology({ context, ontologies, released }: ManifestSubject): PlannedOntology | null | undefined {
  const { base, ontologies: declared } = context.manifest;
  if (!base) {
    // The base of an ontology that is skipped here stays, and that of one no longer declared until it is pruned.
    const held = recordedState(context, BASE)?.ontology;
    return held !== undefined &&
      (released.includes(groupIds.ontology(held)) || declared.some(({ name, skipped }) => name === held && !skipped))
      ? null
      : undefined;
  }
  if (isWaived({ context, ontologies })) return recordedState(context, BASE) ? null : undefined;
  return rival(context) ? undefined : ontologies.find(({ ontology }) => ontology.name === base.ontology);
}

/** A main that holds every type's capabilities would undo each space's selection, so it is the base only on request. */
function isWaived({ context, ontologies }: Pick<ManifestSubject, "context" | "ontologies">): boolean {
  const { base } = context.manifest;
  const planned = ontologies.find(({ ontology }) => ontology.name === base?.ontology);
  return base?.declared === false && planned?.mainIsShared === false;
}

function rival({ manifest, foreign }: PlanContext): Finding | undefined {
  const other = foreign.get(BASE);
  if (!other || !manifest.base || other.ontology === manifest.base.ontology) return undefined;
  const summary = `${displayPath(other.manifest)} keeps this home's base, from ontology ${other.ontology}`;
  const next = "Set `base: false` in one of the two manifests.";
  return manifest.base.declared ? blocked(BASE, summary, next) : notice(BASE, summary, next);
}

async function observeFolder(
  { manifest }: PlanContext,
  ontology: PlannedOntology | null,
  name: string,
): Promise<Folder> {
  const path = join(manifest.home, name);
  const entry = readEntry(path);
  const tree = await ontology?.store.read(`${ontology.main.tree}:${name}`);
  const isShipped = ontology && tree?.type === "tree";
  const needsFiles = manifest.base?.mode === "copy" || entry.kind === "folder";
  return {
    ...{ name, path, entry },
    leadsTo: entry.kind === "link" ? realPath(resolve(dirname(path), entry.target)) : undefined,
    listing: entry.kind === "folder" ? await listCopies(manifest.home, name) : new Map(),
    source: isShipped ? realPath(join(ontology.clone.path, name)) : undefined,
    files: isShipped && needsFiles ? await wantedCopies(ontology, name, tree.id) : [],
  };
}

async function observe(subject: ManifestSubject): Promise<Folder[]> {
  const ontology = baseOntology(subject);
  // A base that this manifest lets go of stays for another that keeps it.
  return ontology === undefined || (ontology === null && subject.context.foreign.has(BASE))
    ? []
    : Promise.all(CAPABILITY_FOLDERS.map((name) => observeFolder(subject.context, ontology, name)));
}

function diffFolder(subject: ManifestSubject, folder: Folder): Finding[] {
  const { context } = subject;
  const { name, path, entry, leadsTo, listing, source, files } = folder;
  const { home, base } = context.manifest;
  const written = new Map(Object.entries(recordedState(context, BASE)?.written ?? {}));
  const dependsOn = base ? [layerChangeId(base.ontology, MAIN)] : [];
  const planned = (
    summary: string,
    steps: Step[],
    action: "create" | "update" | "remove" = entry.kind === "absent" ? "create" : "update",
  ): Finding => change({ target: name, action, summary, dependsOn, steps });
  const inTheWay = (what: string): Finding[] => [
    blocked(name, `${displayPath(path)} ${what}`, "Move that away, perhaps into an overlay; or set `base: false`."),
  ];

  if (source === undefined && entry.kind === "link") {
    const isOurs =
      sameEntry(entry, written.get(name)) || leadsTo === join(homeLayout.ontology(home, base?.ontology ?? ""), name);
    const reason = isWaived(subject)
      ? "each space now selects its own capabilities"
      : "the ontology has no such folder";
    return isOurs ? [planned(base ? reason : "there is no base", [put(path, entry, ABSENT)], "remove")] : [];
  }
  if (source !== undefined && (entry.kind === "file" || entry.kind === "special")) return inTheWay("is a file");

  if (source === undefined || base?.mode === "copy") {
    const { steps, summary, strays } = copySteps(home, folder, written);
    return [
      ...(steps.length > 0 ? [planned(summary, steps, source === undefined ? "remove" : undefined)] : []),
      ...(source === undefined
        ? []
        : strays.map((stray) => notice(stray, `${stray} is not from the ontology, and stays`))),
      ...files.map((file) => claim(file.path, file.entry)),
      ...[...new Set(files.flatMap((file) => ancestorsOf(file.path)))].map((copied) => claim(copied, FOLDER)),
    ];
  }

  if (leadsTo === source) return [claim(name, entry)];
  const isCopy = (item: string, found: Entry): boolean =>
    found.kind === "folder" ||
    sameEntry(found, written.get(item)) ||
    sameEntry(found, files.find((file) => file.path === item)?.entry);
  const [own] = [...listing].find(([item, found]) => !isCopy(item, found)) ?? [];
  if (own !== undefined) return inTheWay(`has files of your own, such as ${own}`);
  // Relative, so that the link survives a move of the home.
  const link: Entry = { kind: "link", target: relative(home, source) };
  const steps: Step[] =
    listing.size > 0 ? [{ kind: "set-aside", path }, put(path, ABSENT, link)] : [put(path, entry, link)];
  return [planned(`link to ontology ${base?.ontology}`, steps), claim(name, link)];
}

/** The base: one ontology's capability folders in the home, as links or as copies. */
export const homeBase = resource(observe, (subject, folders) => {
  const contested = !isWaived(subject) && rival(subject.context);
  return contested ? [contested] : folders.flatMap((folder) => diffFolder(subject, folder));
});
