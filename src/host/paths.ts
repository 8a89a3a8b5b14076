import { lstatSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { exists, readLink, unlessAbsent, unlessUnreadable } from "./files.js";

/**
 * A path with every link resolved, also where its end does not exist yet. From a closed folder or a loop of links on, it
 * stays as it is spelt: whoever reads that path gets the error, and those who only compare it get none.
 */
export function realPath(path: string): string {
  return resolveLinks(path, []);
}

function resolveLinks(path: string, followed: string[]): string {
  const absolute = resolve(path);
  const existing = unlessUnreadable(() => realpathSync.native(absolute));
  if (existing !== undefined || dirname(absolute) === absolute) return existing ?? absolute;
  const inRealFolder = join(resolveLinks(dirname(absolute), followed), basename(absolute));
  const target = followed.includes(inRealFolder) ? undefined : unlessUnreadable(() => linkTarget(inRealFolder));
  if (target === undefined) return inRealFolder;
  return resolveLinks(resolve(dirname(inRealFolder), target), [...followed, inRealFolder]);
}

/** Nothing for what is not a link. */
export function linkTarget(path: string): string | undefined {
  // Asking first is cheaper than the error that `readlink` gives for anything else.
  const isLink = unlessAbsent(() => lstatSync(path, { throwIfNoEntry: false }))?.isSymbolicLink();
  return isLink ? unlessAbsent(() => readLink(path)) : undefined;
}

/** Whether `path` is `root` or lies below it, by spelling alone. */
export function isWithin(root: string, path: string): boolean {
  const route = relative(root, path);
  return route !== ".." && !route.startsWith(`..${sep}`) && !isAbsolute(route);
}

/** A relative path in one spelling (`a/b`), or nothing when it names its root or leaves it. */
export function containedPath(path: string): string | undefined {
  if (/^([/\\]|[a-z]:)|\p{Cc}/iu.test(path)) return undefined;
  const segments = path.split(/[/\\]/).filter((segment) => segment !== "" && segment !== ".");
  return segments.length === 0 || segments.includes("..") ? undefined : segments.join("/");
}

/** A path as people write it: `~/spaces/work`. */
export function displayPath(path: string): string {
  return isWithin(homedir(), path) ? join("~", relative(homedir(), path)) : path;
}

/** A file that ships with wopal, such as `starter`. Every bundled module lies directly in `dist/`. */
export function packagePath(...segments: string[]): string {
  return join(fileURLToPath(new URL("..", import.meta.url)), ...segments);
}

/** A path and the folders above it, nearest first. */
export function pathAndParents(path: string): string[] {
  const paths = [path];
  for (let parent = dirname(path); parent !== paths.at(-1); parent = dirname(parent)) paths.push(parent);
  return paths;
}

/** A file's shortest name that still leads to it from the working directory. */
export function fileLabel(path: string): string {
  return isWithin(process.cwd(), path) ? relative(process.cwd(), path) : displayPath(path);
}

/** Where the user's programs keep their settings. */
export function configHome(): string {
  return process.env.XDG_CONFIG_HOME || join(homedir(), ".config");
}

/** The root of the git repository in which a file or folder lies. */
export function repositoryOf(path: string): string | undefined {
  return pathAndParents(dirname(path)).find((folder) => exists(join(folder, ".git")));
}

/** A path with the links on the way to it resolved. Its last name stays, also if that is a link. */
export function directPath(path: string): string {
  return join(realPath(dirname(path)), basename(path));
}

/** Whether no folder on the way to a path is a link. */
export function isDirect(path: string): boolean {
  return realPath(dirname(path)) === dirname(path);
}

/** A path from `root`, with forward slashes on every system, as git and plans spell it. */
export function pathIn(root: string, path: string): string {
  return relative(root, path).replaceAll(sep, "/");
}
