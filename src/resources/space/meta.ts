import { isDeepStrictEqual } from "node:util";
import { serializeStored } from "../../common/stored.js";
import { compareText } from "../../common/text.js";
import { fileDiff } from "../../core/diff.js";
import { changeId, claim, type Finding } from "../../core/plan.js";
import { put } from "../../core/steps/files.js";
import { META_FILE, WORKTREE } from "../../home/layout.js";
import { META_VERSION, parseSpaceMeta, type SpaceMeta } from "../../home/space-meta.js";
import { ABSENT, fileEntry, readText, sameEntry } from "../../host/files.js";
import { isJsonObject, type JsonObject } from "../../host/jsonc.js";
import type { Selection } from "../../layers/selection.js";
import { groupIds } from "../ids.js";
import { resource, unlessUnreadable } from "../resource.js";
import { changeAt, look, refusal, type Spot, writeTo } from "./spot.js";
import type { SpaceSubject } from "./subject.js";

const TARGET = "space-meta.json";
/** The oldest format that has every key that wopal writes. */
const COMPATIBLE_VERSION = 2;

interface Actual {
  spot: Spot;
  text?: string;
}

function observe(subject: SpaceSubject): Actual {
  const spot = look(subject, META_FILE);
  return { spot, text: spot.entry.kind === "file" ? readText(spot.source) : undefined };
}

function wantedDocument({ space, skeleton }: SpaceSubject, selection: Selection, present: JsonObject = {}): JsonObject {
  return {
    ...present,
    version: present.version === COMPATIBLE_VERSION ? COMPATIBLE_VERSION : META_VERSION,
    type: space.type,
    schema: skeleton.schema,
    source: { ...(isJsonObject(present.source) && present.source), ontology: space.ontology },
    include: selection.include,
    exclude: selection.exclude,
  };
}

/** The order of a list, or the lack of an empty one, is not drift. */
function normalized({ document, include, exclude }: SpaceMeta): JsonObject {
  return { ...document, include: include.toSorted(compareText), exclude: exclude.toSorted(compareText) };
}

function diff(subject: SpaceSubject, { spot, text }: Actual): Finding[] {
  const { space, selection, written } = subject;
  if (!selection) return [];
  const isNeeded = selection.plugins !== undefined || selection.include.length + selection.exclude.length > 0;
  if (!isNeeded && text === undefined) return [];

  const draft = { target: TARGET, dependsOn: [changeId(groupIds.space(space.name), WORKTREE)] };
  const isOurs = text === undefined || sameEntry(spot.entry, written.get(META_FILE));
  if (!isNeeded && isOurs) {
    const steps = [put(spot.path, spot.entry, ABSENT)];
    return [changeAt(subject, META_FILE, { ...draft, action: "remove", summary: "there is no selection", steps })];
  }

  const present = text === undefined ? undefined : parseSpaceMeta(spot.source, text);
  const document = wantedDocument(subject, selection, present?.document);
  if (present && isDeepStrictEqual(normalized(present), document)) return [];
  const wanted = serializeStored(document);
  const recorded = changeAt(subject, META_FILE, {
    ...draft,
    action: present ? "update" : "create",
    summary: "records the type and the selection",
    diffs: present && [fileDiff(META_FILE, Buffer.from(text ?? ""), Buffer.from(wanted))],
    steps: [writeTo(spot, wanted)],
  });
  return [refusal(spot, "file", TARGET) ?? recorded, ...(isOurs ? [claim(META_FILE, fileEntry(wanted))] : [])];
}

/** space-meta.json, from which the engine and the ecosystem's tools learn a space's selection. */
export const spaceMeta = unlessUnreadable(resource(observe, diff), TARGET, META_FILE);
