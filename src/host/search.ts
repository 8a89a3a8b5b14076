import glob from "fast-glob";
import { unlessAbsent } from "./files.js";

/**
 * The entries with one of these names anywhere below a folder, as `a/b` paths. It follows no link, leaves out links,
 * passes over folders that it may not read, and does not look inside those named in `skipped`.
 */
export async function findNamed(
  root: string,
  names: string[],
  skipped: string[],
): Promise<{ path: string; isFolder: boolean }[]> {
  const entries = await glob(
    names.map((name) => `**/${name}`),
    {
      cwd: root,
      // `**/name/**` would hide the skipped folder itself, which may be one of the names.
      ignore: skipped.map((name) => `**/${name}/*/**`),
      dot: true,
      onlyFiles: false,
      objectMode: true,
      followSymbolicLinks: false,
      suppressErrors: true,
    },
  );
  return entries
    .filter(({ path, dirent }) => !dirent.isSymbolicLink() && !skipped.includes(path.split("/").at(-2) ?? ""))
    .map(({ path, dirent }) => ({ path, isFolder: dirent.isDirectory() }));
}

/** The files below a folder that match a pattern, sorted. Links are followed, and hidden files need `dot`. */
export function findFiles(folder: string, pattern: string | string[], { dot = false } = {}): string[] {
  return unlessAbsent(() => glob.sync(pattern, { cwd: folder, dot, ignore: ["**/node_modules"] }))?.sort() ?? [];
}
