import { basename, dirname, join, resolve } from "node:path";
import { WopalError } from "../common/errors.js";
import { isAtOrBelow } from "../common/paths.js";
import { compareText } from "../common/text.js";
import type { Store, TreeEdits } from "../git/store.js";
import { EXECUTABLE_MODE, FILE_MODE, LINK_MODE } from "../git/trees.js";
import { contentAt, digestOf, exists, fileMode, readEntry } from "../host/files.js";
import { type Content, startOf } from "../host/large-files.js";
import { isWithin, realPath } from "../host/paths.js";
import { type WalkEntry, walk } from "../host/walk.js";
import { privateFiles } from "./private-files.js";

/** A file on disk, as git would store it. */
export interface OverlayFile {
  path: string;
  mode: string;
  content: Content;
}

/** A change to an overlay folder, which need not exist yet. Paths start at that folder. */
export interface OverlayEdit {
  folder: string;
  summary: string;
  /** Files or whole folders, which are removed before `files` are written. */
  removed: string[];
  files: OverlayFile[];
}

const SKIPPED_NAMES = [".git", ".DS_Store", "node_modules"];

/** Whether an overlay skips this path. */
export function isSkippedPath(path: string): boolean {
  return path.split("/").some((name) => SKIPPED_NAMES.includes(name));
}

function readOverlayFile(root: string, { path, kind }: WalkEntry, place: string): OverlayFile {
  const absolute = join(root, path);
  const entry = kind === "link" ? readEntry(absolute) : undefined;
  if (entry?.kind !== "link") {
    const mode = (fileMode(absolute) ?? 0) & 0o100 ? EXECUTABLE_MODE : FILE_MODE;
    return { path, mode, content: contentAt(absolute) ?? Buffer.alloc(0) };
  }
  if (resolve(dirname(absolute), entry.target) === entry.target || !isWithin(root, realPath(absolute))) {
    throw new WopalError("OVERLAY_INVALID", {
      place,
      cause: `the link ${absolute} is absolute or leaves the overlay`,
      next: "Put the file itself there, or a relative link to another file of the overlay.",
    });
  }
  return { path, mode: LINK_MODE, content: Buffer.from(entry.target) };
}

export interface Overlay {
  files: OverlayFile[];
  /** The private files and folders that it also holds. */
  leftOut: string[];
}

/** `place` is where the manifest names the folder. */
export async function inspectOverlay(root: string, place: string): Promise<Overlay> {
  if (readEntry(root).kind !== "folder") {
    // Read as empty, a mistyped or unmounted folder would take its files out of the layer.
    throw new WopalError("OVERLAY_INVALID", {
      place,
      cause: `there is no folder ${root}`,
      next: "Create it, or correct the path.",
    });
  }
  const found = await walk(root, SKIPPED_NAMES);
  const unreadable = found.find(({ kind }) => kind === "unreadable");
  if (unreadable) {
    const cause = `the name of ${join(root, unreadable.path)} is not UTF-8`;
    throw new WopalError("OVERLAY_INVALID", { place, cause, next: "Rename it, or take it out of the overlay." });
  }
  const entries = new Map(
    found.flatMap((entry) => (["file", "link"].includes(entry.kind) ? [[entry.path, entry]] : [])),
  );
  // What its name leaves out is never read: an agent's transcripts are large, and its logs have absolute links.
  const files = new Map<string, OverlayFile>();
  const read = (path: string): OverlayFile => {
    const file = files.get(path) ?? readOverlayFile(root, entries.get(path) as WalkEntry, place);
    files.set(path, file);
    return file;
  };
  const hidden = privateFiles(basename(root), [...entries.keys()], (path, onlyStart) => {
    const { content } = read(path);
    return (onlyStart ? startOf(content) : content).toString();
  });
  return {
    files: [...entries.keys()].filter((path) => !hidden.has(path)).map(read),
    leftOut: [...new Set(hidden.values())],
  };
}

/** The files of an overlay folder, less the private ones. */
export async function readOverlay(root: string, place: string): Promise<OverlayFile[]> {
  return (await inspectOverlay(root, place)).files;
}

/** Whether an overlay at `folder` would leave this file out. */
export function isPrivateIn(folder: string, { path, content }: OverlayFile): boolean {
  return privateFiles(basename(folder), [path], () => content.toString()).size > 0;
}

/** What `inspectOverlay` will give once an edit has been made. */
export async function readEditedOverlay({ folder, removed, files }: OverlayEdit, place: string): Promise<Overlay> {
  const replaced = [...removed, ...files.map(({ path }) => path)];
  const present = exists(folder) ? await inspectOverlay(folder, place) : { files: [], leftOut: [] };
  const hidden = files.filter((file) => isPrivateIn(folder, file));
  const kept = [
    ...present.files.filter(({ path }) => !replaced.some((gone) => isAtOrBelow(gone, path))),
    ...files.filter((file) => !isSkippedPath(file.path) && !hidden.includes(file)),
  ].sort((a, b) => compareText(a.path, b.path));
  return { files: kept, leftOut: [...new Set([...present.leftOut, ...hidden.map(({ path }) => path)])] };
}

export function digestOfFiles(files: OverlayFile[]): string {
  return digestOf(files.map(({ path, mode, content }) => `${mode} ${digestOf(content)} ${path}\0`).join(""));
}

export async function storeFiles(store: Store, files: OverlayFile[]): Promise<TreeEdits> {
  const versions = files.map(
    async ({ path, mode, content }) => [path, { mode, id: await store.writeBlob(content) }] as const,
  );
  return new Map(await Promise.all(versions));
}
