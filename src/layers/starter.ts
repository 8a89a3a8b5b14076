import { join } from "node:path";
import { memoized } from "../common/memo.js";
import type { SourceRefs } from "../git/fetch.js";
import type { History } from "../git/history.js";
import { MAIN } from "../git/run.js";
import type { Store } from "../git/store.js";
import { EMPTY_TREE, FILE_MODE } from "../git/trees.js";
import { listFolder, readText, writeOwnFile } from "../host/files.js";
import { packagePath } from "../host/paths.js";
import { typeBranch } from "./branches.js";
import { digestOfFiles, type OverlayFile, readOverlay, storeFiles } from "./overlay.js";

/** The files of `main`, or those that a type's branch adds to it. */
export const starterFiles = memoized(async (branch: string): Promise<OverlayFile[]> => {
  const files = await readOverlay(packagePath("starter", branch.replace(/^type\//, "types/")), "builtin:starter");
  // npm drops or renames dotfiles and does not keep modes everywhere, so the starter relies on neither.
  return files.map(({ path, content }) => ({ path: path.replace(/(^|\/)dot_/g, "$1."), mode: FILE_MODE, content }));
});

export function starterTypeBranches(): string[] {
  return listFolder(packagePath("starter", "types")).map(typeBranch);
}

async function commitStarter(store: Store, history: History): Promise<[string, string][]> {
  const commitOn = async (branch: string, parents: string[]): Promise<string> => {
    const start = parents[0] ? history.get(parents[0]).tree : EMPTY_TREE;
    const tree = await store.editTree(start, await storeFiles(store, await starterFiles(branch)));
    return history.commit(tree, parents, `The starter's ${branch}`);
  };
  const main = await commitOn(MAIN, []);
  const types = starterTypeBranches().map(
    async (branch): Promise<[string, string]> => [branch, await commitOn(branch, [main])],
  );
  return [[MAIN, main], ...(await Promise.all(types))];
}

/** The starter as a source. Its commits follow from its files alone, and are remembered by the digest of those. */
export async function starterRefs(store: Store, history: History): Promise<SourceRefs> {
  const files = await Promise.all([MAIN, ...starterTypeBranches()].map(starterFiles));
  const record = join(store.cache.path, "starter", files.map((set) => digestOfFiles(set).slice(0, 16)).join("-"));
  const lines = readText(record)?.split("\n") ?? [];
  let branches = new Map(lines.map((line) => line.split(" ") as [string, string]));
  await history.load([...branches.values()]);
  if (branches.size === 0 || ![...branches.values()].every((commit) => history.has(commit))) {
    branches = new Map(await commitStarter(store, history));
    writeOwnFile(record, [...branches].map((pair) => pair.join(" ")).join("\n"));
  }
  return { head: branches.get(MAIN), branches, tags: new Map() };
}
