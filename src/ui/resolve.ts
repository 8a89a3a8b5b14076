import { printable, shellWord } from "../common/text.js";
import { displayPath } from "../host/paths.js";
import type { OpenMerge } from "../reconcile/resolve.js";
import { paint } from "./style.js";

function guide({ branch, worktree, files }: OpenMerge): string {
  const typed = (command: string): string => paint("cyan", printable(command));
  const edit =
    files.length > 0
      ? [
          "Edit these files, and keep what you want between the <<<<<<< and >>>>>>> marks:",
          ...files.map((file) => `  ${printable(file)}`),
          "One without marks is binary, or was deleted or moved on one side: leave it, replace it or delete it.",
        ]
      : ["No file has a conflict left."];
  return [
    paint("bold", printable(`The merge into ${branch} waits for you in ${displayPath(worktree)}`)),
    ...edit,
    "Then:",
    `  ${typed(`cd ${shellWord(worktree)}`)}`,
    `  ${typed("git add --update && git commit --no-edit")}`,
    `  ${typed("wopal apply")}`,
    `To back out, run ${typed("git merge --abort")} there.`,
  ].join("\n");
}

export function mergeGuide(merges: OpenMerge[]): string {
  if (merges.length > 0) return merges.map(guide).join("\n\n");
  return "Nothing to resolve: there is no conflict.\nIf you saw one in the plan of an update, apply that update first.";
}
