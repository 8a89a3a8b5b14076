import { homedir } from "node:os";
import { isAbsolute, relative, resolve, sep } from "node:path";
import { isWithin, realPath } from "../host/paths.js";
import { expandPath, startsAtHome } from "./expand.js";

function from(root: string, path: string, lead: string): string {
  const route = relative(root, path).replaceAll(sep, "/");
  return route === "" ? lead : `${lead}/${route}`;
}

/** How a manifest in `folder` spells an absolute path, so that it means the same on another machine. */
export function portablePath(path: string, folder: string): string {
  const home = [homedir(), realPath(homedir())].find((spelling) => isWithin(spelling, path));
  if (isWithin(folder, path) && !(home && isWithin(folder, home))) return from(folder, path, ".");
  return home ? from(home, path, "~") : path;
}

/** The same for a path from the command line, which starts at the working directory. */
export function typedPath(typed: string, folder: string): string {
  // No shell expands the `~` of `--path=~/x`; any other `~` or variable is left for the manifest's check to refuse.
  if (typed === "" || (/^[~$]/.test(typed) && !startsAtHome(typed))) return typed;
  const path = startsAtHome(typed) ? expandPath(typed, folder) : resolve(typed);
  const portable = portablePath(path, folder);
  const startsBesideManifest = !isAbsolute(typed) && isWithin(folder, process.cwd());
  return isAbsolute(portable) && startsBesideManifest ? relative(folder, path).replaceAll(sep, "/") : portable;
}

/** A source from the command line. Only a path needs another spelling. */
export function typedSource(typed: string, folder: string): string {
  return isAbsolute(typed) || /^[.~$]/.test(typed) ? typedPath(typed, folder) : typed;
}
