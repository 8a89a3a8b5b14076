import { join, posix } from "node:path";
import { ancestorsOf } from "../common/paths.js";
import { compareText } from "../common/text.js";
import { WORKTREE } from "../home/layout.js";
import { readSpaceMeta } from "../home/space-meta.js";
import { textField } from "./front-matter.js";
import { CAPABILITY_FOLDERS, KIND_NAMES, KINDS, type Kind } from "./kinds.js";
import { type Capability, capabilitiesInFolder } from "./load.js";
import { matchesAny } from "./references.js";

export interface InstalledCapability extends Capability {
  /** The absolute path of its entry. */
  file: string;
}

/** For each kind, the capabilities by name. */
export type Capabilities = Record<Kind, Map<string, InstalledCapability>>;

/** Tells whether a space excludes a path of its ontology. */
export function readExclusions(root: string): (path: string) => boolean {
  return matchesAny(readSpaceMeta(root)?.exclude ?? []);
}

/** What a space's agents get: the base without what the space excludes, overridden by the space's own layer. */
export function readCapabilities(home: string, root: string, kinds = KIND_NAMES): Capabilities {
  const isExcluded = readExclusions(root);
  const installedIn = (folder: string): (InstalledCapability & { entry: string })[] =>
    capabilitiesInFolder(folder, kinds).flatMap(({ entry, ...rest }) =>
      entry ? { ...rest, entry, file: join(folder, entry) } : [],
    );
  const isInBase = ({ kind, entry }: { kind: Kind; entry: string }): boolean =>
    CAPABILITY_FOLDERS.includes(KINDS[kind].folder) && entry.startsWith(`${KINDS[kind].folder}/`) && !isExcluded(entry);
  const all = [...installedIn(home).filter(isInBase), ...installedIn(join(root, WORKTREE))];
  const byName = (kind: Kind): Capabilities[Kind] =>
    new Map(all.filter((found) => found.kind === kind).map((found) => [found.name, found]));
  return Object.fromEntries(KIND_NAMES.map((kind) => [kind, byName(kind)])) as Capabilities;
}

/** The `SKILL.md` in the folder `duplicate` declares the same `name` as the one in the folder `owner`. */
interface NameClash {
  name: string;
  duplicate: string;
  owner: string;
}

/**
 * The skills to leave out, by folder. OpenCode knows a skill by its front matter, and of two with one name keeps
 * whichever it reads last. It also loads every `SKILL.md` below a skill, so nested skills are left out together.
 */
export function clashingSkills({ skill }: { skill: Map<string, Capability> }): Map<string, NameClash> {
  const outermost = (folder: string): string => ancestorsOf(folder).find((above) => skill.has(above)) ?? folder;
  const declared = [...skill].map(([folder, { frontMatter }]) => {
    const name = textField(frontMatter, "name") ?? folder;
    return { folder, name, rank: [name, `${posix.dirname(folder)}/${name}`, folder].indexOf(folder) };
  });
  declared.sort((a, b) => a.rank - b.rank || compareText(a.folder, b.folder));

  const owners = new Map<string, string>();
  const clashes = new Map<string, NameClash>();
  for (const { folder, name } of declared) {
    const owner = owners.get(name) ?? folder;
    owners.set(name, owner);
    if (outermost(owner) !== outermost(folder)) clashes.set(outermost(folder), { name, duplicate: folder, owner });
  }
  return new Map(
    [...skill.keys()].flatMap((folder) => {
      const clash = clashes.get(outermost(folder));
      return clash ? [[folder, clash] as const] : [];
    }),
  );
}
