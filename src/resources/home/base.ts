import { join, posix, relative } from "node:path";
import { CAPABILITY_FOLDERS } from "../../capabilities/kinds.js";
import { isDisposable } from "../../common/disposable.js";
import { ancestorsOf } from "../../common/paths.js";
import type { Folder, Link, WholeFile } from "../../core/files/desired.js";
import { inspectPath, type PathState } from "../../core/files/inspect.js";
import { blocked, type FileSet, fileSet, keep, notice, type PlanItem } from "../../core/plan.js";
import { resource } from "../../core/resource.js";
import { put } from "../../core/steps/files.js";
import type { Entry, Step } from "../../generated/plan.js";
import { MAIN } from "../../git/run.js";
import { EXECUTABLE_MODE, LINK_MODE } from "../../git/trees.js";
import { homeLayout } from "../../home/layout.js";
import { ABSENT, fileEntry, readEntry, sameEntry } from "../../host/files.js";
import { displayPath, realPath } from "../../host/paths.js";
import { walk } from "../../host/walk.js";
import type { PlannedOntology } from "../../layers/ontology.js";
import { type PlanContext, recordedState } from "../context.js";
import { groupIds, layerChangeId } from "../ids.js";
import type { ManifestSubject } from "../manifest/files.js";

/** The id of the base in the state. */
export const BASE = "base";

interface BaseFolder {
  name: string;
  actual: PathState;
  /** The files and links in it, if it is a folder, by path from the home. */
  contents: Map<string, Entry>;
  /** The ontology's folder of this name, if it has one. */
  source?: string;
  /** Its files, where they matter: to be copied, or to tell copies from the user's files. */
  copies: (WholeFile | Link)[];
}

/** The ontology that is the base after this plan: `null` for none, `undefined` when the plan leaves the base alone. */
export function baseOntology({
  context,
  ontologies,
  dropped,
}: Pick<ManifestSubject, "context" | "ontologies" | "dropped">): PlannedOntology | null | undefined {
  const { base, ontologies: declared } = context.manifest;
  if (!base) {
    // The base of an ontology that is skipped here stays, and that of one no longer declared until it is pruned.
    const recorded = recordedState(context, BASE)?.ontology;
    return recorded !== undefined &&
      (dropped.includes(groupIds.ontology(recorded)) ||
        declared.some(({ name, skipped }) => name === recorded && !skipped))
      ? null
      : undefined;
  }
  if (isSkippedByDefault({ context, ontologies })) return recordedState(context, BASE) ? null : undefined;
  return claimedByAnother(context) ? undefined : ontologies.find(({ ontology }) => ontology.name === base.ontology);
}

/** A main that holds every type's capabilities would undo each space's selection, so it is the base only on request. */
function isSkippedByDefault({ context, ontologies }: Pick<ManifestSubject, "context" | "ontologies">): boolean {
  const { base } = context.manifest;
  const planned = ontologies.find(({ ontology }) => ontology.name === base?.ontology);
  return base?.declared === false && planned?.mainIsShared === false;
}

function claimedByAnother({ manifest, foreign }: PlanContext): PlanItem | undefined {
  const other = foreign.get(BASE);
  if (!other || !manifest.base || other.ontology === manifest.base.ontology) return undefined;
  const summary = `${displayPath(other.manifest)} already sets this home's base, to ontology ${other.ontology}`;
  const next = "Set `base: false` in one of the two manifests.";
  return manifest.base.declared ? blocked(BASE, summary, next) : notice(BASE, summary, next);
}

/**
 * The files of one capability folder of main. A link is copied only if it stays among the base's folders. On Windows, where
 * a link needs a privilege, what it leads to is copied. `entered` holds the trees on the way, so that a loop ends.
 */
async function copiesOf(
  ontology: PlannedOntology,
  folder: string,
  tree: string,
  entered: string[] = [],
): Promise<BaseFolder["copies"]> {
  const { store, main } = ontology;
  if (entered.includes(tree)) return [];
  const files = [...(await store.files(tree))].map(async ([name, { id, mode }]): Promise<BaseFolder["copies"]> => {
    const path = `${folder}/${name}`;
    const blob = await store.read(id);
    if (blob.type !== "blob" || /(^|\/)(\.\.?|\.git)(\/|$)|[\\\n]/i.test(name)) return [];
    const file = { path, policy: "managed", noFollow: true } as const;
    if (mode !== LINK_MODE)
      return [
        {
          ...file,
          content: blob.content,
          origin: "the ontology's",
          mode: mode === EXECUTABLE_MODE ? 0o777 : undefined,
        },
      ];
    const link = blob.content.toString();
    const [top] = posix.join(posix.dirname(path), link).split("/");
    const goal = await store.read(`${main.tree}:${path}`);
    if (!CAPABILITY_FOLDERS.some((known) => known === top) || goal.type === "outside") return [];
    if (process.platform !== "win32") return [{ ...file, link }];
    if (goal.type === "tree") return copiesOf(ontology, path, goal.id, [...entered, tree]);
    return goal.type === "blob" ? [{ ...file, content: goal.content, origin: "the ontology's" }] : [];
  });
  return (await Promise.all(files)).flat();
}

async function observeFolder(
  { context, files }: ManifestSubject,
  ontology: PlannedOntology | null,
  name: string,
): Promise<BaseFolder> {
  const actual = await inspectPath(files, name, false);
  const tree = await ontology?.store.read(`${ontology.main.tree}:${name}`);
  const isShipped = ontology && tree?.type === "tree";
  const isFolder = actual.entry.kind === "folder";
  const found = isShipped && isFolder ? (await walk(actual.path)).filter(({ kind }) => kind !== "folder") : [];
  return {
    ...{ name, actual },
    contents: new Map(found.map(({ path }) => [`${name}/${path}`, readEntry(join(actual.path, path))])),
    source: isShipped ? realPath(join(ontology.clone.path, name)) : undefined,
    copies:
      isShipped && (isFolder || context.manifest.base?.mode === "copy") ? await copiesOf(ontology, name, tree.id) : [],
  };
}

async function observe(subject: ManifestSubject): Promise<BaseFolder[] | undefined> {
  const ontology = baseOntology(subject);
  // A base that this manifest gives up stays for another manifest that declares it.
  if (ontology === undefined || (ontology === null && subject.context.foreign.has(BASE))) return undefined;
  return Promise.all(CAPABILITY_FOLDERS.map((name) => observeFolder(subject, ontology, name)));
}

function diffFolder(subject: ManifestSubject, { name, actual, contents, source, copies }: BaseFolder): PlanItem[] {
  const { home, base } = subject.context.manifest;
  const { records } = subject.files;
  const { entry, path, leadsTo } = actual;
  const dependsOn = base ? [layerChangeId(base.ontology, MAIN)] : [];
  const set: FileSet = {
    key: name,
    owner: "the base",
    dependsOn,
    noDiffs: true,
    action: entry.kind === "absent" ? "create" : "update",
  };
  const inTheWay = (what: string): PlanItem[] => [
    blocked(name, `${displayPath(path)} ${what}`, "Move that away, perhaps into an overlay; or set `base: false`."),
    keep(name),
  ];

  if (source === undefined) {
    const reason = isSkippedByDefault(subject)
      ? "each space now selects its own capabilities"
      : "the ontology has no such folder";
    // Another program may have made the link.
    const prepare =
      leadsTo === join(homeLayout.ontology(home, base?.ontology ?? ""), name) ? [put(path, entry, ABSENT)] : [];
    const summary = entry.kind !== "link" ? undefined : base ? reason : "there is no base";
    return [fileSet({ ...set, action: "remove", files: [], prepare, summary })];
  }
  if (entry.kind === "file" || entry.kind === "special") return inTheWay("is a file");

  const copied = new Map(copies.map((file) => [file.path, file]));
  if (base?.mode === "copy") {
    const folders = new Set(copies.flatMap((file) => ancestorsOf(file.path)));
    const strays = [...contents.keys()].filter(
      (file) => !copied.has(file) && !records.has(file) && !isDisposable(file),
    );
    const files = [
      ...[...folders].map((folder): Folder => ({ path: folder, policy: "managed", folder: true, noFollow: true })),
      ...copies,
    ];
    return [
      fileSet({ ...set, files }),
      ...strays.map((stray) => notice(stray, `${stray} is not from the ontology, and stays`)),
    ];
  }

  const entryOf = (file?: WholeFile | Link): Entry | undefined =>
    file && ("link" in file ? { kind: "link", target: file.link } : fileEntry(file.content));
  const isCopy = ([file, found]: [string, Entry]): boolean =>
    sameEntry(found, records.get(file)?.entry) || sameEntry(found, entryOf(copied.get(file)));
  const [own] = [...contents].find((item) => !isCopy(item) && !isDisposable(item[0])) ?? [];
  if (own !== undefined) return inTheWay(`has files of your own, such as ${own}`);
  // Relative, so that the link survives a move of the home. A junction cannot be.
  const link: Link = {
    path: name,
    policy: "managed",
    link: process.platform === "win32" ? source : relative(home, source),
  };
  const prepare: Step[] = entry.kind === "folder" && !actual.vacant ? [{ kind: "set-aside", path }] : [];
  return [fileSet({ ...set, files: [link], prepare, summary: `link to ontology ${base?.ontology}` })];
}

/** The base: one ontology's capability folders in the home, as links or as copies. */
export const homeBase = resource(observe, (subject, folders) => {
  const contested = !isSkippedByDefault(subject) && claimedByAnother(subject.context);
  const items = folders?.flatMap((folder) => diffFolder(subject, folder)) ?? CAPABILITY_FOLDERS.map(keep);
  return contested ? [contested, ...items] : items;
});
