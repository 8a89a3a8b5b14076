import { basename, dirname, join, resolve } from "node:path";
import type { RestoreStep } from "../../generated/plan.js";
import { ownRefs } from "../../git/work.js";
import { copyTree, discard, rename } from "../../host/disk.js";
import { ABSENT, exists, listFolder, readEntry, sameEntry } from "../../host/files.js";
import type { SimulatedFs } from "../simulated-fs.js";
import { changedSince, put, REMOVED, requireAbsent } from "./files.js";
import { retired, reverseInit } from "./repositories.js";
import { NOTHING, type Reversal, type StepKind } from "./step.js";
import { detached, worktreesOf } from "./worktrees.js";

function equalsCopy(path: string, copy: string, fs: SimulatedFs): boolean {
  const entry = fs.entry(path);
  if (!sameEntry(entry, readEntry(copy))) return false;
  const names = entry.kind === "folder" ? new Set([...fs.list(path), ...listFolder(copy)]) : [];
  return [...names].every((name) => equalsCopy(join(path, name), join(copy, name), fs));
}

/** The repository of a linked worktree, whose `.git` names `<repository>/.git/worktrees/<id>`. */
function repositoryOf(worktree: string, fs: SimulatedFs): string | undefined {
  const pointer = join(worktree, ".git");
  const admin = fs.entry(pointer).kind === "file" && /^gitdir: (.+)/.exec(fs.text(pointer) ?? "")?.[1];
  return admin ? resolve(worktree, admin, "../../..") : undefined;
}

/** Git rewrites its own files all the time, so what it keeps is judged by its commits and not by its bytes. */
export const reverseRestore: Reversal<RestoreStep> = async ({ from, path }, context) => {
  const { fs } = context;
  const entry = fs.entry(path);
  if (entry.kind === "absent") return NOTHING;
  if (entry.kind === "folder") {
    if (basename(path) === ".git") return reverseInit({ kind: "init", path: dirname(path) }, context);
    if (exists(join(from, ".git", "HEAD"))) return retired(path, await ownRefs(from), fs);
    const repo = repositoryOf(path, fs);
    const checkout = repo && worktreesOf(repo, fs).find((found) => found.path === path);
    if (checkout) return detached(repo, checkout, fs, from);
  }
  if (!equalsCopy(path, from, fs) || fs.isDiverted(path)) return changedSince(path);
  fs.set(path, ABSENT);
  return {
    steps: [entry.kind === "folder" ? { kind: "set-aside", path } : put(path, entry, ABSENT)],
    summary: REMOVED,
  };
};

/** A copy, since a backup is never emptied. */
export const restoreKind: StepKind<RestoreStep> = {
  run({ from, path }, context) {
    requireAbsent(path);
    context.makeParents(path);
    const staging = context.stagingFor(path);
    copyTree(from, staging);
    rename(staging, path);
  },
  clear: ({ path }, { stagingFor }) => discard(stagingFor(path)),
  reverse: reverseRestore,
};
