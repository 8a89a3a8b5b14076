// Fits what a target wants into a space: beside the user's own files, and never over a tracked one.

import { dirname, join, posix, relative, resolve, sep } from "node:path";
import type { Capability } from "../../capabilities/load.js";
import { isAtOrBelow } from "../../common/paths.js";
import { diffFile } from "../../core/files/diff.js";
import type { FileScope } from "../../core/files/inspect.js";
import { loadedPath } from "../../core/files/inspect.js";
import { contestedKeys, isOwnedKey } from "../../core/files/shared.js";
import type { TargetName } from "../../generated/manifest.js";
import { patternFor } from "../../git/sparse.js";
import type { Layer } from "../../layers/layer.js";
import type { Item, Loss, TargetFile, TargetInput } from "../../targets/target.js";
import { itemsOf } from "../../targets/target.js";
import { spaceOutput, type UserSetup } from "../../targets/user/space.js";
import type { SpaceCheckout } from "./checkouts.js";
import type { SpaceSubject } from "./subject.js";

const SET_PREFIX = "target:";

/** The key of a target's set of files, and so of its change. */
export function targetKey(name: string): string {
  return SET_PREFIX + name;
}

/** The target that a set of files belongs to, if any. */
export function targetOf(key: string | undefined): TargetName | undefined {
  return key?.startsWith(SET_PREFIX) ? (key.slice(SET_PREFIX.length) as TargetName) : undefined;
}

/** One target in one space. */
export interface TargetPlan {
  name: TargetName;
  /** Their paths start at the space's root. */
  files: TargetFile[];
  /** What arrives, by the folder in which the agent starts. */
  arrived: Map<string, Item[]>;
  losses: (Loss & { folder: string })[];
  /** Where the user has something of their own, which wins. */
  clashes: { place: string; items: Item[] }[];
  prompts: string[];
  /** Where the user has something of their own under a protected name. It goes to the backup. */
  displaced?: string[];
}

/** A target's file at the path that it really gets: a folder on the way may be a link. Nothing if that leaves the checkout. */
export function placed(
  scope: FileScope,
  folder: string,
  file: TargetFile,
  realFolder: (path: string) => string,
): TargetFile | undefined {
  const checkout = folder ? join(scope.root, folder) : scope.root;
  const parent = dirname(resolve(checkout, file.path));
  const [real, realCheckout] = [realFolder(parent), realFolder(checkout)];
  if (!isAtOrBelow(realCheckout, real, sep)) return undefined;
  const inner =
    real === parent ? file.path : join(relative(realCheckout, real), posix.basename(file.path)).replaceAll(sep, "/");
  const path = folder ? `${folder}/${inner}` : inner;
  if (real === parent || !("link" in file)) return { ...file, path, noFollow: true };
  return { ...file, path, link: relative(real, resolve(parent, file.link)) };
}

/** The part of a file that wopal may write, and what the user's own file or keys keep out. */
export function withoutClashes(
  scope: FileScope,
  { folder, excluded, excludeFile = "" }: Pick<SpaceCheckout, "folder" | "excluded"> & { excludeFile?: string },
  file: TargetFile,
): { file?: TargetFile; clashes: TargetPlan["clashes"] } {
  const record = scope.records.get(file.path);
  const isOwned = "keys" in file ? file.keys.every((key) => isOwnedKey(key, record)) : record?.ownership;
  if (isOwned) return { file, clashes: [] };
  const actual = loadedPath(scope, file.path, false);
  const theirs = { clashes: [{ place: file.path, items: itemsOf(file) }] };
  if (actual.blocked) return theirs;
  if (actual.entry.kind === "absent") return { file, clashes: [] };
  // With the state lost, the block in info/exclude still says what wopal wrote.
  const isListed = excluded.includes(patternFor(folder ? file.path.slice(folder.length + 1) : file.path));
  if ("keys" in file) {
    if (!actual.content) return theirs;
    const contested = contestedKeys(actual, file, record);
    const keys = file.keys.filter((key) => !contested.includes(key));
    const clashes = contested.map(({ path, items }) => ({ place: `${path.join(".")} in ${file.path}`, items }));
    // While the block is on record, a listed file without a record is the user's, who had these keys already.
    const wasWritten = isListed && !scope.records.get(excludeFile)?.ownership;
    return { file: keys.length > 0 ? { ...file, keys, wasWritten } : undefined, clashes };
  }
  const { edit, blocked: inTheWay } = diffFile(file, actual);
  return !inTheWay && (isListed || !edit) ? { file, clashes: [] } : theirs;
}

/** Tells whether an item is a capability that `protect` covers. */
function protectedItems({ protection }: Layer, capabilities: Capability[]): (item: Item) => boolean {
  const covered = protection ? capabilities.filter(({ path }) => protection.covers(path)) : [];
  return (item) =>
    covered.some(({ kind, name, frontMatter }) => kind === item.kind && [name, frontMatter.name].includes(item.name));
}

/** As `withoutClashes`, but what holds only protected items wins over the user's own key or file. */
function withProtected(
  scope: FileScope,
  checkout: SpaceCheckout,
  file: TargetFile,
  isProtected: (item: Item) => boolean,
): ReturnType<typeof withoutClashes> & { displaces?: boolean } {
  const found = withoutClashes(scope, checkout, file);
  const wins = ({ items }: { items: Item[] }): boolean => items.length > 0 && items.every(isProtected);
  if (!found.clashes.some(wins)) return found;
  const actual = loadedPath(scope, file.path, false);
  if (actual.blocked) return found;
  if (!("keys" in file)) return { file, clashes: [], displaces: true };
  if (!actual.content) return found;
  const kept = found.file && "keys" in found.file ? found.file : { ...file, keys: [] };
  const keys = file.keys.filter((key) => kept.keys.includes(key) || wins(key));
  return { file: { ...kept, keys }, clashes: found.clashes.filter((clash) => !wins(clash)) };
}

/** Runs every target that is on, in each checkout. A file that several want belongs to the first. */
export function planTargets(
  { space, layer, skeleton, files: scope }: SpaceSubject,
  checkouts: SpaceCheckout[],
  shared: Omit<TargetInput, "folder" | "isTracked">,
  user: UserSetup,
): TargetPlan[] {
  const declared = new Set([...space.files, ...skeleton.files].map(({ path }) => path));
  const realFolder = (path: string): string => scope.fs.realPath(path);
  const isProtected = protectedItems(layer, shared.capabilities);
  const taken = new Set<string>();
  const plans: TargetPlan[] = [];
  for (const name of shared.targets) {
    const plan: TargetPlan = { name, files: [], arrived: new Map(), losses: [], clashes: [], prompts: [] };
    plans.push(plan);
    for (const checkout of checkouts) {
      const { folder } = checkout;
      const isTracked = (path: string): boolean =>
        checkout.isTracked(path) || declared.has(folder ? `${folder}/${path}` : path);
      const isOutside = !isAtOrBelow(realFolder(scope.root), realFolder(join(scope.root, folder)), sep);
      const output = spaceOutput(name, { ...shared, folder, isTracked }, user);
      const arrived = [...(output.native ?? [])];
      const lose = (items: Item[], reason: string): number =>
        plan.losses.push(...items.map((item) => ({ ...item, reason, folder })));
      plan.arrived.set(folder, arrived);
      plan.losses.push(...output.losses.map((loss) => ({ ...loss, folder })));
      plan.prompts.push(...output.prompts.filter((prompt) => !plan.prompts.includes(prompt)));

      for (const wanted of output.files) {
        const file = placed(scope, folder, wanted, realFolder);
        if (isOutside) lose(itemsOf(wanted), "a link leads the repository out of the space");
        else if (!file) lose(itemsOf(wanted), `a link leads ${posix.dirname(wanted.path)} out of the repository`);
        else if (isTracked(file.path.slice(folder ? folder.length + 1 : 0)))
          lose(itemsOf(file), `${wanted.path} is tracked or declared, so wopal leaves it`);
        else {
          const { file: own, clashes, displaces } = withProtected(scope, checkout, file, isProtected);
          if (displaces && !taken.has(file.path)) plan.displaced = [...(plan.displaced ?? []), file.path];
          plan.clashes.push(...clashes);
          for (const { place, items } of clashes) lose(items, `your own ${place} wins`);
          if (own) arrived.push(...itemsOf(own));
          if (own && !taken.has(own.path)) plan.files.push(own);
          taken.add(file.path);
        }
      }
    }
  }
  return plans;
}
