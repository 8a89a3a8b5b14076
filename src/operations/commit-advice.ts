import { dirname, relative } from "node:path";
import { shellWord } from "../common/text.js";
import { canAdd } from "../git/ignored.js";
import { exists } from "../host/files.js";
import { realPath } from "../host/paths.js";

/** The command that commits these paths, which may be new. There is none outside a repository, or where it ignores them. */
export async function commitAdvice(paths: [string, ...string[]], message: string): Promise<string | undefined> {
  let folder = realPath(paths[0]);
  do folder = dirname(folder);
  while (!exists(folder));
  const names = paths.map((path) => relative(folder, realPath(path)).replace(/^[-:]/, "./$&"));
  if (!(await canAdd(folder, names))) return undefined;
  const [gitThere, words] = [`git -C ${shellWord(folder)}`, names.map(shellWord).join(" ")];
  return `${gitThere} add ${words} && ${gitThere} commit -m ${shellWord(message)} ${words}`;
}
