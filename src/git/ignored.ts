import { basename, join } from "node:path";
import { inScratchFolder } from "../host/disk.js";
import { writeNewFile } from "../host/files.js";
import { containedPath } from "../host/paths.js";
import { git, nulSeparated, runGit } from "./run.js";
import type { Store } from "./store.js";

/** Those of the paths that a tree's own `.gitignore` files ignore. The user's global rules do not count. */
export async function ignoredIn(store: Store, tree: string, paths: string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  const ruleFiles = [...(await store.files(tree)).keys()].filter(
    (path) => basename(path) === ".gitignore" && containedPath(path) === path,
  );
  const rules = await Promise.all(ruleFiles.map((path) => store.readFile(tree, path)));
  return inScratchFolder(store.cache.path, async (scratch) => {
    for (const [index, path] of ruleFiles.entries()) writeNewFile(join(scratch, path), rules[index] ?? "");
    const ignored = await git(scratch, ["check-ignore", "--no-index", "--stdin", "-z"], {
      // check-ignore refuses literal pathspecs; `./` keeps a leading colon from being read as magic.
      env: { GIT_DIR: store.cache.path, GIT_WORK_TREE: scratch, GIT_LITERAL_PATHSPECS: "0" },
      input: paths.map((path) => `./${path}\0`).join(""),
      config: ["core.ignoreCase=false"],
      okExitCodes: [1],
    });
    return nulSeparated(ignored).map((path) => path.slice("./".length));
  });
}

/** Whether `git add` would take these paths: the folder is in a repository, which ignores none of them. */
export async function canAdd(folder: string, paths: string[]): Promise<boolean> {
  const [notIgnored, noRepository] = [1, 128];
  const { exitCode } = await runGit(folder, ["check-ignore", "--", ...paths], {
    env: { GIT_LITERAL_PATHSPECS: "0" },
    asUser: true,
    okExitCodes: [notIgnored, noRepository],
  });
  return exitCode === notIgnored;
}

/** Those of these paths for which a `!` pattern decides, so that git does not ignore them. */
export async function negatedIn(repo: string, paths: string[]): Promise<string[]> {
  const args = ["check-ignore", "--no-index", "--verbose", "--stdin", "-z"];
  // 1: no pattern matches. 128: a path lies behind a link.
  const found = await git(repo, args, {
    env: { GIT_LITERAL_PATHSPECS: "0" },
    input: paths.map((path) => `./${path}\0`).join(""),
    okExitCodes: [1, 128],
  });
  // Each match has four fields: the file, the line, the pattern and the path.
  return nulSeparated(found)
    .filter((_, at, fields) => at % 4 === 3 && fields[at - 1]?.startsWith("!"))
    .map((path) => path.slice("./".length));
}
