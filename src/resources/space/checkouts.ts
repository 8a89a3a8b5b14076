// The git checkouts of a space into which targets write: its root, and its repositories.

import { join, relative } from "node:path";
import { hasCode } from "../../common/errors.js";
import { compareText, groupBy, printable } from "../../common/text.js";
import type { BlockFile } from "../../core/files/desired.js";
import type { FileScope } from "../../core/files/inspect.js";
import { blocksIn } from "../../core/files/shared.js";
import { excludeFile, gitLayout, trackedIn } from "../../git/repositories.js";
import { patternFor } from "../../git/sparse.js";
import { exists } from "../../host/files.js";
import { isWithin, pathIn } from "../../host/paths.js";
import { previewRepository, simulateClone } from "./repository.js";
import { checkoutFinder, trackedTest } from "./scope.js";
import type { SpaceSubject } from "./subject.js";

export const EXCLUDE_SET = "targets:exclude";

export interface SpaceCheckout {
  /** From the space's root: "" or a repository's path. */
  folder: string;
  /** Whether git tracks a path of it, or something above or below that path. */
  isTracked(path: string): boolean;
  /** Its `info/exclude`: from the root, or absolute if it lies outside. */
  excludeFile: string;
  /** The patterns that wopal's block there has now. */
  excluded: string[];
  marker: string;
  /** The other space whose block this checkout has, such as `space work of /home/me/.wopal`. */
  claimedBy?: string;
}

/** What git tracks in a checkout after the plan. Nothing if that cannot be told yet, as for a clone that will fail. */
async function trackedFiles(
  { context, space, repository, files: { fs, root } }: SpaceSubject,
  folder: string,
): Promise<string[] | undefined> {
  if (folder === "" && repository) return repository.tracked;
  const checkout = join(root, folder);
  const now = fs.locate(checkout);
  if (now !== undefined && exists(gitLayout.folder(now))) return trackedIn(now);
  if (folder === "") return [];
  const repo = space.repos.find(({ path }) => path === folder);
  if (!repo || !fs.has(gitLayout.folder(checkout))) return undefined;
  try {
    const preview = await previewRepository(context, repo.source, repo.branch);
    simulateClone(fs, checkout, preview);
    return preview.files;
  } catch (error) {
    if (hasCode(error, "GIT_FAILED")) return undefined;
    throw error;
  }
}

export async function observeCheckout(subject: SpaceSubject, folder: string): Promise<SpaceCheckout | undefined> {
  const { context, space, files } = subject;
  const { fs, root, records } = files;
  const tracked = await trackedFiles(subject, folder);
  if (!tracked) return undefined;
  const checkout = join(root, folder);
  const now = fs.locate(checkout) ?? checkout;
  const found = await excludeFile(now);
  const path = isWithin(now, found) ? join(checkout, relative(now, found)) : found;
  const name = isWithin(root, path) ? pathIn(root, path) : path;

  const prefix = printable(`wopal ${checkout} (`);
  const marker = printable(`${prefix}space ${space.name} of ${context.manifest.home})`);
  const own = records.get(name)?.ownership?.marker ?? marker;
  const blocks = blocksIn(fs.text(path) ?? "");
  return {
    ...{ folder, marker },
    isTracked: trackedTest(tracked),
    excludeFile: name,
    excluded: blocks.get(own) ?? [],
    claimedBy: [...blocks.keys()]
      .find((other) => other.startsWith(prefix) && other !== own && other !== marker)
      ?.replace(/.*\((.*)\)$/, "$1"),
  };
}

/** The blocks that keep wopal's files out of `git status`. `paths` start at the space's root. */
export function excludeBlocks(scope: FileScope, checkouts: SpaceCheckout[], paths: string[]): BlockFile[] {
  const folderOf = checkoutFinder(scope);
  const patternsIn = ({ folder }: SpaceCheckout): string[] =>
    paths
      .filter((path) => folderOf(path) === folder)
      .map((path) => patternFor(folder ? path.slice(folder.length + 1) : path));
  return groupBy(checkouts, (checkout) => checkout.excludeFile).flatMap((sharing): BlockFile[] => {
    const [{ excludeFile: path, marker }] = sharing;
    const lines = [...new Set(sharing.flatMap(patternsIn))].sort(compareText);
    return lines.length > 0 ? [{ path, policy: "block", marker, lines }] : [];
  });
}
