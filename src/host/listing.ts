import { compareText } from "../common/text.js";

export interface Found {
  /** From the walked folder, in the spelling `a/b`. */
  path: string;
  kind: "file" | "link" | "folder" | "special";
}

/** Everything below a folder, sorted, so that a folder comes before what it holds. Links are not followed. */
export async function walk(root: string, skippedNames: string[] = []): Promise<Found[]> {
  const { default: glob } = await import("fast-glob");
  const entries = glob.sync("**", {
    cwd: root,
    dot: true,
    onlyFiles: false,
    followSymbolicLinks: false,
    objectMode: true,
    ignore: skippedNames.flatMap((name) => [`**/${name}`, `**/${name}/**`]),
  });
  return entries
    .map(({ path, dirent }): Found => {
      if (dirent.isSymbolicLink()) return { path, kind: "link" };
      if (dirent.isDirectory()) return { path, kind: "folder" };
      return { path, kind: dirent.isFile() ? "file" : "special" };
    })
    .sort((a, b) => compareText(a.path, b.path));
}

/** `a/b/c` gives `a` and `a/b`. */
export function ancestorsOf(path: string): string[] {
  const segments = path.split("/");
  return segments.slice(1).map((_, index) => segments.slice(0, index + 1).join("/"));
}
