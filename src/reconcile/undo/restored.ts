import { basename, dirname, join, resolve } from "node:path";
import type { RestoreStep } from "../../generated/plan.js";
import { ABSENT, exists, listFolder, readEntry, sameEntry } from "../../host/files.js";
import { ownRefs } from "../../host/work.js";
import { put } from "../../resources/put.js";
import { changedSince, REMOVED } from "./files.js";
import type { Outlook } from "./outlook.js";
import { retired, reverseInit } from "./repositories.js";
import { NOTHING, type Reversal } from "./reversal.js";
import { checkoutsOf, detached } from "./worktrees.js";

function equalsCopy(path: string, copy: string, outlook: Outlook): boolean {
  const entry = outlook.entry(path);
  if (!sameEntry(entry, readEntry(copy))) return false;
  const names = entry.kind === "folder" ? new Set([...outlook.list(path), ...listFolder(copy)]) : [];
  return [...names].every((name) => equalsCopy(join(path, name), join(copy, name), outlook));
}

/** The repository of a linked worktree, whose `.git` names `<repository>/.git/worktrees/<id>`. */
function repositoryOf(worktree: string, outlook: Outlook): string | undefined {
  const pointer = join(worktree, ".git");
  const admin = outlook.entry(pointer).kind === "file" && /^gitdir: (.+)/.exec(outlook.text(pointer) ?? "")?.[1];
  return admin ? resolve(worktree, admin, "../../..") : undefined;
}

/** Git rewrites its own files all the time, so what it keeps is judged by its commits and not by its bytes. */
export const reverseRestore: Reversal<RestoreStep> = async ({ from, path }, context) => {
  const { outlook } = context;
  const entry = outlook.entry(path);
  if (entry.kind === "absent") return NOTHING;
  if (entry.kind === "folder") {
    if (basename(path) === ".git") return reverseInit({ kind: "init", path: dirname(path) }, context);
    if (exists(join(from, ".git", "HEAD"))) return retired(path, await ownRefs(from), outlook);
    const repo = repositoryOf(path, outlook);
    const checkout = repo && checkoutsOf(repo, outlook).find((found) => found.path === path);
    if (checkout) return detached(repo, checkout, outlook, from);
  }
  if (!equalsCopy(path, from, outlook) || outlook.isDiverted(path)) return changedSince(path);
  outlook.set(path, ABSENT);
  return {
    steps: [entry.kind === "folder" ? { kind: "set-aside", path } : put(path, entry, ABSENT)],
    summary: REMOVED,
  };
};
