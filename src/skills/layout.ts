import { posix } from "node:path";
import { SKILL_FILE } from "../capabilities/front-matter.js";
import { isAtOrBelow } from "../common/paths.js";
import { compareText } from "../common/text.js";
import type { FileTree } from "../git/file-tree.js";
import type { TreeFile } from "../git/trees.js";
import { digestOf } from "../host/files.js";
import { isInstallable } from "./contents.js";
import { MAX_FILES } from "./scan/folder.js";

/** Where one agent looks for skills, such as `.claude/skills/` or `.github/skills/`. */
const AGENT_FOLDER = /(^|\/)\.[^/]+\/(?=skills\/)/;

/** The files that the skill in a folder is installed with. Of too many, it gives one more than the limit. */
export function skillFiles(tree: FileTree, folder: string): TreeFile[] {
  const files: TreeFile[] = [];
  let seen = 0;
  for (const file of tree.filesOf(folder)) {
    // Files that are left out count in the end too, so that links cannot multiply them for ever.
    if (isInstallable(file.path) || ++seen > MAX_FILES) files.push(file);
    if (files.length > MAX_FILES) break;
  }
  return files;
}

/** The same for two folders that install the same files. */
export function skillDigest(tree: FileTree, folder: string): string {
  return digestOf(JSON.stringify(skillFiles(tree, folder).map(({ path, mode, id }) => [path, mode, id])));
}

/** Of a skill's copies, the lowest counts: the original before a link, and a shared folder before one agent's. */
function rankOf(tree: FileTree, folder: string): number {
  const agent = AGENT_FOLDER.exec(folder)?.[0];
  const owner = agent === undefined ? 0 : agent.endsWith(".agents/") ? 1 : agent.endsWith(".claude/") ? 2 : 3;
  return (tree.realPath(folder) === folder ? 0 : 8) + owner * 2 + (/^skills\/[^/]+$/.test(folder) ? 0 : 1);
}

/**
 * The folders of the skills at or below `within`. Folders of one name are one skill if they hold the same files, or
 * if their paths differ only in the agent that they are for.
 */
export function skillFolders(tree: FileTree, within = ""): string[] {
  const root = tree.realPath(within) ?? within;
  const ranked = tree
    .foldersWith(SKILL_FILE)
    .filter((folder) => (root === "" || isAtOrBelow(root, folder)) && !/(^|\/)node_modules\//.test(folder))
    .map((folder) => within + folder.slice(root.length))
    .sort((a, b) => rankOf(tree, a) - rankOf(tree, b) || compareText(a, b));
  const seen = new Set<string>();
  const distinct = ranked.filter((folder) => {
    const keys = [folder.replace(AGENT_FOLDER, "$1"), `/${posix.basename(folder)}/${skillDigest(tree, folder)}`];
    const isCopy = keys.some((key) => seen.has(key));
    for (const key of keys) seen.add(key);
    return !isCopy;
  });
  return distinct.sort(compareText);
}
