import type { Source } from "../common/source.js";

/** A manifest after validation: defaults are filled in, and every path is absolute with its links resolved. */
export interface Manifest {
  /** The real path of the file. */
  path: string;
  lockPath: string;
  home: string;
  profile?: string;
  ontologies: Ontology[];
  /** `declared` is false when the only ontology became the base by default. */
  base?: { ontology: string; mode: "symlink" | "copy"; declared: boolean };
  spaces: Space[];
  drift?: Drift;
  /** `wopal.config.yaml:14  spaces.work.type`, for a {@link Problem} found after validation. */
  placeOf(...keyPath: string[]): string;
}

export interface Ontology {
  name: string;
  source: Source;
  ref?: string;
  version?: string;
  fork?: Source;
  types: DeclaredType[];
  /** Only spaces that `when` leaves out use it. */
  skipped: boolean;
}

/** What a manifest lays over a layer: first the skills, then the overlay. */
export interface Additions {
  skills: ExternalSkill[];
  overlay?: string;
}

export const COMMON_TYPE = "common";

export interface DeclaredType extends Additions {
  name: string;
  extends: string;
}

export interface ExternalSkill {
  /** Its folder under `skills/`. */
  name: string;
  source: Source;
  /** Its folder in the source ("" for the root). Without one, it is found by `nameInSource`. */
  path?: string;
  nameInSource: string;
  ref?: string;
  /** Scan rules that are waived. */
  accept: string[];
}

export interface Space extends Additions {
  name: string;
  path: string;
  ontology: string;
  type: string;
  include: string[];
  exclude: string[];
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
}

export type ManagedFile = { path: string; from: string } | { path: string; template: string };

export interface Drift {
  everyMinutes: number;
  heal: boolean;
  notify?: string[];
  skipped: boolean;
}
