import { join, posix } from "node:path";
import { CAPABILITY_FOLDERS } from "../../capabilities/kinds.js";
import { ancestorsOf } from "../../common/paths.js";
import { plural } from "../../common/text.js";
import { put, putFile } from "../../core/steps/files.js";
import type { Entry, Step } from "../../generated/plan.js";
import { EXECUTABLE_MODE, LINK_MODE } from "../../git/trees.js";
import { ABSENT, fileEntry, readEntry, sameEntry } from "../../host/files.js";
import { walk } from "../../host/walk.js";
import type { PlannedOntology } from "../../layers/ontology.js";

/** What is below a base folder, by path from the home. */
export type Listing = Map<string, Entry>;

export interface CopiedFile {
  /** From the home. */
  path: string;
  entry: Entry;
  content: Buffer;
  mode?: number;
}

export async function listCopies(home: string, folder: string): Promise<Listing> {
  const found = await walk(join(home, folder));
  return new Map(found.map(({ path }) => [`${folder}/${path}`, readEntry(join(home, folder, path))]));
}

/** The files of one capability folder of main. A link is copied only if it stays among the base's folders. */
export async function wantedCopies(
  { store, main }: PlannedOntology,
  folder: string,
  tree: string,
): Promise<CopiedFile[]> {
  const files = [...(await store.files(tree))].map(async ([name, { id, mode }]): Promise<CopiedFile[]> => {
    const path = `${folder}/${name}`;
    const blob = await store.read(id);
    if (blob.type !== "blob" || /(^|\/)(\.\.?|\.git)(\/|$)|[\\\n]/i.test(name)) return [];
    const { content } = blob;
    if (mode !== LINK_MODE)
      return [{ path, entry: fileEntry(content), content, mode: mode === EXECUTABLE_MODE ? 0o777 : undefined }];
    const target = content.toString();
    const [top] = posix.join(posix.dirname(path), target).split("/");
    const staysInside =
      CAPABILITY_FOLDERS.some((known) => known === top) &&
      (await store.read(`${main.tree}:${path}`)).type !== "outside";
    return staysInside ? [{ path, entry: { kind: "link", target }, content }] : [];
  });
  return (await Promise.all(files)).flat();
}

interface Copies {
  name: string;
  entry: Entry;
  listing: Listing;
  files: CopiedFile[];
}

interface Sync {
  steps: Step[];
  summary: string;
  /** Files that wopal did not put there. */
  strays: string[];
}

/** Makes a base folder hold these copies: what wopal wrote and no longer wants goes, and so does what is in their way. */
export function copySteps(home: string, { name, entry, listing, files }: Copies, written: Map<string, Entry>): Sync {
  const wanted = new Set(files.map(({ path }) => path));
  const wantedFolders = new Set([...wanted].flatMap(ancestorsOf));
  const present: [string, Entry][] = [[name, entry], ...listing];

  const isUnwanted = ([path, found]: [string, Entry]): boolean =>
    !wanted.has(path) &&
    ((written.has(path) && written.get(path)?.kind !== "folder") ||
      wantedFolders.has(path) ||
      ancestorsOf(path).some((folder) => wanted.has(folder))) &&
    found.kind !== "absent";
  const leaves = present.filter(([, found]) => found.kind !== "folder");
  const removed = new Map(leaves.filter(isUnwanted));
  const strays = leaves
    .filter(([path]) => path !== name && !wanted.has(path) && !removed.has(path))
    .map(([path]) => path);
  const occupied = new Set([...wantedFolders, ...strays.flatMap(ancestorsOf)]);
  // A run that was cut short may have taken the files out of a folder, and not the folder.
  const ownFolders = [...written].flatMap(([path, { kind }]) => (kind === "folder" ? path : []));
  const vacated = new Set([...[...removed.keys()].flatMap(ancestorsOf), ...ownFolders]);
  const gone = present.filter(([path, found]) =>
    found.kind === "folder"
      ? !occupied.has(path) && (vacated.has(path) || [...ancestorsOf(path), path].some((step) => wanted.has(step)))
      : removed.has(path),
  );

  const before = (path: string): Entry =>
    listing.get(path)?.kind === "folder" ? ABSENT : (listing.get(path) ?? ABSENT);
  const stale = files.filter((file) => !sameEntry(listing.get(file.path), file.entry));
  const edited = stale.filter(({ path }) => listing.has(path) && !sameEntry(listing.get(path), written.get(path)));
  const parts = [
    stale.length > 0 && `copies ${plural(stale.length, "file")}`,
    edited.length > 0 && `${edited.length} of them over your edits, which are backed up`,
    removed.size > 0 && `removes ${plural(removed.size, entry.kind === "link" ? "link" : "file")}`,
  ];
  return {
    steps: [
      ...gone.toReversed().map(([path, found]) => put(join(home, path), found, ABSENT)),
      ...stale.map(({ path, entry: after, content, mode }) =>
        after.kind === "file"
          ? putFile(join(home, path), before(path), content, mode)
          : put(join(home, path), before(path), after),
      ),
    ],
    summary: parts.filter(Boolean).join(", ") || "removes empty folders",
    strays,
  };
}
