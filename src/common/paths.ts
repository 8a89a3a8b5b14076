/** `a/b/c` gives `a` and `a/b`. */
export function ancestorsOf(path: string): string[] {
  const segments = path.split("/");
  return segments.slice(1).map((_, index) => segments.slice(0, index + 1).join("/"));
}

export function isAtOrBelow(folder: string, path: string): boolean {
  return `${path}/`.startsWith(`${folder}/`);
}

export function liesIn(paths: string[]): (path: string) => boolean {
  const roots = new Set(paths);
  return (path) => [path, ...ancestorsOf(path)].some((step) => roots.has(step));
}
