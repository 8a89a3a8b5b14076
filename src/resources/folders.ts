import { FOLDER, fileEntry } from "../host/files.js";
import { MEMORY_FOLDER } from "../host/home.js";
import { claim, type Finding } from "./finding.js";
import { put } from "./put.js";
import { isInRepo } from "./repos.js";
import { resource } from "./resource.js";
import type { SpaceSubject } from "./space.js";
import { changeAt, look, refusal, type Spot, writeTo } from "./spot.js";

interface Observed {
  spot: Spot;
  /** The empty files that keep the folder in git. */
  keep: Spot[];
}

function observe(subject: SpaceSubject): Observed[] {
  const { space, skeleton } = subject;
  const declared = space.dirs.filter((dir) => !space.repos.some(({ path }) => path === dir));
  const folders = new Map<string, string[]>([
    ...declared.map((path): [string, string[]] => [path, []]),
    ...skeleton.folders
      .filter(({ path }) => !isInRepo(space, path))
      .map(({ path, keep }): [string, string[]] => [path, keep]),
  ]);
  if (space.memory !== undefined) folders.delete(MEMORY_FOLDER);
  return [...folders].map(([path, keep]) => ({
    spot: look(subject, path),
    keep: keep.map((file) => look(subject, file)),
  }));
}

function diffFolder(subject: SpaceSubject, { spot, keep }: Observed): Finding[] {
  const target = `${spot.name}/`;
  const isThere = spot.entry.kind === "folder";
  const refused = isThere ? undefined : refusal(spot, "folder", target);
  if (refused) return [refused];

  const missing = keep.filter(({ entry, obstacle }) => entry.kind === "absent" && !obstacle);
  const claims = [claim(spot.name, FOLDER), ...keep.map(({ name }) => claim(name, fileEntry("")))];
  const steps = [...(isThere ? [] : [put(spot.path, spot.entry, FOLDER)]), ...missing.map((file) => writeTo(file, ""))];
  if (steps.length === 0) return claims;
  const summary = isThere
    ? `gets its ${missing.map(({ name }) => name.slice(target.length)).join(", ")}`
    : "new folder";
  return [changeAt(subject, spot.name, { target, action: isThere ? "update" : "create", summary, steps }), ...claims];
}

/** The skeleton's folders, and `dirs`. */
export const spaceFolders = resource(observe, (subject, folders) =>
  folders.flatMap((folder) => diffFolder(subject, folder)),
);
