import { WopalError } from "../../common/errors.js";
import { parseAddress } from "../../manifest/address.js";
import { searchDirectory } from "../../skills/directory.js";
import { openAddress, repositorySource, sourceAnywhere } from "./reference.js";

/** A search result. `download` and `install` take its `reference`, with `--path` if it `needsPath`. */
export interface FoundSkill {
  name: string;
  source: string;
  reference: string;
  path?: string;
  needsPath?: boolean;
  description?: string;
  installs?: number;
}

/** The directory also lists skills that a web site serves, which cannot be pinned. */
function isRemoteRepository(source: string): boolean {
  try {
    return repositorySource(parseAddress(source).repository).kind === "remote";
  } catch (error) {
    if (error instanceof WopalError) return false;
    throw error;
  }
}

export async function findInDirectory(query: string, limit: number): Promise<FoundSkill[]> {
  return (await searchDirectory(query, limit))
    .filter(({ source }) => isRemoteRepository(source))
    .map((skill) => ({ ...skill, reference: `${skill.source}@${skill.name}` }));
}

/** The skills at an address that have every word of the query in their name or description. */
export async function findInRepository(
  home: string,
  from: string,
  query: string,
  flags: { ref?: string; limit?: number },
): Promise<FoundSkill[]> {
  const address = parseAddress(from);
  const { repository, ref, folder } = await openAddress(home, address, flags.ref);
  const isPath = repository.source.kind === "path";
  const source = isPath ? repository.source.label.replace(/(?<=.)\/+$/, "") : sourceAnywhere(repository.source);
  // `.@pdf` would be taken for a folder.
  const start = isPath && !source.includes("/") ? repository.source.url : source;
  const fragment = ref === undefined || flags.ref !== undefined ? "" : `#${ref.replace(/[@%]/g, encodeURIComponent)}`;

  const words = `${query} ${address.name ?? ""}`.toLowerCase().split(/\s+/);
  const matches = (await repository.skills(folder))
    .filter(({ name, title, description }) =>
      words.every((word) => [name, title, description].join(" ").toLowerCase().includes(word)),
    )
    .slice(0, flags.limit);
  const found = matches.map(async ({ name, description, path }): Promise<FoundSkill> => {
    const named = `${start}${fragment}@${name}`;
    const reference = parseAddress(named).name === name ? named : start + fragment;
    const isEnough = reference === named && (await repository.isOnlyOneNamed(name, path));
    return { name, source, path, description, reference, ...(!isEnough && { needsPath: true }) };
  });
  return Promise.all(found);
}
