import { dirname, isAbsolute, join, posix, relative, resolve } from "node:path";
import { listed, plural } from "../../common/text.js";
import { inspectPath, type PathState } from "../../core/files/inspect.js";
import { type Blocked, blocked, desire, keep, type PlanItem } from "../../core/plan.js";
import type { Resource } from "../../core/resource.js";
import type { SimulatedFs } from "../../core/simulated-fs.js";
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
import { displayPath, isWithin } from "../../host/paths.js";
import { walk } from "../../host/walk.js";
import { skeletonSeeds } from "./files.js";
import type { SpaceSubject } from "./subject.js";

/** Something in the space's own memory folder, and what the declared folder has under that name. */
interface Item {
  name: string;
  /** From the space's root. */
  path: string;
  local: Entry;
  /** What `local` becomes in the declared folder. */
  moved: Entry;
  kept: Entry;
  content?: Buffer;
  mode?: number;
}

interface Actual {
  /** The link's path, from the space's root. */
  name: string;
  folder: string;
  kept: Entry;
  link: PathState;
  /** Where the link or folder is now, before any move of the space. */
  source: string;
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

async function itemsIn(fs: SimulatedFs, link: string, source: string, folder: string, from = source): Promise<Item[]> {
  return (await walk(source)).map(({ path: name, kind }): Item => {
    const path = join(source, name);
    const content = kind === "file" ? readBytes(path) : undefined;
    const local = readEntry(path);
    const moved = afterMove(local, from, folder, name);
    const kept = fs.entry(join(folder, name));
    return { name, path: `${link}/${name}`, local, moved, kept, content, mode: modeOf(path, local) };
  });
}

async function observe({ files }: SpaceSubject, name: string, folder: string): Promise<Actual> {
  const { fs, records } = files;
  const link = await inspectPath(files, name, false);
  const source = fs.locate(link.path) ?? link.path;
  const leadsTo = link.leadsTo ?? source;
  const isFolder = link.entry.kind === "folder";
  const items = isFolder ? await itemsIn(fs, name, source, folder, link.path) : [];
  const wasDeclared = link.entry.kind === "link" && sameEntry(link.entry, records.get(name)?.entry);
  const isLeft = wasDeclared && leadsTo !== folder && fs.entry(leadsTo).kind === "folder";
  const former = isLeft ? await itemsIn(fs, name, leadsTo, folder) : [];
  return {
    ...{ name, folder, kept: fs.entry(folder), link, source, leadsTo, items },
    former: former.filter((item) => !isWithin(folder, join(leadsTo, item.name)) || isWithin(folder, leadsTo)),
    mode: modeOf(source, link.entry),
    unmovable: isFolder ? unmovableIn(source, items) : [],
  };
}

function isUntouched(subject: SpaceSubject, path: string, entry: Entry): boolean {
  const seed = skeletonSeeds(subject).find((candidate) => candidate.path === path);
  return (
    entry.kind === "file" &&
    (sameEntry(entry, subject.files.records.get(path)?.entry) || sameEntry(entry, seed && fileEntry(seed.content)))
  );
}

type Outcome = "copy" | "drop" | "clash";

/** If one copy is still the template, the other is kept. Two different edits are for the user to merge. */
function outcomeOf(subject: SpaceSubject, { path, local, moved, kept }: Item): Outcome {
  if (local.kind === "special") return "clash";
  if (kept.kind === "absent") return "copy";
  if (sameEntry(moved, kept) || isUntouched(subject, path, local)) return "drop";
  return local.kind === "file" && isUntouched(subject, path, kept) ? "copy" : "clash";
}

/** A pull that renames the folder leaves uncommitted memory in the old one, where no agent would find it again. */
function leftBehind(subject: SpaceSubject, { former, folder, leadsTo, source }: Actual): Blocked | undefined {
  const names = former
    .filter(
      ({ path, local, kept }) =>
        local.kind !== "folder" && !sameEntry(local, kept) && !isUntouched(subject, path, local),
    )
    .map(({ name }) => name);
  if (names.length === 0) return undefined;
  const summary = `${listed(names, 10)} would be left behind in ${displayPath(leadsTo)}`;
  const next = `Move that into ${displayPath(folder)}; or, to go on without it, remove the link ${displayPath(source)}.`;
  return { summary, next };
}

function copyStep(folder: string, { name, moved, kept, content, mode }: Item): PutStep {
  const path = join(folder, name);
  return content ? putFile(path, kept, content, mode) : { ...put(path, kept, moved), mode };
}

function blockedMove(subject: SpaceSubject, actual: Actual): Blocked | undefined {
  const { folder, kept, link, source, items, unmovable } = actual;
  const [shown, here] = [displayPath(folder), displayPath(source)];
  if (link.blocked) return link.blocked;
  if (link.entry.kind === "file") return { summary: "a file is in the way", next: `Move ${here} away.` };
  if (kept.kind === "file") return { summary: `${shown} is a file`, next: "Move it away, or name a folder." };
  if (unmovable.length > 0) {
    const summary = `${listed(unmovable, 10)} cannot be moved: a name has a line break, or is not UTF-8`;
    return { summary, next: `Rename that in ${here}.` };
  }
  const clashes = items.filter((item) => outcomeOf(subject, item) === "clash").map(({ name }) => name);
  if (clashes.length === 0) return leftBehind(subject, actual);
  const next = `Merge your version into ${shown}, then remove it from ${here}.`;
  return { summary: `${listed(clashes, 10)} differs here and in ${shown}`, next };
}

function diff(subject: SpaceSubject, owner: string, actual: Actual): PlanItem[] {
  const { name: path, folder, kept, link, leadsTo, items, mode } = actual;
  const isLinked = link.entry.kind === "link" && leadsTo === folder;
  const cannot = isLinked && kept.kind === "folder" ? undefined : blockedMove(subject, actual);
  if (cannot) return [blocked(path, cannot.summary, cannot.next), keep(path)];

  // Everything is copied before anything is removed.
  const copied = items.filter((item) => outcomeOf(subject, item) === "copy");
  const prepare = [
    ...(kept.kind === "absent" ? [{ ...put(folder, ABSENT, FOLDER), mode }] : []),
    ...copied.map((item) => copyStep(folder, item)),
    ...items.toReversed().map(({ name, local }) => put(join(link.path, name), local, ABSENT)),
  ];
  const moved = copied.filter(({ content }) => content).length;
  const isLeft = link.entry.kind === "link" && !isLinked && subject.files.fs.has(leadsTo);
  const left = isLeft ? `; what is in ${displayPath(leadsTo)} stays there` : "";
  const summary = `link to ${displayPath(folder)}${moved > 0 ? `; ${plural(moved, "file moves", "files move")} there` : left}`;
  return [desire(owner, { path, policy: "managed", link: folder }, { summary, prepare })];
}

/** Makes a folder of the space a link to `folder`, and moves there what it holds. */
export async function linkedFolder(
  subject: SpaceSubject,
  owner: string,
  path: string,
  folder?: string,
): Promise<PlanItem[]> {
  // With no folder, a link that wopal made stays: the memory is behind it.
  return folder === undefined ? [keep(path)] : diff(subject, owner, await observe(subject, path, folder));
}

/** `memory`: the space's memory folder is a link to a folder of the user's. */
export const spaceMemory: Resource<SpaceSubject> = (subject) =>
  linkedFolder(subject, "the space's `memory`", MEMORY_FOLDER, subject.space.memory);
