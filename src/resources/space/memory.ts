import { dirname, isAbsolute, join, posix, relative, resolve } from "node:path";
import { listed, plural } from "../../common/text.js";
import { blocked, claim, type Finding } from "../../core/plan.js";
import { put, putFile } from "../../core/steps/files.js";
import type { Entry, PutStep } from "../../generated/plan.js";
import { MEMORY_FOLDER } from "../../home/layout.js";
import {
  ABSENT,
  FOLDER,
  fileEntry,
  fileMode,
  listFolder,
  readBytes,
  readEntry,
  sameEntry,
  statOf,
} from "../../host/files.js";
import { displayPath, isWithin, realPath } from "../../host/paths.js";
import { walk } from "../../host/walk.js";
import { resource } from "../resource.js";
import { skeletonSeeds } from "./files.js";
import { changeAt, lookInSpace, type Spot } from "./spot.js";
import type { SpaceSubject } from "./subject.js";

/** Something in the space's own memory folder, and what the declared folder has under that name. */
interface Item {
  name: string;
  local: Entry;
  /** What `local` becomes in the declared folder. */
  moved: Entry;
  kept: Entry;
  content?: Buffer;
  mode?: number;
}

interface Actual {
  folder: string;
  kept: Entry;
  link: Spot;
  leadsTo: string;
  items: Item[];
  /** What is still in the folder that was declared before this one. */
  former: Item[];
  /** The space's own folder keeps this mode, and so its privacy, when it moves. */
  mode?: number;
  /** Names that cannot be read, so that the folder could never be emptied. */
  unmovable: string[];
}

/** A relative link that leads out of the memory must still lead there from its new place. */
function afterMove(local: Entry, from: string, to: string, name: string): Entry {
  if (local.kind !== "link" || isAbsolute(local.target)) return local;
  const goal = resolve(from, dirname(name), local.target);
  return isWithin(from, goal) ? local : { kind: "link", target: relative(join(to, dirname(name)), goal) };
}

/** A folder stays its owner's to write in, or nothing could move into it. */
function modeOf(path: string, { kind }: Entry): number | undefined {
  return kind === "folder" ? ((statOf(path)?.mode ?? 0) & 0o777) | 0o700 : fileMode(path);
}

function unmovableIn(root: string, items: Item[]): string[] {
  const readable = new Set(items.filter(({ local }) => local.kind !== "absent").map(({ name }) => name));
  return [".", ...items.filter(({ local }) => local.kind === "folder").map(({ name }) => name)]
    .flatMap((folder) => listFolder(join(root, folder)).map((name) => posix.join(folder, name)))
    .filter((name) => !readable.has(name));
}

async function itemsIn(source: string, folder: string, from = source): Promise<Item[]> {
  return (await walk(source)).map(({ path: name, kind }): Item => {
    const path = join(source, name);
    const content = kind === "file" ? readBytes(path) : undefined;
    const local = readEntry(path);
    const moved = afterMove(local, from, folder, name);
    return { name, local, moved, kept: readEntry(join(folder, name)), content, mode: modeOf(path, local) };
  });
}

async function observe(subject: SpaceSubject): Promise<Actual | undefined> {
  const folder = subject.space.memory;
  if (folder === undefined) return undefined;
  const link = lookInSpace(subject, MEMORY_FOLDER, false);
  const leadsTo = realPath(link.source);
  const isFolder = link.entry.kind === "folder";
  const items = isFolder ? await itemsIn(link.source, folder, link.path) : [];
  const wasDeclared = link.entry.kind === "link" && sameEntry(link.entry, subject.written.get(MEMORY_FOLDER));
  const isLeft = wasDeclared && leadsTo !== folder && readEntry(leadsTo).kind === "folder";
  const former = isLeft ? await itemsIn(leadsTo, folder) : [];
  return {
    ...{ folder, kept: readEntry(folder), link, leadsTo, items },
    former: former.filter(({ name }) => !isWithin(folder, join(leadsTo, name)) || isWithin(folder, leadsTo)),
    mode: modeOf(link.source, link.entry),
    unmovable: isFolder ? unmovableIn(link.source, items) : [],
  };
}

function isUntouched(subject: SpaceSubject, name: string, entry: Entry): boolean {
  const path = `${MEMORY_FOLDER}/${name}`;
  const seed = skeletonSeeds(subject).find((candidate) => candidate.path === path);
  return (
    entry.kind === "file" &&
    (sameEntry(entry, subject.written.get(path)) || sameEntry(entry, seed && fileEntry(seed.content)))
  );
}

type Verdict = "copy" | "drop" | "clash";

/** An untouched seed gives way; a file that was edited differently on both sides is the user's to settle. */
function judge(subject: SpaceSubject, { name, local, moved, kept }: Item): Verdict {
  if (local.kind === "special") return "clash";
  if (kept.kind === "absent") return "copy";
  if (sameEntry(moved, kept) || isUntouched(subject, name, local)) return "drop";
  return local.kind === "file" && isUntouched(subject, name, kept) ? "copy" : "clash";
}

/** A pull that renames the folder leaves uncommitted memory in the old one, where no agent would find it again. */
function leftBehind(subject: SpaceSubject, { former, folder, leadsTo, link }: Actual): Finding | undefined {
  const names = former
    .filter(
      ({ name, local, kept }) =>
        local.kind !== "folder" && !sameEntry(local, kept) && !isUntouched(subject, name, local),
    )
    .map(({ name }) => name);
  if (names.length === 0) return undefined;
  const summary = `${listed(names, 10)} would be left behind in ${displayPath(leadsTo)}`;
  const next = `Move that into ${displayPath(folder)}; or, to go on without it, remove the link ${displayPath(link.source)}.`;
  return blocked(MEMORY_FOLDER, summary, next);
}

function copyStep(folder: string, { name, moved, kept, content, mode }: Item): PutStep {
  const path = join(folder, name);
  return content ? putFile(path, kept, content, mode) : { ...put(path, kept, moved), mode };
}

function diff(subject: SpaceSubject, actual: Actual | undefined): Finding[] {
  if (!actual) return [];
  const { folder, kept, link, leadsTo, items, mode, unmovable } = actual;
  const shown = displayPath(folder);
  const isLinked = link.entry.kind === "link" && leadsTo === folder;
  const wanted: Entry = isLinked ? link.entry : { kind: "link", target: folder };
  if (isLinked && kept.kind === "folder") return [claim(MEMORY_FOLDER, wanted)];

  if (link.obstacle) return [blocked(MEMORY_FOLDER, link.obstacle.summary, link.obstacle.next)];
  if (link.entry.kind === "file")
    return [blocked(MEMORY_FOLDER, "a file is in the way", `Move ${displayPath(link.source)} away.`)];
  if (kept.kind === "file") return [blocked(MEMORY_FOLDER, `${shown} is a file`, "Move it away, or name a folder.")];
  const stranded = leftBehind(subject, actual);
  if (stranded) return [stranded];
  if (unmovable.length > 0) {
    const summary = `${listed(unmovable, 10)} cannot be moved: a name has a line break, or is not UTF-8`;
    return [blocked(MEMORY_FOLDER, summary, `Rename that in ${displayPath(link.source)}.`)];
  }
  const withVerdict = (verdict: Verdict): Item[] => items.filter((item) => judge(subject, item) === verdict);
  const clashes = withVerdict("clash").map(({ name }) => name);
  if (clashes.length > 0) {
    const next = `Merge your version into ${shown}, then remove it from ${displayPath(link.source)}.`;
    return [blocked(MEMORY_FOLDER, `${listed(clashes, 10)} differs here and in ${shown}`, next)];
  }

  // Everything is copied before anything is removed.
  const copied = withVerdict("copy");
  const steps = [
    ...(kept.kind === "absent" ? [{ ...put(folder, ABSENT, FOLDER), mode }] : []),
    ...copied.map((item) => copyStep(folder, item)),
    ...items.toReversed().map(({ name, local }) => put(join(link.path, name), local, ABSENT)),
    ...(isLinked ? [] : [put(link.path, link.entry, wanted)]),
  ];
  const moved = copied.filter(({ content }) => content).length;
  const left = link.entry.kind === "link" && !isLinked ? `; what is in ${displayPath(leadsTo)} stays there` : "";
  const summary = `link to ${shown}${moved > 0 ? `; ${plural(moved, "file moves", "files move")} there` : left}`;
  const action = link.entry.kind === "absent" ? "create" : "update";
  return [changeAt(subject, MEMORY_FOLDER, { action, summary, steps }), claim(MEMORY_FOLDER, wanted)];
}

/** `memory`: the space's memory folder is a link to a folder of the user's. */
export const spaceMemory = resource(observe, diff);
