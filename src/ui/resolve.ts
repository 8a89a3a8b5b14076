import { printable, shellWord } from "../common/text.js";
import { displayPath } from "../host/paths.js";
import type { OpenMerge } from "../operations/resolve.js";
import { hangingIndent, screenWidth } from "./layout.js";
import { paint } from "./style.js";

function prose(text: string): string[] {
  return hangingIndent("", text, screenWidth());
}

function guide({ branch, worktree, files }: OpenMerge): string {
  const typed = (command: string): string => paint("cyan", printable(command));
  const edit =
    files.length > 0
      ? [
          ...prose("Edit these files, and keep what you want between the <<<<<<< and >>>>>>> marks:"),
          ...files.map((file) => `  ${printable(file)}`),
          ...prose(
            "One without marks is binary, or was deleted or moved on one side: leave it, replace it or delete it.",
          ),
        ]
      : ["No file has a conflict left."];
  return [
    ...prose(paint("bold", printable(`The merge into ${branch} waits for you in ${displayPath(worktree)}`))),
    ...edit,
    "Then:",
    `  ${typed(`cd ${shellWord(worktree)}`)}`,
    `  ${typed("git add --update && git commit --no-edit")}`,
    `  ${typed("wopal apply")}`,
    `To back out, run ${typed("git merge --abort")} there.`,
    `After that, ${typed("--theirs")} or ${typed("--ours")} takes one side with no editing.`,
  ].join("\n");
}

export function mergeGuide(merges: OpenMerge[]): string {
  if (merges.length > 0) return merges.map(guide).join("\n\n");
  const text =
    "Nothing to resolve: there is no conflict. If the plan of an update showed one, apply that update first.";
  return prose(text).join("\n");
}
