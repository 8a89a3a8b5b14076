/** `a/b/c` gives `a` and `a/b`. */
export function ancestorsOf(path: string): string[] {
  const ancestors: string[] = [];
  for (let at = path.indexOf("/"); at >= 0; at = path.indexOf("/", at + 1)) ancestors.push(path.slice(0, at));
  return ancestors;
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
