import { homedir } from "node:os";
import { isAbsolute, resolve } from "node:path";
import { WopalError } from "../common/errors.js";
import { isWithin, pathIn, realPath } from "../host/paths.js";

const HOME = /^(~|\$HOME|\$\{HOME\})(?=$|[/\\])/;

export function startsAtHome(path: string): boolean {
  return HOME.test(path);
}

/** Makes a manifest's path absolute. Only the user's home folder expands, so that a scheduled job reads the same path. */
export function expandPath(path: string, baseFolder: string): string {
  const refuse = (cause: string, next: string): WopalError => new WopalError("PATH_INVALID", { cause, next });
  const rest = path.replace(HOME, ".");
  const variable = /\$(\{[^}]*\}|[A-Za-z_]\w*)|%[A-Z_]{3,}%/.exec(rest)?.[0];
  if (variable) {
    throw refuse(`the variable ${variable} does not expand here`, "Only ~ or $HOME expands, at the start of a path.");
  }
  if (rest.startsWith("~"))
    throw refuse("`~` stands only for your own home folder", "Write ~/folder, or the whole path.");
  if (/\p{Cc}/u.test(path))
    throw refuse("the path holds a control character", "Remove it. In quotes, write `/` for `\\`.");
  return resolve(startsAtHome(path) ? homedir() : baseFolder, rest);
}

function from(root: string, path: string, lead: string): string {
  const route = pathIn(root, path);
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
  if (!isPlainPath(typed)) return typed;
  // No shell expands the `~` of `--path=~/x`.
  const path = startsAtHome(typed) ? expandPath(typed, folder) : resolve(typed);
  const portable = portablePath(path, folder);
  const startsBesideManifest = !isAbsolute(typed) && isWithin(folder, process.cwd());
  return isAbsolute(portable) && startsBesideManifest ? pathIn(folder, path) : portable;
}

/** Whether a source is a folder of this machine. */
export function isPathSource(source: string): boolean {
  return isAbsolute(source) || /^([.~$]|file:\/\/)/i.test(source);
}

/** A source from the command line. Only a path needs another spelling. */
export function typedSource(typed: string, folder: string): string {
  return isAbsolute(typed) || /^[.~$]/.test(typed) ? typedPath(typed, folder) : typed;
}

/** Whether a typed path can be expanded. Another `~` or variable is left for the manifest's check to refuse. */
export function isPlainPath(typed: string): boolean {
  return typed !== "" && (!/^[~$]/.test(typed) || startsAtHome(typed));
}
