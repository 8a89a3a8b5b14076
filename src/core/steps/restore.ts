import { dirname, join } from "node:path";
import type { RestoreStep } from "../../generated/plan.js";
import { gitLayout, isGitFolder, localRefs } from "../../git/repositories.js";
import { linkedRepository, worktreesOf } from "../../git/worktrees.js";
import { copyTree, rename } from "../../host/disk.js";
import { ABSENT, exists, listFolder, readEntry, sameEntry } from "../../host/files.js";
import type { SimulatedFs } from "../simulated-fs.js";
import { changedSince, put, REMOVED, removeStaging, requireAbsent } from "./files.js";
import { planRetire, reverseInit } from "./repositories.js";
import { NOTHING, type Reversal, type StepKind } from "./step.js";
import { planDetach } from "./worktrees.js";

function equalsCopy(path: string, copy: string, fs: SimulatedFs): boolean {
  const entry = fs.entry(path);
  if (!sameEntry(entry, readEntry(copy))) return false;
  const names = entry.kind === "folder" ? new Set([...fs.list(path), ...listFolder(copy)]) : [];
  return [...names].every((name) => equalsCopy(join(path, name), join(copy, name), fs));
}

/** Git rewrites its own files all the time, so a repository or worktree is compared by its commits, not its bytes. */
const reverseRestore: Reversal<RestoreStep> = async ({ from, path }, context) => {
  const { fs } = context;
  const entry = fs.entry(path);
  if (entry.kind === "absent") return NOTHING;
  if (entry.kind === "folder") {
    if (isGitFolder(path)) return reverseInit({ kind: "init", path: dirname(path) }, context);
    if (exists(gitLayout.head(from))) return planRetire(path, await localRefs(from), fs);
    const repo = linkedRepository(path, fs);
    const checkout = repo && worktreesOf(repo, fs).find((found) => found.path === path);
    if (checkout) return planDetach(repo, checkout, fs, from);
  }
  if (!equalsCopy(path, from, fs) || fs.isDiverted(path)) return changedSince(path);
  fs.set(path, ABSENT);
  return {
    steps: [entry.kind === "folder" ? { kind: "set-aside", path } : put(path, entry, ABSENT)],
    summary: REMOVED,
  };
};

/** Copies out of the backup, which stays complete. */
export const restoreKind: StepKind<RestoreStep> = {
  paths: ({ path }) => [path],
  run({ from, path }, context) {
    requireAbsent(path);
    context.makeParents(path);
    const staging = context.stagingFor(path);
    copyTree(from, staging);
    rename(staging, path);
  },
  verify: ({ from, path }) => sameEntry(readEntry(path), readEntry(from)),
  cleanUp: removeStaging,
  reverse: reverseRestore,
};
