import { basename, dirname, join } from "node:path";
import { SKILL_FILE } from "../../capabilities/front-matter.js";
import { WopalError } from "../../common/errors.js";
import { type Source, sameRepository } from "../../common/source.js";
import { exists } from "../../host/files.js";
import { displayPath, realPath } from "../../host/paths.js";
import { parseAddress } from "../../manifest/address.js";
import type { Space } from "../../manifest/model.js";
import { INBOX, isUnedited, type Origin, readOrigin, readSkill } from "../../skills/inbox.js";
import { SkillRepository } from "../../skills/repository.js";
import type { SkillFile } from "../../skills/scan/folder.js";
import { isSkillPath, skillAt } from "../../skills/scan/locate.js";
import {
  cacheStore,
  fetchSkill,
  type PublishedSkill,
  type ReferenceFlags,
  repositorySource,
  usableName,
} from "./reference.js";

/** What `skills install` was asked to install. */
export interface Candidate {
  name: string;
  /** Where it was read, for people. */
  place: string;
  files: SkillFile[];
  /** Absent for files that no repository has as they are. */
  published?: PublishedSkill;
  /** Its folder, if that is in the space's INBOX. */
  download?: string;
}

/** `source` is the spelling that the user knows, and counts where it means the same as `sourceUrl`. */
function sourceOf({ source, sourceUrl }: Omit<Origin, "name">): Source {
  const spelt = repositorySource(parseAddress(source).repository);
  return sameRepository(spelt.url, sourceUrl) ? spelt : repositorySource(sourceUrl);
}

async function publishedVersion(home: string, folder: string, name: string): Promise<PublishedSkill | undefined> {
  const origin = readOrigin(folder);
  if (!origin) return undefined;
  const wayOut = "Download it again, or delete its .source.json to install it as a copy.";
  const store = await cacheStore(home);
  const named = { source: sourceOf(origin), place: displayPath(folder) };
  const repository = await SkillRepository.atCommit(store, named, origin.commit, wayOut);
  const path = origin.skillPath === "." ? "" : origin.skillPath;
  return { name, repository, ref: origin.ref, path, files: await repository.read(path) };
}

async function fromFolder(home: string, space: Space, folder: string): Promise<Candidate> {
  const name = usableName(basename(folder), "Rename its folder.");
  const local = { name, place: displayPath(folder), files: readSkill(folder) };
  // Elsewhere, a .source.json was written by the skill's author, and is no record of what was downloaded.
  const inbox = realPath(join(space.path, INBOX));
  if (realPath(dirname(folder)) !== inbox) return local;

  const download = join(inbox, name);
  const published = await publishedVersion(home, folder, name);
  const isAsPublished = published && isUnedited(local.files, published.files);
  return isAsPublished ? { ...local, files: published.files, published, download } : { ...local, download };
}

/** The folder that an argument names, unless it names a repository. */
function folderNamed(space: Space, argument: string, flags: ReferenceFlags): string | undefined {
  if (flags.ref !== undefined || flags.path !== undefined) return undefined;
  if (isSkillPath(argument) || argument.includes(":")) {
    const isFolder = basename(argument) === SKILL_FILE || exists(join(argument, SKILL_FILE));
    const isRepository = [".git", "HEAD"].some((name) => exists(join(argument, name)));
    const isMistypedFolder = /^[./]/.test(argument) && !isRepository && parseAddress(argument).name === undefined;
    return isFolder || isMistypedFolder ? skillAt(argument) : undefined;
  }
  const folder = join(space.path, INBOX, argument);
  if (argument && exists(folder)) return skillAt(folder);
  throw new WopalError("SKILL_NOT_FOUND", {
    place: `space ${space.name}`,
    cause: `there is no skill "${argument}" in ${INBOX}`,
    next: "Download it first, or write owner/repo@name for a published skill or ./name for a folder here.",
  });
}

/** Reads a name in the INBOX, a folder or a reference. */
export async function readCandidate(
  home: string,
  space: Space,
  argument: string,
  flags: ReferenceFlags,
): Promise<Candidate> {
  const folder = folderNamed(space, argument, flags);
  if (folder !== undefined) return fromFolder(home, space, folder);
  const published = await fetchSkill(home, argument, flags);
  return { name: published.name, place: published.repository.source.label, files: published.files, published };
}
