import { WopalError } from "../../common/errors.js";
import type { Source } from "../../common/source.js";
import { Cache } from "../../git/cache.js";
import { Store } from "../../git/store.js";
import { homeLayout } from "../../home/layout.js";
import { containedPath } from "../../host/paths.js";
import { type Address, parseAddress, withRef } from "../../manifest/address.js";
import { isRefName, nameFault, nameLike } from "../../manifest/names.js";
import { parseSource } from "../../manifest/source.js";
import { SkillRepository } from "../../skills/repository.js";
import type { SkillFile } from "../../skills/scan/folder.js";

/** What `ref` and `path` are to a declared skill. */
export interface ReferenceFlags {
  ref?: string;
  path?: string;
}

/** A skill as one commit of a repository has it. */
export interface PublishedSkill {
  name: string;
  repository: SkillRepository;
  ref?: string;
  path: string;
  files: SkillFile[];
}

export function usableName(name: string, next: string): string {
  const fault = nameFault(name);
  if (fault) throw new WopalError("SKILL_NAME_INVALID", { place: `skill ${name}`, cause: fault, next });
  return name;
}

/** A repository that a command was given. A relative path starts at the working directory. */
export function repositorySource(spec: string): Source {
  const source = parseSource(spec, process.cwd());
  if (source.kind !== "builtin") return source;
  const next = "Write owner/repo, a git URL or a path.";
  throw new WopalError("SOURCE_INVALID", { cause: `${spec} is not a repository`, next });
}

/** How a source is written so that it means the same from any folder, and `@name` can follow it. */
export function sourceAnywhere({ kind, url, label }: Source): string {
  return kind === "path" ? url : label.replace(/\/+$/, "");
}

export async function cacheStore(home: string): Promise<Store> {
  return new Store(await Cache.open(homeLayout.cache(home)));
}

/** The commit and the folder that an address and `--ref` name. */
export async function openAddress(
  home: string,
  address: Address,
  ref: string | undefined,
): ReturnType<typeof SkillRepository.atLocation> {
  if (ref !== undefined && !isRefName(ref))
    throw new WopalError("USAGE", {
      place: "--ref",
      cause: `"${ref}" cannot be the name of a branch, tag or commit`,
      next: "Check its spelling.",
    });
  const source = repositorySource(address.repository);
  return SkillRepository.atLocation(await cacheStore(home), { source, place: source.label }, withRef(address, ref));
}

/** Fetches the skill that an address names, or the only one there. `--path` starts at the repository's root. */
export async function fetchSkill(home: string, reference: string, flags: ReferenceFlags): Promise<PublishedSkill> {
  const address = parseAddress(reference);
  const { repository, ref, folder } = await openAddress(home, address, flags.ref);
  const given = flags.path && (/^\.\/?$/.test(flags.path) ? "" : (containedPath(flags.path) ?? flags.path));
  const path = given ?? (await repository.find(address.name, folder));
  const files = await repository.read(path);
  const offered = await repository.skillAt(path);
  // A skill may be published under a name that no folder of a layer can have.
  const { name = offered.name } = address;
  const isPublishedName = given === undefined || name === offered.name || name === offered.title;
  return {
    name: usableName(
      isPublishedName && nameFault(name) ? nameLike(offered.name, name) : name,
      "Name it yourself: write SOURCE@name, and give its folder with --path.",
    ),
    repository,
    ref,
    path,
    files,
  };
}
