import { dirname } from "node:path";
import { asWopalError, type Problem, WopalError } from "../common/errors.js";
import { statOf } from "../host/files.js";
import { displayPath, isWithin } from "../host/paths.js";
import { readLock } from "./lock.js";
import type { Manifest } from "./model.js";

/** Checks the files that go with a manifest: its overlays, the sources of its `files`, and its lock. */
export function checkLocalFiles(manifest: Manifest): void {
  const problems = missingFiles(manifest);
  try {
    readLock(manifest.lockPath);
  } catch (error) {
    if (problems.length === 0) throw error;
    problems.push(...asWopalError(error).problems);
  }
  if (problems.length > 0) throw new WopalError("MANIFEST_INVALID", problems);
}

/** A file of something skipped counts only when it lies with the manifest, and so should be on every machine. */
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
      expect("folder", type.overlay, skipped, "ontologies", name, "types", type.name, "overlay");
  }
  for (const { name, overlay, files, skipped } of manifest.spaces) {
    expect("folder", overlay, skipped, "spaces", name, "overlay");
    for (const file of files)
      if ("from" in file) expect("file", file.from, skipped, "spaces", name, "files", file.path);
  }
  return problems;
}
