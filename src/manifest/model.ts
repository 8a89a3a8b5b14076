import type { Server } from "../capabilities/server.js";
import type { JsonObject } from "../common/json.js";
import type { Source } from "../common/source.js";
import type { TargetName } from "../generated/manifest.js";
import { digestOf } from "../host/files.js";
import type { Location } from "./address.js";

/** A manifest after validation: defaults are filled in, and every path is absolute with its links resolved. */
export interface Manifest {
  /** The real path of the file. */
  path: string;
  lockPath: string;
  /** The `wopal.local` file that is merged over it, if there is one. */
  local?: LocalManifest;
  /** The command edits that file, which it may have to make. */
  editsLocal?: boolean;
  home: string;
  profile?: string;
  ontologies: Ontology[];
  base?: BaseSettings;
  spaces: Space[];
  drift?: Drift;
  /** Every server that `mcp` declares, with its key path. */
  servers: [keyPath: readonly string[], server: Server][];
  /** `wopal.config.yaml:14  spaces.work.type`, for a {@link Problem} found after validation. */
  placeOf(...keyPath: string[]): string;
}

export interface LocalManifest {
  path: string;
  lockPath: string;
  /** The manifest without it. */
  shared: Manifest;
  /** Whether this value comes from it. A map that both files have is the manifest's. */
  declares(...keyPath: string[]): boolean;
  /** Its entries for spaces and ontologies that nothing declares. */
  ignored: { keyPath: string[]; place: string }[];
}

export interface BaseSettings {
  ontology: string;
  mode: "symlink" | "copy";
  /** False when the only ontology became the base by default. */
  declared: boolean;
  /** The agents that get it in their user folder, with the servers of `mcp`. */
  targets: TargetName[];
  mcp: Map<string, Server | false>;
}

export interface Ontology {
  name: string;
  source: Source;
  ref?: string;
  version?: string;
  fork?: Source;
  /** References, as in `include`, to what no local layer may change or exclude. */
  protect: string[];
  types: DeclaredType[];
  /** Only spaces that `when` leaves out use it. */
  skipped: boolean;
}

export interface DeclaredOverlay {
  folder: string;
  /** As the manifest spells it. */
  written: string;
  /** Its key path from the layer's: `overlay`, with an index if that is a list. */
  key: string[];
}

/** What a manifest adds to a layer: first the skills and what it uses, then the overlays in their order. */
export interface Additions {
  skills: ExternalSkill[];
  use: UseEntry[];
  overlays: DeclaredOverlay[];
}

export const COMMON_TYPE = "common";

export interface DeclaredType extends Additions {
  name: string;
  /** `common` has no parent, and names itself. */
  extends: string;
}

export interface ExternalSkill extends Location {
  /** Its folder under `skills/`. */
  name: string;
  source: Source;
  /** Its folder in the source ("" for the root). Without one, it is `folder` or is found there by `nameInSource`. */
  path?: string;
  nameInSource: string;
  /** Scan rules that are waived. */
  accept: string[];
}

/** An entry of `use`. Its `name` is only a label, and `accept` may also name capabilities. */
export interface UseEntry extends ExternalSkill {
  only: string[];
  /** Its address has `@name`. */
  isNamed: boolean;
}

export interface Space extends Additions {
  name: string;
  path: string;
  /** The root is this repository. Without a source it is never cloned. */
  repo?: Partial<Pick<Repo, "source" | "branch">>;
  ontology: string;
  type: string;
  include: string[];
  exclude: string[];
  targets: TargetName[];
  /** The manifest's, its types' and its own, of which the nearest has won. `false` removes one of the ontology's. */
  mcp: Map<string, Server | false>;
  settings: JsonObject;
  /** These paths start at the space's root, in the spelling `a/b`. */
  dirs: string[];
  repos: Repo[];
  files: ManagedFile[];
  memory?: string;
  /** `when` leaves it out on this machine. */
  skipped: boolean;
}

export interface Repo {
  path: string;
  source: Source;
  branch?: string;
  description?: string;
  /** Whether the targets' files are written in it. */
  hasTargets: boolean;
}

export type ManagedFile = { path: string; from: string } | { path: string; template: string };

export interface Drift {
  everyMinutes: number;
  heal: boolean;
  sync: boolean;
  report: boolean;
  notify?: string[];
  skipped: boolean;
}

/** A manifest's file, and the home to which it is applied. Both are known without loading it. */
export type ManifestPlace = Pick<Manifest, "path" | "home">;

/** Names a manifest's scheduled job, and the folder with its results. */
export function manifestId({ path, home }: ManifestPlace): string {
  return digestOf(`${path}\0${home}`).slice(0, 12);
}

/** An external skill or an entry of `use`, with where the manifest and the lock keep it. */
export interface DeclaredSkill extends ExternalSkill, Partial<Pick<UseEntry, "only" | "isNamed">> {
  section: "skills" | "use";
  keyPath: string[];
  lockKey: string;
}

/** `layerPath` is where the manifest declares the layer: `spaces`, `work`, or `ontologies`, `team`, `types`, `data`. */
export function skillLockKey([section, ...rest]: string[], name: string): string {
  return (section === "spaces" ? [section, ...rest, name] : ["types", rest[0], rest[2], name]).join("/");
}

export function skillsOfLayer(additions: Additions, layerPath: string[]): DeclaredSkill[] {
  return (["skills", "use"] as const).flatMap((section) =>
    additions[section].map((skill) => ({
      ...skill,
      section,
      keyPath: [...layerPath, section, skill.name],
      lockKey: skillLockKey(layerPath, skill.name),
    })),
  );
}

/** Every skill and entry of `use` of a manifest, also those that are skipped here. */
export function declaredSkills({ ontologies, spaces }: Pick<Manifest, "ontologies" | "spaces">): DeclaredSkill[] {
  return [
    ...ontologies.flatMap(({ name, types }) =>
      types.flatMap((type) => skillsOfLayer(type, ["ontologies", name, "types", type.name])),
    ),
    ...spaces.flatMap((space) => skillsOfLayer(space, ["spaces", space.name])),
  ];
}

/** The skills that a space declares, then those of its type and of the types that it extends. */
export function skillsReaching(manifest: Manifest, space: Space): DeclaredSkill[] {
  const { types = [] } = manifest.ontologies.find(({ name }) => name === space.ontology) ?? {};
  const ofType = (name: string): DeclaredSkill[] => {
    const type = types.find((candidate) => candidate.name === name);
    const own = type ? skillsOfLayer(type, ["ontologies", space.ontology, "types", name]) : [];
    return name === COMMON_TYPE ? own : [...own, ...ofType(type?.extends ?? COMMON_TYPE)];
  };
  return [...skillsOfLayer(space, ["spaces", space.name]), ...ofType(space.type)];
}

export function hasOverlay({ overlays }: Additions, folder: string): boolean {
  return overlays.some((overlay) => overlay.folder === folder);
}

/** The types of an ontology that a manifest names, on any machine. */
export function typesInUse({ ontologies, spaces }: Manifest, ontology: string): string[] {
  const { types = [] } = ontologies.find(({ name }) => name === ontology) ?? {};
  const ofSpaces = spaces.filter((space) => space.ontology === ontology).map(({ type }) => type);
  return [...new Set([...ofSpaces, ...types.flatMap((type) => [type.name, type.extends])])];
}
