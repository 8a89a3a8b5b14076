import { homedir } from "node:os";
import { resolve } from "node:path";
import { WopalError } from "../common/errors.js";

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
