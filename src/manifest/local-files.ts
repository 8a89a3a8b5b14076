import { dirname } from "node:path";
import { type Problem, WopalError } from "../common/errors.js";
import { statOf } from "../host/files.js";
import { displayPath, isWithin } from "../host/paths.js";
import type { Manifest } from "./model.js";

/** Checks that overlays and the sources of `files` exist. Those of what is skipped count when they lie beside the manifest. */
export function checkLocalFiles(manifest: Manifest): void {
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
  if (problems.length > 0) throw new WopalError("MANIFEST_INVALID", problems);
}
