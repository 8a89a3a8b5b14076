// What a space with `repo` has besides: its `.wopal-space` in the home, and a block that keeps `git status` clean.

import { resolve } from "node:path";
import { compareText } from "../../common/text.js";
import type { BlockFile } from "../../core/files/desired.js";
import { blocked, change, changeId, desire, keep, notice, type PlanItem } from "../../core/plan.js";
import type { Resource } from "../../core/resource.js";
import { put } from "../../core/steps/files.js";
import { patternFor } from "../../git/sparse.js";
import { homeLayout, RUNTIME, WORKTREE } from "../../home/layout.js";
import { ABSENT, exists, FOLDER } from "../../host/files.js";
import { displayPath } from "../../host/paths.js";
import { EXCLUDE_SET, observeCheckout } from "./checkouts.js";
import { linkedFolder } from "./memory.js";
import { type RootRepository, simulateClone } from "./repository.js";
import { ROOT, ROOT_EXCLUDE } from "./scope.js";
import type { SpaceSubject } from "./subject.js";

const RUNTIME_FOLDER = "repo:runtime";

/** Changes nothing: it shows later resources what the clone of the root brings. */
export const clonedFiles: Resource<SpaceSubject> = ({ repository, files: { fs, root } }) => {
  if (repository?.preview) simulateClone(fs, root, repository.preview);
  return [];
};

/** A change apart from the link, so that an undo takes the link out of the repository although the memory stays. */
export const runtimeFolder: Resource<SpaceSubject> = ({ context, space, repository, runtime, files }) => {
  if (runtime === undefined) {
    const left = repository && homeLayout.runtime(context.manifest.home, space.name);
    if (!left || !exists(left)) return [];
    const summary = `the repository tracks ${RUNTIME} now, so the memory and regulations in ${displayPath(left)} are not used`;
    return [notice(RUNTIME_FOLDER, summary, `Copy what you need into ${RUNTIME}, then delete that folder.`)];
  }
  if (files.fs.has(runtime)) return [];
  return [
    change({
      key: RUNTIME_FOLDER,
      target: `${displayPath(runtime)}/`,
      action: "create",
      summary: "holds the memory and regulations, where `git clean` cannot remove them",
      dependsOn: [changeId(files.group, ROOT)],
      steps: [put(runtime, ABSENT, FOLDER)],
    }),
  ];
};

export const runtimeLink: Resource<SpaceSubject> = async (subject) => {
  const items = await linkedFolder(subject, "the space's `repo`", RUNTIME, subject.runtime);
  const dependsOn = [changeId(subject.files.group, RUNTIME_FOLDER)];
  return items.map((item) => ("files" in item ? { files: { ...item.files, dependsOn } } : item));
};

/** What wopal adds to the repository, apart from the targets' files. In its own root, a space's files are the user's to commit. */
function addedPaths({ space, files }: SpaceSubject, { isGuest, isTracked }: RootRepository): string[] {
  // A file that has left `files` stays until a prune.
  const left = files.prune ? [] : [...files.records].filter(([path, { ownership }]) => ownership?.set === path);
  const ofGuest = [RUNTIME, ...space.files.map(({ path }) => path), ...left.map(([path]) => path)];
  const paths = [WORKTREE, ...space.repos.map(({ path }) => path), ...(isGuest ? ofGuest : [])];
  return paths.filter((path) => !isTracked(path) && ![WORKTREE, RUNTIME].some((own) => path.startsWith(`${own}/`)));
}

/** Makes the root's block in `info/exclude` a change of its own, with the targets' lines in it, for which the rest waits. */
export function withRootExclude(targets: Resource<SpaceSubject>): Resource<SpaceSubject> {
  return async (subject) => {
    const { repository, space } = subject;
    const items = await targets(subject);
    const checkout = repository && (await observeCheckout(subject, ""));
    if (!checkout) return items;
    const { excludeFile: path, excluded, marker, claimedBy } = checkout;
    if (claimedBy !== undefined) {
      const summary = `the repository is ${claimedBy} already`;
      const next = `Remove that space. If it is gone, delete its block from ${displayPath(resolve(space.path, path))}.`;
      return [blocked("info/exclude", summary, next, ROOT_EXCLUDE), keep(ROOT_EXCLUDE), ...items];
    }

    const set = items.flatMap((item) => ("files" in item && item.files.key === EXCLUDE_SET ? item.files : []))[0];
    const ofTargets = set?.files?.find((file): file is BlockFile => file.path === path)?.lines ?? [];
    const own = addedPaths(subject, repository).map((added) => patternFor(added));
    // While the targets' files cannot be worked out, they stay, and so do their lines.
    const lines = [...new Set([...own, ...(set && !set.files ? excluded : ofTargets)])].sort(compareText);
    const block = desire(
      "the space's `repo`",
      { path, policy: "block", marker, lines },
      {
        key: ROOT_EXCLUDE,
        target: "info/exclude",
        summary: "keeps wopal's files out of git status",
        noDiffs: true,
        // A block that has lost one of these lines is drift, and no refresh.
        inputs:
          !subject.files.records.has(path) || own.every((line) => excluded.includes(line)) ? set?.inputs : undefined,
      },
    );
    const withoutBlock = (item: PlanItem): PlanItem =>
      "files" in item && item.files === set
        ? { files: { ...set, files: set.files?.filter((file) => file.path !== path) } }
        : item;
    return [block, ...items.map(withoutBlock)];
  };
}
