import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { compareText } from "../../common/text.js";
import type { DesiredKey, KeysFile } from "../../core/files/desired.js";
import { inspectPath, type PathState } from "../../core/files/inspect.js";
import { changeId, fileSet, keep, type PlanItem } from "../../core/plan.js";
import { blockingOnBadSettings, resource } from "../../core/resource.js";
import { META_FILE, WORKTREE } from "../../home/layout.js";
import { META_VERSION, parseSpaceMeta } from "../../home/space-meta.js";
import { sameEntry } from "../../host/files.js";
import { decoded } from "../../host/large-files.js";
import type { SpaceSubject } from "./subject.js";

const OWNER = "the space's selection";
/** The oldest format of space-meta.json that has every key that wopal writes. */
const COMPATIBLE_VERSION = 2;

function diffMeta({ space, skeleton, selection, files }: SpaceSubject, actual: PathState): PlanItem[] {
  if (!selection) return [keep(META_FILE)];
  const set = {
    key: META_FILE,
    owner: OWNER,
    target: posix.basename(META_FILE),
    dependsOn: [changeId(files.group, WORKTREE)],
  };
  const text = actual.content && decoded(actual.content);
  const isNeeded = selection.plugins !== undefined || selection.include.length + selection.exclude.length > 0;
  if (!isNeeded && (text === undefined || sameEntry(actual.entry, files.records.get(META_FILE)?.entry)))
    return [
      fileSet({ ...set, files: [], summary: "no longer needed: the space gets all the capabilities of its type" }),
    ];

  const present = text === undefined ? undefined : parseSpaceMeta(actual.path, text);
  // The order of a list, or the lack of an empty one, is not drift.
  const list = (key: "include" | "exclude"): DesiredKey[] => {
    if (!present || !isDeepStrictEqual(present[key].toSorted(compareText), selection[key]))
      return [{ path: [key], value: selection[key] }];
    return key in present.document ? [{ path: [key], value: present.document[key] }] : [];
  };
  const keys = [
    { path: ["version"], value: present?.document.version === COMPATIBLE_VERSION ? COMPATIBLE_VERSION : META_VERSION },
    { path: ["type"], value: space.type },
    { path: ["schema"], value: skeleton.schema },
    { path: ["source", "ontology"], value: space.ontology },
    ...list("include"),
    ...list("exclude"),
  ];
  const file: KeysFile = { path: META_FILE, policy: "keys", format: "json", keys };
  return [
    fileSet({ ...set, files: [file], summary: "records the space's type and its capabilities", noDiffs: !present }),
  ];
}

/** space-meta.json, from which the engine and the ecosystem's tools learn a space's selection. */
export const spaceMeta = blockingOnBadSettings(
  META_FILE,
  [META_FILE],
  resource(({ files }: SpaceSubject) => inspectPath(files, META_FILE), diffMeta),
);
