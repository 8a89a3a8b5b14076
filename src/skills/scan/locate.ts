import { basename, dirname, join, resolve } from "node:path";
import { SKILL_FILE } from "../../capabilities/front-matter.js";
import { WopalError } from "../../common/errors.js";
import { didYouMean, shellWord } from "../../common/text.js";
import { WORKTREE } from "../../home/layout.js";
import { readRegistry, selectSpace, spaceHolding } from "../../home/registry.js";
import { exists, listFolder, statOf } from "../../host/files.js";
import { displayPath } from "../../host/paths.js";
import { INBOX } from "../inbox.js";

/** Where a space holds skills: a download under review comes before the installed one of its name. */
const SKILL_FOLDERS = [INBOX, `${WORKTREE}/skills`];

/** Whether an argument is spelled as a path. Anything else is a name, whatever the working directory holds. */
export function isSkillPath(nameOrPath: string): boolean {
  return /^\.|[/\\]/.test(nameOrPath) || nameOrPath === SKILL_FILE;
}

/** The folder of the skill at a path, which may also be that of its `SKILL.md`. */
export function skillAt(path: string): string {
  const folder = resolve(basename(path) === SKILL_FILE ? dirname(path) : path);
  if (exists(join(folder, SKILL_FILE))) return folder;
  throw new WopalError("SKILL_NOT_FOUND", {
    place: displayPath(folder),
    cause: statOf(folder)?.isDirectory() ? `this folder has no ${SKILL_FILE}` : "there is no such folder",
    next: `Name the folder that holds the skill's ${SKILL_FILE}.`,
  });
}

/** The folder of a space's skill. */
export function skillNamed(name: string, home: string, spaceName?: string): string {
  const asPath = `For a folder here, write ${shellWord(`./${name}`)}.`;
  if (spaceName === undefined && spaceHolding(readRegistry(home), process.cwd()) === undefined) {
    throw new WopalError("SPACE_NOT_FOUND", {
      cause: `the working directory is in no space to look for the skill "${name}" in`,
      next: `Name a space with --space. ${asPath}`,
    });
  }
  const space = selectSpace(home, spaceName);
  const folders = SKILL_FOLDERS.map((folder) => join(space.path, folder));
  const parent = folders.find((folder) => listFolder(folder).includes(name));
  if (parent !== undefined) return skillAt(join(parent, name));

  const skillsIn = (folder: string): string[] =>
    listFolder(folder).filter((item) => exists(join(folder, item, SKILL_FILE)));
  throw new WopalError("SKILL_NOT_FOUND", {
    place: `space ${space.name}`,
    cause: `there is no skill "${name}" in ${SKILL_FOLDERS.join(" or ")}`,
    next: `${didYouMean(name, [...new Set(folders.flatMap(skillsIn))])} ${asPath}`,
  });
}
