import { posix } from "node:path";
import { ancestorsOf, isAtOrBelow } from "../common/paths.js";
import { LINK_MODE, SUBMODULE_MODE, type TreeFile } from "./trees.js";

/** As many links as Linux follows in one path. */
const MOST_LINKS = 40;

/** The files of one commit, with links followed as a checkout would follow them, and never out of the repository. */
export class FileTree {
  private readonly byPath: Map<string, TreeFile>;
  private readonly byFolder = new Map<string, TreeFile[]>();

  /** `targets` has the text of each link, by its path. */
  constructor(
    readonly files: TreeFile[],
    private readonly targets: Map<string, string>,
  ) {
    this.byPath = new Map(files.map((file) => [file.path, file]));
    for (const file of files) {
      for (const folder of ["", ...ancestorsOf(file.path)]) {
        const below = this.byFolder.get(folder) ?? [];
        this.byFolder.set(folder, below);
        below.push(file);
      }
    }
  }

  /** The path, with no link in it, that `path` leads to from `folder`. Nothing if it loops or leaves `folder`. */
  realPath(path: string, folder = ""): string | undefined {
    const reached: string[] = [];
    const ahead = path.split("/");
    const here = (): string => [folder, ...reached].filter(Boolean).join("/");
    for (let links = 0; ahead.length > 0; ) {
      const segment = ahead.shift() as string;
      if (segment === ".." && reached.pop() === undefined) return undefined;
      if (["", ".", ".."].includes(segment)) continue;
      reached.push(segment);
      const target = this.targets.get(here());
      if (target === undefined) continue;
      if (target.startsWith("/") || ++links > MOST_LINKS) return undefined;
      reached.pop();
      ahead.unshift(...target.split("/"));
    }
    return here();
  }

  /** The regular file that a path leads to. */
  fileAt(path: string): TreeFile | undefined {
    const file = this.byPath.get(this.realPath(path) ?? "");
    return file?.mode === LINK_MODE || file?.mode === SUBMODULE_MODE ? undefined : file;
  }

  /** The submodule that a path lies in. */
  submoduleAt(path: string): string | undefined {
    const real = this.realPath(path) ?? path;
    return [...ancestorsOf(real), real].find((step) => this.byPath.get(step)?.mode === SUBMODULE_MODE);
  }

  /**
   * A folder's files, so that they are whole away from the repository: a link that leaves the folder is replaced by
   * what it leads to. One that leads nowhere, out of the repository or round in a circle stays a link.
   * Links can multiply files without bound, so the caller stops when it has too many.
   */
  *filesOf(folder: string): Generator<TreeFile> {
    const real = this.realPath(folder);
    if (real !== undefined) yield* this.walk(real, "", []);
  }

  private *walk(folder: string, prefix: string, followed: string[]): Generator<TreeFile> {
    for (const file of this.byFolder.get(folder) ?? []) {
      const inner = folder ? file.path.slice(folder.length + 1) : file.path;
      const path = prefix + inner;
      const leaves = file.mode === LINK_MODE && this.realPath(inner, folder) === undefined;
      const target = leaves ? this.realPath(file.path) : undefined;
      const links = [...followed, file.path];
      if (target && this.byFolder.has(target) && !links.some((link) => isAtOrBelow(target, link))) {
        yield* this.walk(target, `${path}/`, links);
      } else {
        yield { ...(this.byPath.get(target ?? "") ?? file), path };
      }
    }
  }

  /** The folders that hold a file of this name, also those that are links to one. "" is the root. */
  foldersWith(name: string): string[] {
    const candidates = this.files.flatMap(({ path, mode }) => {
      if (posix.basename(path) === name) return path.slice(0, -name.length).replace(/\/$/, "");
      return mode === LINK_MODE ? path : [];
    });
    return candidates.filter((folder) => this.fileAt(`${folder}/${name}`));
  }
}
