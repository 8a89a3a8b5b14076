import { dirname } from "node:path";
import { asWopalError, type Problem, WopalError } from "../common/errors.js";
import { listed } from "../common/text.js";
import { homeLayout } from "../home/layout.js";
import { listFolder, statOf } from "../host/files.js";
import { displayPath, isWithin, realPath } from "../host/paths.js";
import { findManifest, knownManifests } from "./find.js";
import { type ManifestFlags, presumedHome } from "./flags.js";
import { findLocal } from "./local.js";
import { readPins } from "./local-lock.js";
import type { Manifest } from "./model.js";
import { readManifestFile, readManifestText } from "./read/index.js";
import { resolveManifest } from "./resolve/index.js";
import type { ManifestFile } from "./resolve/local.js";

/** The manifest's path, for a command that cannot do without one. */
export async function requireManifest(flags: ManifestFlags): Promise<string> {
  const path = await findManifest(flags);
  if (!path) throw notFound(presumedHome(flags));
  return path;
}

/** Finds, reads and checks the manifest. */
export async function loadManifest(flags: ManifestFlags): Promise<Manifest> {
  return loadManifestAt(await requireManifest(flags), flags);
}

/** Reads a manifest, and merges its local file over it. `edited` is a new text for one of the two, which need not exist. */
export async function loadManifestAt(
  path: string,
  flags: ManifestFlags,
  edited?: { path: string; text: string },
): Promise<Manifest> {
  const read = async (file: string): Promise<ManifestFile> => ({
    path: file === path ? realPath(file) : file,
    tree: await (file === edited?.path
      ? readManifestText(file, edited.text, presumedHome(flags))
      : readManifestFile(file, presumedHome(flags))),
  });
  const localPath = edited && edited.path !== path ? edited.path : findLocal(path);
  const shared = await read(path);
  if (!localPath) return resolveManifest(shared.path, shared.tree, flags);
  return (await import("./resolve/local.js")).resolveWithLocal(shared, await read(localPath), flags);
}

/** Checks a text as if it were the manifest at `path`, which need not exist. No local file is merged. */
export async function loadManifestText(path: string, text: string, flags: ManifestFlags): Promise<Manifest> {
  const real = realPath(path);
  return resolveManifest(real, await readManifestText(real, text, presumedHome(flags)), flags);
}

export function notFound(home: string): WopalError {
  const known = knownManifests(home).map(displayPath);
  const writer =
    listFolder(homeLayout.ontologies(home)).length > 0
      ? "for what the home has with `wopal import`"
      : "with `wopal init`";
  return known.length > 1
    ? new WopalError("MANIFEST_AMBIGUOUS", {
        cause: `there is no manifest here, and the home knows several: ${listed(known, 10)}`,
        next: "Name one with --config.",
      })
    : new WopalError("MANIFEST_NOT_FOUND", {
        cause: "there is no manifest in this folder or above it",
        next: `Write one ${writer}, or name one with --config.`,
      });
}

/** Checks the files that go with a manifest: its overlays, the sources of its `files`, and its lock. */
export function checkLocalFiles(manifest: Manifest): void {
  const problems = missingFiles(manifest);
  try {
    readPins(manifest);
  } catch (error) {
    if (problems.length === 0) throw error;
    problems.push(...asWopalError(error).problems);
  }
  if (problems.length > 0) throw new WopalError("MANIFEST_INVALID", problems);
}

/** A skipped space's or ontology's file is required only if it is in the manifest's folder, which every machine has. */
function missingFiles(manifest: Manifest): Problem[] {
  const problems: Problem[] = [];
  const expect = (kind: "file" | "folder", path: string | undefined, skipped: boolean, ...keyPath: string[]): void => {
    if (!path || (skipped && !isWithin(dirname(manifest.path), path))) return;
    const stats = statOf(path);
    if (kind === "file" ? stats?.isFile() : stats?.isDirectory()) return;
    problems.push({
      place: manifest.placeOf(...keyPath),
      cause: `${displayPath(path)} ${stats ? `is not a ${kind}` : "does not exist"}`,
      next: `Create the ${kind}, or correct the path. A relative one starts at the manifest's folder.`,
    });
  };
  for (const { name, types, skipped } of manifest.ontologies) {
    for (const type of types)
      for (const { folder, key } of type.overlays)
        expect("folder", folder, skipped, "ontologies", name, "types", type.name, ...key);
  }
  for (const { name, overlays, files, skipped } of manifest.spaces) {
    for (const { folder, key } of overlays) expect("folder", folder, skipped, "spaces", name, ...key);
    for (const file of files)
      if ("from" in file) expect("file", file.from, skipped, "spaces", name, "files", file.path);
  }
  return problems;
}
