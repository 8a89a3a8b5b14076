import { posix } from "node:path";
import { memoized } from "../common/memo.js";
import { inScratchFolder } from "../host/disk.js";
import { git, runGit } from "./run.js";
import { LINK_MODE, parseTreeListing, SUBMODULE_MODE } from "./trees.js";

/** What a clone will check out. */
export interface ClonePreview {
  files: string[];
  /** The targets of the links among the hidden files and the wanted ones. */
  links: Map<string, string>;
  /** The wanted files, and those that their links lead to. */
  contents: Map<string, Buffer>;
}

/** Looks at a repository in a folder below `scratch`, without its history, and reads only the `wanted` files. */
export const previewClone = memoized(
  (scratch: string, url: string, branch: string, ...wanted: string[]): Promise<ClonePreview> =>
    inScratchFolder(scratch, async (folder) => {
      const flags = [
        "--bare",
        "--template=",
        "--progress",
        "--depth=1",
        "--filter=blob:none",
        ...(branch ? [`--branch=${branch}`] : []),
      ];
      await git(folder, ["clone", ...flags, "--", url, "."], { remote: true });
      const env = { GIT_DIR: folder };
      const isEmpty =
        (await git(folder, ["rev-parse", "--verify", "--quiet", "HEAD"], { env, okExitCodes: [1] })) === "";
      const entries = isEmpty ? [] : parseTreeListing(await git(folder, ["ls-tree", "-r", "-z", "HEAD"], { env }));
      const byPath = new Map(entries.map((entry) => [entry.path, entry]));
      const preview: ClonePreview = { files: [...byPath.keys()], links: new Map(), contents: new Map() };
      const hiddenLinks = entries.filter(({ mode, path }) => mode === LINK_MODE && /^\.[^/]*(\/[^/]*)?$/.test(path));
      const queue = new Set([...wanted, ...hiddenLinks.map(({ path }) => path)]);
      for (const path of queue) {
        const { mode, id } = byPath.get(path) ?? {};
        if (!id || mode === SUBMODULE_MODE) continue;
        const { stdout } = await runGit(folder, ["cat-file", "blob", id], { env, remote: true });
        if (mode !== LINK_MODE) preview.contents.set(path, stdout);
        else {
          preview.links.set(path, stdout.toString());
          queue.add(posix.join(posix.dirname(path), stdout.toString()));
        }
      }
      return preview;
    }),
);
