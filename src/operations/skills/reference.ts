import { WopalError } from "../../common/errors.js";
import type { Source } from "../../common/source.js";
import { Cache } from "../../git/cache.js";
import { Store } from "../../git/store.js";
import { homeLayout } from "../../home/layout.js";
import { containedPath } from "../../host/paths.js";
import { isRefName, nameFault } from "../../manifest/names.js";
import { parseSource, splitSkillReference } from "../../manifest/source.js";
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

/** How a source is written so that it means the same from any folder. */
export function sourceAnywhere({ kind, url, label }: Source): string {
  return kind === "path" ? url : label;
}

export async function cacheStore(home: string): Promise<Store> {
  return new Store(await Cache.open(homeLayout.cache(home)));
}

export async function openRepository(home: string, spec: string, ref?: string): Promise<SkillRepository> {
  if (ref !== undefined && !isRefName(ref))
    throw new WopalError("USAGE", {
      place: "--ref",
      cause: `"${ref}" cannot be the name of a branch, tag or commit`,
      next: "Check its spelling.",
    });
  const source = repositorySource(spec);
  return SkillRepository.atRef(await cacheStore(home), source, ref, source.label);
}

/** Fetches `SOURCE@name`, or the only skill of `SOURCE`. */
export async function fetchSkill(home: string, reference: string, flags: ReferenceFlags): Promise<PublishedSkill> {
  const { spec, name } = splitSkillReference(reference);
  const repository = await openRepository(home, spec, flags.ref);
  const folder =
    flags.path === undefined ? undefined : /^\.\/?$/.test(flags.path) ? "" : (containedPath(flags.path) ?? flags.path);
  const offered = await (folder === undefined ? repository.skillNamed(name) : repository.skillAt(folder));
  // The directory lists a skill under the name in its front matter, which may be one that no folder can have.
  const isTitleOnly = name === offered.title && nameFault(name ?? "") !== undefined;
  return {
    name: usableName(
      isTitleOnly ? offered.name : (name ?? offered.name),
      "Name it yourself: write SOURCE@name, and give its folder with --path.",
    ),
    repository,
    ref: flags.ref,
    path: offered.path,
    files: (await repository.read(offered.path)).files,
  };
}
