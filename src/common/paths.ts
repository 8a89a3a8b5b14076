/** `a/b/c` gives `a` and `a/b`. */
export function ancestorsOf(path: string): string[] {
  const segments = path.split("/");
  return segments.slice(1).map((_, index) => segments.slice(0, index + 1).join("/"));
}

/** A faster `isWithin`, for paths that are already normalised. */
export function isAtOrBelow(folder: string, path: string, separator = "/"): boolean {
  return path.startsWith(folder) && (path.length === folder.length || path[folder.length] === separator);
}

/** Tells whether a path is at or below any of these. */
export function liesIn(paths: string[]): (path: string) => boolean {
  const roots = new Set(paths);
  return (path) => [path, ...ancestorsOf(path)].some((step) => roots.has(step));
}
