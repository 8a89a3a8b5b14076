import { basename, join } from "node:path";
import { listed, shellWord } from "../../common/text.js";
import type { Holding } from "../../generated/state.js";
import { exists, readEntry } from "../../host/files.js";
import { homeLayout, LOCAL_FILES, WORKTREE } from "../../host/home.js";
import { realPath } from "../../host/paths.js";
import { worktreeStatus } from "../../host/status.js";
import { uncommittedIn } from "../../host/work.js";
import { adminFolder, adminOf, worktreeOf } from "../../host/worktrees.js";
import type { ChangeDraft } from "../finding.js";

/** Git names its record after the folder that a worktree was made in, which for wopal is a step's scratch name. */
const MADE_BY_WOPAL = /^wopal-[0-9a-f]+-\d+$/;

/** The removal of a space's worktree, or what blocks it. Nothing for one that is not wopal's to remove. */
export async function worktreeRemoval(home: string, root: string, held: Holding): Promise<ChangeDraft | undefined> {
  const path = join(root, WORKTREE);
  const repo = realPath(homeLayout.ontology(home, held.ontology ?? ""));
  const admin = readEntry(path).kind === "folder" ? adminOf(path) : undefined;
  // Without its record in the clone, an edited file cannot be told from any other.
  if (!admin || admin !== adminFolder(repo, basename(admin)) || worktreeOf(admin) !== path) return undefined;
  if (!MADE_BY_WOPAL.test(basename(admin))) return undefined;

  const status = await worktreeStatus(path, admin);
  const { branch, commit, operation } = status;
  const gitThere = `git -C ${shellWord(path)}`;
  const stays = (reason: string, next: string): ChangeDraft => ({
    target: WORKTREE,
    action: "blocked",
    summary: `${reason}, so the space is not pruned`,
    next,
  });
  if (operation)
    return stays(`it is in the middle of a ${operation}`, `Finish that, or: ${gitThere} ${operation} --abort`);
  if (!branch || !commit) return stays("it is on no branch", `${gitThere} switch --create NAME`);
  if (exists(join(admin, "locked"))) return stays("it is locked", `${gitThere} worktree unlock .`);

  const uncommitted = await uncommittedIn(status);
  const work = uncommitted.filter((file) => !LOCAL_FILES.includes(file));
  if (work.length > 0)
    return stays(`it holds your uncommitted ${listed(work)}`, "Commit that, as its branch stays; or discard it.");
  return {
    target: WORKTREE,
    action: "remove",
    summary: `goes to the backup with its ignored files; the branch ${branch} stays`,
    steps: [{ kind: "detach", repo, path, admin, branch, commit, spared: uncommitted }],
  };
}
